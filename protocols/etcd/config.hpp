#pragma once

#include <algorithm>
#include <optional>

#include "protocols/etcd/constants.hpp"
#include "protocols/raft/types.hpp"

namespace locksim::etcd {

enum class Version : std::uint8_t { v3_4, v3_5, v3_6 };
enum class Checkpoints : std::uint8_t { off, on, persisted };
enum class Deletion : std::uint8_t { key, lease };
enum class Endpoints : std::uint8_t { all, one };

// The settings, and what etcd derives from them.
struct Config {
  Duration election_timeout() const { return election_ticks * heartbeat; }
  Duration request_timeout() const { return base_request_timeout + 2 * election_timeout(); }
  Duration peer_dial_timeout() const { return base_peer_dial_timeout + election_timeout(); }
  // etcd uses the request timeout in every version. Seeds of the older ones rest on the lessor's default.
  Duration revoke_retry_interval() const {
    return version == Version::v3_6 ? request_timeout() : expired_lease_retry_interval;
  }
  bool persists_checkpoints() const {
    return checkpoints == Checkpoints::persisted || version == Version::v3_6;
  }
  // The silence after which a client's connection is probed, by gRPC or else by TCP.
  Duration probe_period() const {
    return keepalive_time.value_or(client_version == Version::v3_6 ? system_keep_alive_period
                                                                   : tcp_keep_alive_period);
  }
  // The API takes whole seconds, and the server silently raises what is too short to outlast an election.
  std::chrono::seconds granted_ttl(Duration asked) const {
    return std::chrono::ceil<std::chrono::seconds>(std::max(asked, 3 * election_ticks / 2 * heartbeat));
  }

  std::size_t servers = 0;
  std::size_t quorum = 0;
  Version version = Version::v3_5;
  Version client_version = Version::v3_5;
  Duration heartbeat{};
  int election_ticks = 0;
  bool pre_vote = true;
  raft::Index snapshot_count = 0;
  raft::Index catch_up_entries = 0;
  raft::Index append_entries = 0;
  Endpoints endpoints = Endpoints::all;
  std::optional<Duration> keepalive_time;
  Duration keepalive_timeout{};
  Checkpoints checkpoints = Checkpoints::off;
  Deletion deletion = Deletion::key;
};

}  // namespace locksim::etcd
