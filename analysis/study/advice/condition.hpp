#pragma once

#include <optional>
#include <string>

#include "analysis/expect/bound.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/study/risk/risk.hpp"

namespace locksim::advice {

// One --require: a bound on a property's chance per run, on a metric, or on a yearly figure.
struct Condition {
  std::string name;  // As typed.
  std::optional<Property> property;
  const Metric* metric = nullptr;
  Bound bound;
  // In place of those three, with its bound as typed.
  std::optional<risk::Goal> yearly;
  std::string yearly_text;

  // "data_integrity<1%". Throws InputError, also if no number of runs could show it.
  static Condition parse(std::string_view text);

  Metric::Unit unit() const { return metric != nullptr ? metric->unit : Metric::Unit::share; }
  std::string limit_text() const;
  std::string text() const { return name + limit_text(); }
  bool concerns_data() const;
  bool concerns_safety() const;
  // Whether runs can show it with 95% confidence. They cannot if one rare run can outweigh all the others.
  bool is_provable() const;
};

struct Judgement {
  enum class Standing : std::uint8_t { meets, open, fails, unsettled };

  Standing standing = Standing::open;
  std::optional<double> figure;
  // For a percentile, it is that of the share of the values beyond the limit. A largest value has none.
  std::optional<Interval> interval;
  std::string found;  // In words: "<0.918%".
  // Fewer runs cannot show the condition, however well they go.
  double runs_needed = 0;
  std::optional<std::uint64_t> seed;  // The lowest that counts against it, if single runs do.
};

// What the runs of one candidate say about one condition.
class Evidence {
 public:
  explicit Evidence(Condition condition) : condition_(std::move(condition)) {}

  // Show it every run of the summary.
  void add(const Result& result);
  // It meets the condition if its whole interval does, and fails if none of it does. It is unsettled
  // if what was still open at the runs' ends, and nothing else, rules it out.
  Judgement judge(const Summary& summary, double alpha) const;

 private:
  // The runs' figures as they stand, or as they are once played out.
  struct Figures {
    RatioSums sums;
    Tally against;
    Metrics metrics;
  };

  void add(Figures& figures, const Metrics& metrics, std::uint64_t seed) const;
  Judgement judge_property(const Summary& summary, double alpha) const;
  Judgement judge_metric(const Figures& figures, double alpha) const;
  Judgement judge_percentile(const Figures& figures, double alpha) const;
  Judgement judge_largest(const Figures& figures, double alpha) const;
  Judgement judge_ratio(const Figures& figures, double alpha) const;

  Condition condition_;
  std::uint64_t runs_ = 0;
  Figures as_run_, played_out_;
  Tally inside_fault_;
};

}  // namespace locksim::advice
