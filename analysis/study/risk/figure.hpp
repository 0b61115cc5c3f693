#pragma once

#include <optional>

namespace locksim::risk {

// An amount a year, with its 95% interval.
struct Figure {
  std::optional<double> estimate;  // Absent if nothing was found. `high` is then a bound.
  double low = 0, high = 0;
  // Beside an estimate: the bound on what could be added by the kinds of episode in which nothing was found.
  double unseen = 0;

  // Half the interval's width, as a share of the estimate.
  double imprecision() const { return estimate ? (high - low) / 2 / *estimate : 0; }
  double at_most() const { return high + unseen; }
};

}  // namespace locksim::risk
