#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/metrics/metrics.hpp"
#include "scenarios/planning/plan.hpp"
#include "scenarios/run/facts.hpp"
#include "sim/limits.hpp"
#include "sim/record.hpp"

namespace locksim {

// A lost lock is found and explained as a violation is, but it fails no run. So it is not among `properties`.
enum class Property : std::uint8_t { mutual_exclusion, data_integrity, progress, consensus, lost_locks };
inline constexpr std::array properties{Property::mutual_exclusion, Property::data_integrity,
                                       Property::progress, Property::consensus};
inline constexpr std::array finding_kinds{Property::mutual_exclusion, Property::data_integrity,
                                          Property::progress, Property::consensus, Property::lost_locks};
enum class Verdict : std::uint8_t { held, violated, not_applicable };

constexpr std::size_t index(Property property) { return static_cast<std::size_t>(property); }
constexpr std::string_view name(Property property) {
  constexpr std::array names{"mutual_exclusion", "data_integrity", "progress", "consensus", "lost_locks"};
  return names[index(property)];
}
constexpr std::string_view name(Verdict verdict) {
  constexpr std::array names{"held", "violated", "n/a"};
  return names[static_cast<std::size_t>(verdict)];
}

// Every cause that a checker can give for the property.
std::span<const std::string_view> causes(Property property);

struct Violation {
  Property property = Property::mutual_exclusion;
  std::string_view cause;  // One of causes(property).
  // An overlap's start, the write, the moment that a stall passed its bound, the broken invariant or the
  // loss.
  TrueTime at;
  // The whole overlap or stall. It has no end if it was still open when the run ended.
  TrueTime since;
  std::optional<TrueTime> until;
  LockId lock = LockId::none;
  // mutual_exclusion: the earlier holder, then the later. data_integrity: the writer, then the one whose
  // write it replaced. progress: the waiter, then those in its way; for a deadlock, the cycle.
  // lost_locks: the holder.
  std::vector<NodeId> clients;
  std::vector<NodeId> servers;
  // The second Granted, the WriteAccepted, the waiter's Requested, or the fact that broke the invariant or
  // showed the loss.
  sim::EventId event = sim::EventId::none;
  std::int64_t job = 0;  // For a duplicate or missed job.
};

struct GrantRecord {
  NodeId client = NodeId::none;
  LockId lock{};
  Mode mode = Mode::write;
  TrueTime requested, granted;
  std::optional<TrueTime> ended;
  std::optional<Token> token;
};

// A time in which clients wanted to work and could not.
struct Outage {
  TrueTime since, until;
  double weight = 1;  // The share of the clients that it held up.
};

// What the end of the run leaves open. docs/properties.md has the rule.
struct Ending {
  // By property: why its "held" is not settled, as a clause. Empty if it is, and for other verdicts.
  std::array<std::string, properties.size()> why;
  // The same for the whole run, if it ends within a fault that fires once. No figure is settled then.
  std::string inside_fault;
  // The metrics, with the waits, stalls and overlaps at the length that they reach after the end, and with
  // the violations that were set going. A wait that does not end has the length max_duration.
  Metrics played_out;
  // As `why`, for a run without a lost lock.
  std::string why_no_loss;

  const std::string& why_of(Property property) const {
    return property == Property::lost_locks ? why_no_loss : why[index(property)];
  }
};

struct Result {
  std::uint64_t seed = 0;
  std::uint64_t digest = 0;
  std::array<Verdict, properties.size()> verdicts{};
  // In order of time. Beyond RunOptions::violations of a property, only the first of each cause.
  std::vector<Violation> violations;
  // The plan's notes, then the run's own.
  std::vector<std::string> notes;
  // How often each of the plan's faults fired. A step that never came counts as a skip.
  std::vector<std::uint64_t> fired;
  Metrics metrics;
  // Only with RunOptions::history.
  std::vector<facts::Firing> faults;
  std::vector<GrantRecord> grants;

  Ending ending;
  // In order of time, and disjoint. Their lengths times their weights add up to the downtime.
  std::vector<Outage> outages;
  // The lost locks, kept as the violations are.
  std::vector<Violation> losses;

  // The list that has the findings of that kind.
  const std::vector<Violation>& list_of(Property property) const {
    return property == Property::lost_locks ? losses : violations;
  }
  // What a reader should see first: the violations, or without any the lost locks.
  const std::vector<Violation>& worst() const { return violations.empty() ? losses : violations; }
  Verdict verdict(Property property) const {
    if (property == Property::lost_locks) return losses.empty() ? Verdict::held : Verdict::violated;
    return verdicts[index(property)];
  }
  bool violated(Property property) const { return verdict(property) == Verdict::violated; }
  // The verdict is "held", but the run ended too soon for that to prove anything.
  bool unsettled(Property property) const { return !ending.why_of(property).empty(); }
  bool settled() const {
    return std::ranges::none_of(properties, [this](Property property) { return unsettled(property); });
  }
  // Doing nothing is not safe: a run without a grant shows nothing.
  bool exercised() const { return metrics.grants > 0; }
};

struct RunOptions {
  // Keep the grants and faults. Without it a run's memory grows only with its outages.
  bool history = false;
  std::size_t violations = 100;
  sim::Limits limits;
  // They see every record, after the checkers.
  std::vector<sim::Observer*> observers;
  // Without it no verdict is found unsettled, which is enough for a search that wants only violations.
  bool play_on = true;
  // `evaluate` tells it of each further share of the run that it has played. The shares add up to 1.
  std::function<void(double share)> progress{};
};

// One run, with all checkers and meters on.
Result evaluate(const Plan& plan, std::uint64_t seed, const RunOptions& options = {});

}  // namespace locksim
