#pragma once

#include "analysis/study/risk/episodes/model.hpp"

namespace locksim::risk {

// In an episode of several events, their classes and ages are drawn as in real life with at least these
// chances.
inline constexpr double natural_classes = 0.7, natural_ages = 0.4;

// The brief classes of a source, or its others.
struct Kind {
  std::vector<std::size_t> classes;
  double rate = 0;
  double mean_in_reach = 0;
};

// The episodes that have no event, or one event of a certain class, or several of certain kinds.
struct Stratum {
  // The last event's kind, and then those of the events that are in reach when it starts, in order of kind.
  std::vector<std::size_t> kinds;
  std::optional<std::size_t> only_class;
  double rate = 0;
  double reach = 0;    // About how long its episodes last in real life.
  bool brief = false;  // It has no other events.
  bool has_brief = false;
  double curiosity = 0;  // Its claim on the episodes that are played whatever has been found.
  bool lowest = false;   // Its only class lies just above the background.
  double neglect = 1;    // By how much, at most, some part of it is drawn less often than it happens.
};

struct Strata {
  std::vector<Kind> kinds;
  std::vector<Stratum> all;  // The uneventful one first; then by the number of events.
  double unlisted_rate = 0;  // Of the meetings that are too rare to be listed.
};

Strata list_strata(const Model& model);

}  // namespace locksim::risk
