#pragma once

#include <functional>

#include "sim/distribution.hpp"

namespace locksim::risk {

inline constexpr double year_s = 365 * 24 * 3600;

// To the microsecond, so that the last bits of a machine's mathematics do not reach a run.
Duration to_duration(double time_s);
// In seconds, also beyond max_duration. It may be infinite.
double mean_s(const sim::Distribution& distribution);

// The chances of a distribution's sizes, far into its tail. A size is the magnitude of a draw, in seconds.
class Sizes {
 public:
  explicit Sizes(const sim::Distribution& distribution);
  // The time that a packet loses to retransmissions.
  static Sizes of_losses(double loss);

  double at_least(double size) const { return above_(size) + below_(-size); }
  double between(double low, double high) const { return at_least(low) - at_least(high); }
  // A draw, with its sign, among those whose size is in [low, high). `fraction` is uniform in [0, 1).
  double draw(double low, double high, double fraction) const;
  // Whether no draw exceeds some size.
  bool bounded() const { return bounded_; }

 private:
  Sizes() = default;

  std::function<double(double)> above_;  // The chance of a draw at or above a value.
  std::function<double(double)> below_;  // The chance of a negative draw at or below a value.
  bool bounded_ = false;
};

}  // namespace locksim::risk
