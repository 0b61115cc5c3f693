#pragma once

#include "analysis/study/advice/contest.hpp"

namespace locksim::advice {

struct Advice {
  std::vector<Condition> conditions;
  Contest search;
  // Only if the search has no pick: each protocol's closest row with each guard, then no lock with a guard.
  std::vector<Contest> alternatives;
};

// Round TTLs from a tenth of the scenario's to ten times it that end within the run, and its own.
sweep::Axis usual_ttls(const sweep::Base& base);

Advice advise(const sweep::Base& base, sweep::Sweep sweep, std::vector<Condition> conditions,
              const sweep::Execution& execution);

}  // namespace locksim::advice
