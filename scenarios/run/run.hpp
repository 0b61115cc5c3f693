#pragma once

#include <cstdint>

#include "scenarios/planning/plan.hpp"
#include "sim/limits.hpp"
#include "sim/record.hpp"

namespace locksim {

// Rises whenever a release changes any digest.
inline constexpr int model_version = 2;

struct RunTotals {
  std::uint64_t digest = 0;
  // From time zero on.
  std::uint64_t messages = 0;
  std::uint64_t events = 0;
};

// Boots the cluster, then plays the work and the faults. Throws LimitExceeded, or Bug.
RunTotals run(const Plan& plan, std::uint64_t seed, sim::Observer& observer, const sim::Limits& limits = {});

}  // namespace locksim
