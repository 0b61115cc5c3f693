#pragma once

#include "analysis/study/advice/contest.hpp"

namespace locksim::advice {

struct Advice {
  std::vector<Condition> conditions;
  Contest search;
  // Only if the search has no pick: each protocol's closest row with each guard, then no lock with a guard.
  std::vector<Contest> alternatives;
};

// Round TTLs from a tenth of the scenario's to ten times it, and its own. By default only those that end
// within the run.
sweep::Axis usual_ttls(const sweep::Base& base, bool within_run = true);

Advice advise(const sweep::Base& base, sweep::Sweep sweep, std::vector<Condition> conditions,
              const sweep::Execution& execution);

}  // namespace locksim::advice
