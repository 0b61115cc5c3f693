#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "analysis/metrics/statistics.hpp"
#include "analysis/metrics/table.hpp"
#include "analysis/result.hpp"

namespace locksim {

// The runs on which something happened.
struct Tally {
  std::uint64_t runs = 0;
  std::optional<std::uint64_t> seed;  // The lowest.

  void add(std::uint64_t run_seed) { merge({1, run_seed}); }
  void merge(const Tally& other);
};

// Begins a run's note on the recurring faults that missed it. A summary has its own count of those.
inline constexpr std::string_view never_came_round = "These recurring faults never fired in this run: ";

// The metrics that a summary gives an interval for.
inline constexpr std::array<std::string_view, 5> rate_names{"overlaps_per_acquire", "overlaps_per_month",
                                                            "lost_updates_per_acquire",
                                                            "lost_updates_per_month", "availability"};

// Many runs of one plan. Merging is exact: summaries of consecutive seeds, merged in order, equal the summary
// of them all.
struct Summary {
  struct Outcome {
    bool applies = false;
    Tally violated, held;
    std::map<std::string, Tally, std::less<>> causes;
    Tally unsettled;  // Neither violated nor held: the run ended too soon.
  };
  struct Note {
    std::string text;
    std::uint64_t runs = 0;
  };

  std::uint64_t runs = 0;
  Tally without_grant;
  std::array<Outcome, properties.size()> outcomes;
  std::vector<std::uint64_t> fired;  // For each of the plan's faults, the runs in which it fired.
  std::vector<Note> notes;           // In order of first appearance.
  Metrics metrics;
  std::array<RatioSums, rate_names.size()> rates;
  Tally unsettled;  // For any property.
  Outcome losses;   // A run with a lost lock counts as `violated` here.

  void add(const Result& result);
  void merge(const Summary& other);

  Outcome& outcome(Property property) {
    return property == Property::lost_locks ? losses : outcomes[index(property)];
  }
  const Outcome& outcome(Property property) const {
    return property == Property::lost_locks ? losses : outcomes[index(property)];
  }
  // "held" if no run violated it, even if some were unsettled; "violated" if all did; "sometimes"; or "n/a".
  std::string_view verdict(Property property) const;
  // For the chance of a violation in one run. Its upper end takes each unsettled run for a violation.
  Interval chance(Property property, double alpha = usual_alpha) const;
  // The places in the plan of the faults that were skipped on every seed.
  std::vector<std::size_t> never_fired() const;
  // The runs' notes, with a count if only some runs had one, then the faults that never fired.
  std::vector<std::string> all_notes(std::span<const std::string> fault_labels) const;
  // For one of rate_names.
  std::optional<Interval> interval(std::string_view rate, double alpha = usual_alpha) const;
};

// For a metric that is a ratio, in the metric's own unit.
std::optional<Interval> ratio_interval(const Metric& ratio, const RatioSums& sums, double alpha);

// "fault 2 (pause)", with its name if the user gave one.
std::string fault_label(const Plan& plan, std::size_t fault);
std::vector<std::string> fault_labels(const Plan& plan);

}  // namespace locksim
