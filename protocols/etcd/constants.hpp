#pragma once

// The constants of etcd 3.4.23, 3.5.16 and 3.6.14, of their Go client and of gRPC. A comment gives the name
// in the source.

#include <cstddef>

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim::etcd {

// etcd serves all but the first under one peer URL.
enum Port : sim::Port { client_port, stream_port, pipeline_port, lease_port };

// ---- The server ----
inline constexpr int min_election_ticks = 5;
inline constexpr Duration base_request_timeout = 5s;      // ReqTimeout, without its two election timeouts
inline constexpr Duration base_peer_dial_timeout = 1s;    // PeerDialTimeout, without its election timeout
inline constexpr Duration read_index_retry_time = 500ms;  // readIndexRetryTime
inline constexpr Duration adjust_ticks_interval = 50ms;   // adjustTicks
inline constexpr int active_ticks = 3;                    // isActive
inline constexpr int max_no_leader_count = 3;             // maxNoLeaderCnt
inline constexpr int snapshot_count_from_3_6 = 10'000;    // DefaultSnapshotCount
inline constexpr Duration sync_watchers_period = 100ms;   // syncWatchersLoop

// ---- rafthttp ----
inline constexpr Duration conn_read_timeout = 5s;  // ConnReadTimeout
inline constexpr Duration link_heartbeat_period = conn_read_timeout / 3;
inline constexpr Duration dial_retry_period = 100ms;  // DialRetryFrequency

// ---- The lessor ----
inline constexpr Duration lease_scan_period = 500ms;          // runLoop
inline constexpr Duration expired_lease_retry_interval = 3s;  // defaultExpiredleaseRetryInterval
inline constexpr std::size_t lease_revoke_rate = 1000;        // leaseRevokeRate, a second
inline constexpr std::size_t max_pending_revokes = 16;        // maxPendingRevokes
inline constexpr Duration lease_checkpoint_interval = 300s;   // defaultLeaseCheckpointInterval
inline constexpr Duration relay_retry_pause = 50ms;           // LeaseRenew, from 3.5

// ---- The client ----
inline constexpr Duration retry_conn_wait = 500ms;        // retryConnWait, which also paces sendKeepAliveLoop
inline constexpr Duration deadline_loop_period = 1s;      // deadlineLoop
inline constexpr Duration first_keep_alive_timeout = 6s;  // The usual dial timeout of 5 s, plus 1 s
inline constexpr Duration backoff_wait_between = 25ms;    // defaultBackoffWaitBetween
inline constexpr Duration connect_base_delay = 1s;        // gRPC's BaseDelay, growing by 1.6 with 20% jitter
inline constexpr Duration connect_max_delay = 120s;       // gRPC's MaxDelay
inline constexpr Duration min_connect_timeout = 20s;      // gRPC's minConnectTimeout
inline constexpr Duration tcp_keep_alive_period = 15s;    // Go's net.Dialer
inline constexpr Duration system_keep_alive_period = 7200s;  // Linux's, which gRPC leaves alone from 1.60

// ---- The Go runtime ----
// It waits for timers in whole milliseconds, so a loop that sleeps falls behind by up to this much each pass.
inline constexpr Duration timer_resolution = 1ms;

}  // namespace locksim::etcd
