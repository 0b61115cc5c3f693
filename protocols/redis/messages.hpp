#pragma once

#include "protocols/redlock/keyspace.hpp"

namespace locksim::redis {

using sim::Fields;
using sim::Traffic;

// ---- Replication ----

struct Psync {
  static constexpr std::string_view kind = "PSYNC";
};

struct Resync {
  static constexpr std::string_view kind = "FULLRESYNC";
  redlock::Snapshot snapshot;
  std::int64_t offset = 0;  // Counts writes, not bytes.
  void describe(Fields& out) const {
    snapshot.describe(out);
    out.add("offset", offset);
  }
};

struct Replicated {
  static constexpr std::string_view kind = "Replicate";
  redlock::Change change;
  void describe(Fields& out) const { change.describe(out); }
};

struct ReplicaPing {
  static constexpr std::string_view kind = "Replicate PING";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

struct ReplicaAck {
  static constexpr std::string_view kind = "REPLCONF ACK";
  static constexpr Traffic traffic = Traffic::heartbeat;
  std::int64_t offset = 0;
  void describe(Fields& out) const { out.add("offset", offset); }
};

// ---- Sentinels and servers ----

struct Ping {
  static constexpr std::string_view kind = "PING";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

struct Pong {
  static constexpr std::string_view kind = "PONG";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

struct Info {
  static constexpr std::string_view kind = "INFO";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

struct InfoReply {
  static constexpr std::string_view kind = "INFO reply";
  static constexpr Traffic traffic = Traffic::heartbeat;
  std::optional<NodeId> replica_of;
  std::int64_t offset = 0;
  Duration link_down_for{};
  void describe(Fields& out) const {
    out.add("role", replica_of ? "replica" : "primary").add("replica_of", replica_of).add("offset", offset);
  }
};

// With CONFIG REWRITE, so it is also the record on the server's disk.
struct ReplicaOf {
  static constexpr std::string_view kind = "REPLICAOF";
  std::optional<NodeId> primary;  // Absent for NO ONE.
  // Of the failover. A real server is not told; this one only passes it on to the reader.
  std::int64_t epoch = 0;
  void describe(Fields& out) const {
    if (primary) {
      out.add("primary", *primary);
    } else {
      out.add("primary", "NO ONE");
    }
  }
};

// ---- Among Sentinels ----

// Sent directly, and published on the servers' channel __sentinel__:hello.
struct Hello {
  static constexpr std::string_view kind = "Hello";
  static constexpr Traffic traffic = Traffic::heartbeat;
  std::int64_t current_epoch = 0;
  NodeId primary = NodeId::none;
  std::int64_t config_epoch = 0;
  void describe(Fields& out) const { out.add("primary", primary).add("config_epoch", config_epoch); }
};

struct IsPrimaryDown {
  static constexpr std::string_view kind = "is-master-down-by-addr";
  NodeId primary = NodeId::none;
  std::int64_t epoch = 0;
  bool wants_vote = false;
  void describe(Fields& out) const {
    out.add("primary", primary).add("epoch", epoch).add("wants_vote", wants_vote);
  }
};

struct IsPrimaryDownReply {
  static constexpr std::string_view kind = "is-master-down-by-addr reply";
  bool down = false;
  std::optional<NodeId> vote;
  std::int64_t vote_epoch = 0;
  void describe(Fields& out) const { out.add("down", down).add("vote", vote).add("epoch", vote_epoch); }
};

// ---- Clients and Sentinels ----

// It also subscribes the connection to +switch-master.
struct GetPrimary {
  static constexpr std::string_view kind = "get-master-addr-by-name";
};

struct PrimaryAddress {
  static constexpr std::string_view kind = "master address";
  NodeId primary = NodeId::none;
  void describe(Fields& out) const { out.add("primary", primary); }
};

}  // namespace locksim::redis
