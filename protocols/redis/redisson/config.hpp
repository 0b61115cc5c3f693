#pragma once

// Redisson's Config, with the defaults of 4.7.

#include <algorithm>
#include <optional>

#include "protocols/redis/deployment.hpp"
#include "sim/distribution.hpp"

namespace locksim::redis::redisson {

inline constexpr Duration connect_timeout = 10s;
inline constexpr Duration subscription_timeout = 7500ms;
inline constexpr Duration ping_connection_interval = 30s;
inline constexpr Duration scan_interval = 1s;
inline constexpr std::size_t master_connection_minimum_idle_size = 24;

// EqualJitterDelay: it doubles with each attempt up to a limit, and the second half of it is random.
inline Duration equal_jitter(sim::Random& random, Duration base, Duration limit, std::int64_t attempt) {
  const Duration full = attempt > 20 ? limit : std::min(base * (1 << attempt), limit);
  return random.between(full / 2, full);
}

struct Config {
  Deployment deployment;
  bool fenced = false;
  Duration timeout = 3s;
  std::int64_t retry_attempts = 4;
  std::optional<sim::Distribution> retry_interval;  // In place of the default retryDelay.
  bool check_lock_synced_slaves = true;
  Duration slaves_sync_timeout = 1s;
  // Until 3.37 a lock or unlock that got no answer was sent again in every set-up.
  bool always_resends = false;
  // Until 3.44 one error ended the watchdog.
  bool renews_after_error = true;
  // Until 3.52 the pool lent the connection that had been free longest, and not the one last given back.
  bool reuses_latest_connection = true;
  // How long the application waits before it calls lock() again, after an exception.
  sim::Distribution call_again;

  // singleServerConfig, which knows of no replica.
  bool single_server() const { return deployment.servers == 1 && deployment.sentinels == 0; }
  // The batch that carries a WAIT loses the script's mark against being repeated.
  bool resends_scripts() const { return always_resends || !single_server(); }
  Duration retry_delay(sim::Random& random, std::int64_t attempt) const {
    return retry_interval ? retry_interval->draw(random) : equal_jitter(random, 1s, 2s, attempt);
  }
};

}  // namespace locksim::redis::redisson
