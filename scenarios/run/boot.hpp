#pragma once

#include "scenarios/planning/plan.hpp"
#include "sim/record.hpp"
#include "sim/world.hpp"

namespace locksim {

// Fills an empty world and runs it, by the real protocol, until the servers serve and every client has its
// session. That moment becomes time zero. The observer then begins, and is shown what came before.
void boot(const Plan& plan, std::uint64_t seed, sim::World& world, sim::Observer& observer);

}  // namespace locksim
