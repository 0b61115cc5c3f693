#pragma once

// The constants and defaults of Redis 7.0, and of its Go driver.

#include <array>
#include <cstdint>

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim::redlock {

inline constexpr sim::Port redis_port = 0;

// Redis keeps TTLs and deadlines in milliseconds.
template <class Time>
constexpr Time whole_milliseconds(Time time) {
  return std::chrono::floor<std::chrono::milliseconds>(time);
}

// serverCron runs `hz` = 10 times a second.
inline constexpr Duration cron_period = 100ms;
inline constexpr std::size_t active_expire_cycle_keys_per_loop = 20;
// The cycle goes on while more than this percentage of the keys that it looked at had expired.
inline constexpr std::size_t active_expire_cycle_acceptable_stale = 10;

// `save 3600 1 300 100 60 10000`
struct SavePoint {
  std::chrono::seconds after;
  std::int64_t changes = 0;
};
inline constexpr std::array<SavePoint, 3> save_points{{{3600s, 1}, {300s, 100}, {60s, 10000}}};

// How long flushAppendOnlyFile puts off a write() while an fsync is running.
inline constexpr std::chrono::seconds aof_flush_postponed_limit = 2s;

// go-redis 9.21's ReadTimeout, MaxRetries and MinRetryBackoff.
inline constexpr Duration go_redis_read_timeout = 3s;
inline constexpr int go_redis_max_retries = 3;
inline constexpr Duration go_redis_min_retry_backoff = 8ms;

}  // namespace locksim::redlock
