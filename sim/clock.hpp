#pragma once

#include "sim/time.hpp"

namespace locksim::sim {

// A host's two clocks. `now` is the time since the world was made.
class Clock {
 public:
  Clock() = default;
  explicit Clock(Duration uptime) : uptime_(uptime) {}

  MonotonicTime monotonic(Duration now) const { return MonotonicTime(uptime_ + counted(now)); }
  WallTime wall(Duration now) const { return WallTime(calendar_start + counted(now) + steps_); }
  // How far each clock has run ahead of true time.
  Duration monotonic_error(Duration now) const { return counted(now) - now; }
  Duration wall_error(Duration now) const { return monotonic_error(now) + steps_; }
  double rate() const { return rate_; }

  // The first moment, from now on, at which the monotonic clock has reached `reading`.
  Duration when(MonotonicTime reading, Duration now) const {
    if (rate_ != 1) return when_drifting(reading, now);
    const Duration left = reading - monotonic(now);
    return left > 0s ? now + left : now;
  }

  void step(Duration by);
  void set_rate(double rate, Duration now);

 private:
  // 2026-01-01, in Unix time.
  static constexpr Duration calendar_start = 1'767'225'600s;

  Duration counted(Duration now) const {
    const Duration passed = now - since_;
    if (rate_ == 1) return counted_ + passed;
    return counted_ + Duration(static_cast<Duration::rep>(static_cast<double>(passed.count()) * rate_));
  }
  Duration when_drifting(MonotonicTime reading, Duration now) const;

  Duration uptime_{};
  Duration since_{};    // When the rate last changed.
  Duration counted_{};  // Until then.
  Duration steps_{};
  double rate_ = 1;
};

}  // namespace locksim::sim
