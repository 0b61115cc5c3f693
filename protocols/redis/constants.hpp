#pragma once

// From Redis 7.0's sentinel.c, replication.c and server.c.

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim::redis {

inline constexpr sim::Port sentinel_port = 1;

inline constexpr Duration replication_cron_period = 1s;
inline constexpr int repl_ping_replica_period = 10;  // In turns of that cron.
inline constexpr Duration repl_timeout = 60s;
inline constexpr Duration shutdown_timeout = 10s;

inline constexpr Duration sentinel_ping_period = 1s;
inline constexpr Duration sentinel_info_period = 10s;
inline constexpr Duration sentinel_urgent_info_period = 1s;
inline constexpr Duration sentinel_ask_period = 1s;
inline constexpr Duration sentinel_publish_period = 2s;
inline constexpr Duration sentinel_min_link_reconnect_period = 15s;
inline constexpr Duration sentinel_election_timeout = 10s;
inline constexpr Duration sentinel_max_desync = 1s;
inline constexpr Duration sentinel_tilt_trigger = 2s;
inline constexpr Duration sentinel_tilt_period = 30s;
// sentinelTimer draws its rate anew each time, so that Sentinels seldom stand for election together.
inline constexpr int sentinel_min_hz = 10;
inline constexpr int sentinel_max_hz = 19;

}  // namespace locksim::redis
