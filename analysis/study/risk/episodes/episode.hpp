#pragma once

#include "analysis/study/risk/episodes/event.hpp"

namespace locksim::risk {

// Most harm needs a fault on the holder, so this share of the faults on clients is aimed at one.
inline constexpr double aim_at_holder = 0.6;
// An episode whose lock is still stuck ends after this many times the recovery.
inline constexpr double patience = 5;

// A short run from the steady state, in which some rare events happen. The harm that follows the last of them
// to start is its own. Earlier harm belongs to the episodes of the earlier events.
struct Episode {
  // A stretch that stands for a longer one, in which the same faults stay in force.
  struct Sample {
    TrueTime since, until;
    double scale = 1;
  };

  std::uint64_t seed = 0;
  Scenario scenario;                       // The background, and then the events as staged faults.
  std::vector<std::size_t> fault_sources;  // For each of its faults.
  TrueTime counts_from;
  TrueTime last_change;
  // When the next rare event comes, if that may be before the episode is over.
  std::optional<TrueTime> next_event;
  std::vector<Sample> samples;
  // Corrects for aiming the events at holders and at draws. At 0 there is nothing to play.
  double weight = 1;
};

bool aims_at_holders(const Model& model, const Source& source);
// A long draw falls on one of those that are made within this time.
double draw_window_s(const Model& model, const Source& source, bool alone);
// How much uneventful time an episode without events counts.
double uneventful_length_s(const Model& model);

// The events are in order of their start. `next_event_s` counts from the last.
Episode stage(const Model& model, const std::vector<Event>& events, double next_event_s, sim::Random& random);
// With the background's draws cut short of the rare sizes.
Plan plan_of(const Model& model, Scenario scenario);

}  // namespace locksim::risk
