#pragma once

#include <string>
#include <vector>

#include "scenarios/format/scenario.hpp"

namespace locksim {

// A scenario's faults as one seed would have them. A mix of all kinds hides the failures that need one kind
// again and again, or that another kind would cut short; so each seed turns some kinds off and scales the
// rest.
struct SwarmVariant {
  Scenario scenario;
  std::vector<std::string> changes;  // KEY=VALUE, so that --set gives the same scenario.
};

SwarmVariant swarm_variant(const Scenario& scenario, std::uint64_t seed);

}  // namespace locksim
