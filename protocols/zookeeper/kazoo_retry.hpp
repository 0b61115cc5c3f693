#pragma once

#include "protocols/zookeeper/config.hpp"
#include "sim/random.hpp"

namespace locksim::zookeeper {

// KazooRetry: each sleep is about twice the last, up to a limit.
class KazooRetry {
 public:
  Duration next_sleep(sim::Random& random, Duration limit) {
    const Duration jitter = delay_ * kazoo_retry_jitter_percent / 100;
    const Duration sleep = random.between(delay_ - jitter, delay_ + jitter);
    delay_ = std::min(2 * sleep, limit);
    return sleep;
  }

 private:
  Duration delay_ = kazoo_retry_delay;
};

}  // namespace locksim::zookeeper
