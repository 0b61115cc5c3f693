#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/expect/bound.hpp"
#include "analysis/metrics/summary.hpp"
#include "protocols/registry.hpp"

namespace locksim {

// How one expectation fared.
struct Finding {
  std::string key, expected, found;
  bool met = false;
  std::optional<std::uint64_t> seed;  // The lowest that goes against it, if a single run can.
};

// What a scenario expects of one protocol.
class Expectations {
 public:
  // One for each protocol that the [expect] tables name, in the registry's order. Throws InputError on an
  // unknown protocol, key, verdict or cause.
  static std::vector<Expectations> of(const Scenario& scenario, const protocols::Registry& registry);

  const protocols::Protocol& protocol() const { return *protocol_; }

  // Show it every run of the summary.
  void add(const Result& result);
  // One finding for each expectation, and an unmet one for each way in which the runs prove nothing.
  std::vector<Finding> judge(const Summary& summary, std::span<const std::string> fault_labels) const;

 private:
  struct Line {
    enum class Kind : std::uint8_t { verdict, chance, cause, each_seed, overall };

    Kind kind = Kind::verdict;
    std::string key, text;
    bool inherited = false;  // From [expect.all].
    Property property = Property::mutual_exclusion;
    std::vector<std::string> causes;
    const Metric* metric = nullptr;
    std::vector<Bound> bounds;

    Tally outside;
    std::optional<double> first_outside, lowest, highest;
    // The runs that met it only by ending too soon, and why the first did.
    Tally unsettled;
    std::string why;
    Metrics played_out;  // Of all runs, for an overall figure.

    bool admits(std::optional<double> figure) const;
    std::string_view why_unsettled(const Result& result) const;
    bool is_same_key(const Line& other) const;
  };

  explicit Expectations(const protocols::Protocol& protocol) : protocol_(&protocol) {}

  static Line parse(const Expectation& expectation);
  static Finding judge_verdict(const Line& line, const Summary& summary);
  static Finding judge_chance(const Line& line, const Summary& summary);
  static Finding judge_cause(const Line& line, const Summary& summary);
  static Finding judge_metric(const Line& line, const Summary& summary);
  static void withhold(Finding& finding, const Line& line, const Summary& summary);
  void inherit(Line line);

  const protocols::Protocol* protocol_;
  std::vector<Line> lines_;
};

}  // namespace locksim
