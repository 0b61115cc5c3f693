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
  bool asked_for = false;  // It answers a GETACK, and leaves that command itself out of its offset.
  void describe(Fields& out) const { out.add("offset", offset); }
};

// A WAIT cannot go by the acknowledgement that comes once a second.
struct GetAck {
  static constexpr std::string_view kind = "REPLCONF GETACK";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

// ---- Clients and servers, beyond their writes ----

// Its Reply has connected_slaves.
struct CountReplicas {
  static constexpr std::string_view kind = "INFO replication";
  static constexpr Traffic traffic = Traffic::request;
};

// Pong answers it.
struct ClientPing {
  static constexpr std::string_view kind = "PING";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

// To the channel on which Redisson's unlock script publishes. A connection has one lock's channel at a time.
struct Subscribe {
  static constexpr std::string_view kind = "SUBSCRIBE";
  static constexpr Traffic traffic = Traffic::request;
  LockId lock{};
  std::uint32_t serial = 0;  // It comes back, and stands for the order of the replies.
  void describe(Fields& out) const { out.add("lock", lock); }
};

struct Subscribed {
  static constexpr std::string_view kind = "SUBSCRIBE reply";
  std::uint32_t serial = 0;
};

struct Unsubscribe {
  static constexpr std::string_view kind = "UNSUBSCRIBE";
  static constexpr Traffic traffic = Traffic::request;
};

// Nothing keeps it for a subscriber that is not connected.
struct Published {
  static constexpr std::string_view kind = "unlock message";
  LockId lock{};
  void describe(Fields& out) const { out.add("lock", lock); }
};

// ---- Sentinels and servers ----

struct Ping {
  static constexpr std::string_view kind = "PING";
  static constexpr Traffic traffic = Traffic::heartbeat;
  bool with_hello = false;  // It also stands for a hello that holds no news.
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

// The same question from a client that asks again and again, and subscribes to nothing.
struct PollPrimary {
  static constexpr std::string_view kind = GetPrimary::kind;
  static constexpr Traffic traffic = Traffic::heartbeat;
};

struct PolledAddress {
  static constexpr std::string_view kind = "master address";
  static constexpr Traffic traffic = Traffic::heartbeat;
  NodeId primary = NodeId::none;
  void describe(Fields& out) const { out.add("primary", primary); }
};

struct PrimaryAddress {
  static constexpr std::string_view kind = "master address";
  NodeId primary = NodeId::none;
  void describe(Fields& out) const { out.add("primary", primary); }
};

}  // namespace locksim::redis
