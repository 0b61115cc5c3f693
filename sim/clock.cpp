#include "sim/clock.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace locksim::sim {

Duration Clock::when_drifting(MonotonicTime reading, Duration now) const {
  constexpr Duration beyond_any_run = 2 * max_duration;
  const double wait = static_cast<double>((reading - monotonic(now)).count()) / rate_;
  if (wait <= 0) return now;
  if (wait >= static_cast<double>(beyond_any_run.count())) return now + beyond_any_run;
  Duration at = now + Duration(static_cast<Duration::rep>(wait));
  // Rounding must never fire a timer early.
  while (monotonic(at) < reading) ++at;
  return at;
}

void Clock::step(Duration by) {
  steps_ += by;
  if (std::chrono::abs(steps_) > 20 * max_duration) {
    throw LimitExceeded("the steps of one clock add up to more than 20 years");
  }
}

void Clock::set_rate(double rate, Duration now) {
  const bool in_range = rate > 0.0099 && rate < 101;
  if (!in_range) throw LimitExceeded("overlapping drifts take one clock's rate outside 0.01 to 100");
  counted_ = counted(now);
  since_ = now;
  rate_ = rate;
}

}  // namespace locksim::sim
