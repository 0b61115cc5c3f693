#pragma once

#include "analysis/debug/hunt/goal.hpp"

namespace locksim {

// A scenario, and its run on one seed, with the history.
struct Failure {
  Scenario scenario;
  Plan plan;
  Result result;
  Violation violation;
};

struct Shrunk {
  Failure failure;
  std::uint64_t runs = 0;  // That the search took.
};

// A small scenario, and a seed, that fail with the same property and cause, and no longer do so once any one
// of the faults is taken out. The settings of the lock, the cluster and the protocol stay as they are.
Shrunk shrink(const Failure& failure, const sim::Limits& limits = {});

}  // namespace locksim
