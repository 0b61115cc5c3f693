#pragma once

#include <optional>

#include "sim/process.hpp"

namespace locksim::protocols {

// Policy::give_up_after, for one lease. It counts from the sending of a request, which is before any server
// can have started the lease's timer. Without a limit it sets no timer and never passes.
class GiveUpTimer {
 public:
  struct Due {
    static constexpr std::string_view kind = "GiveUp";
  };

  explicit GiveUpTimer(std::optional<Duration> limit = std::nullopt) : limit_(limit) {}

  // The grant or renewal that was sent at this time has succeeded.
  void renewed(sim::Context& context, MonotonicTime sent) {
    if (!limit_ || (deadline_ && *deadline_ >= sent + *limit_)) return;
    deadline_ = sent + *limit_;
    context.cancel(timer_);
    timer_ = context.set_timer(passed(context) ? Duration(0) : *deadline_ - context.monotonic(), Due{});
  }
  void stop(sim::Context& context) {
    deadline_.reset();
    context.cancel(timer_);
  }

  bool passed(const sim::Context& context) const { return deadline_ && *deadline_ <= context.monotonic(); }
  std::optional<MonotonicTime> deadline() const { return deadline_; }

 private:
  std::optional<Duration> limit_;
  std::optional<MonotonicTime> deadline_;
  sim::TimerId timer_{};
};

}  // namespace locksim::protocols
