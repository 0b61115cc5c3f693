#pragma once

// What clients and Redis servers say to each other. A server answers a connection's commands in order.

#include <optional>
#include <variant>

#include "protocols/lock.hpp"
#include "sim/payload.hpp"

namespace locksim::redlock {

// The random string in a lock's key. A server only compares it; the client's name is there for the reader.
struct Value {
  NodeId client = NodeId::none;
  LeaseId random = 0;
  bool operator==(const Value&) const = default;
};

// WAIT, in one pipeline with the write before it. The reply comes once this many replicas have acknowledged
// the write, or after the timeout. It undoes nothing.
struct Wait {
  int replicas = 0;  // With 0 there is no WAIT.
  Duration timeout{};
  void describe(sim::Fields& out) const {
    if (replicas > 0) out.add("wait_for", replicas);
  }
};

// SET key value NX PX ttl
struct Set {
  static constexpr std::string_view kind = "SET NX PX";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId lock{};
  Value value;
  Duration ttl{};
  Wait wait;
  void describe(sim::Fields& out) const {
    wait.describe(out.add("lock", lock).add("value", value.random).add("ttl", ttl));
  }
};

// The script that deletes the key if its value matches, or else a bare DEL.
struct Delete {
  static constexpr std::string_view kind = "DEL";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId lock{};
  Value value;
  bool checked = true;
  void describe(sim::Fields& out) const {
    out.add("lock", lock);
    if (checked) out.add("if_value", value.random);
  }
};

// The script that resets the TTL if the value matches.
struct Extend {
  static constexpr std::string_view kind = "PEXPIRE";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  LockId lock{};
  Value value;
  Duration ttl{};
  bool recreate = false;  // Set the key if it is missing.
  Wait wait;
  void describe(sim::Fields& out) const {
    out.add("lock", lock).add("if_value", value.random).add("ttl", ttl).add("recreate", recreate);
    wait.describe(out);
  }
};

// A write that has nothing to do with locks.
struct OtherWrite {
  static constexpr std::string_view kind = "SET";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
};

using Command = std::variant<Set, Delete, Extend, OtherWrite>;

enum class Status : std::uint8_t {
  ok,
  refused,      // The key exists (SET), or is missing or someone else's (the scripts).
  read_only,    // The server is a replica.
  no_reply,     // Never sent: the client's own word for a timeout or a broken connection.
  no_replicas,  // The primary has fewer good replicas than min-replicas-to-write.
};

struct Reply {
  static constexpr std::string_view kind = "Reply";
  Status status = Status::ok;
  std::optional<int> replicas;          // What WAIT or INFO has counted.
  std::optional<std::int64_t> integer;  // What a script returns.
  LeaseId lease = 0;                    // Of the key that a script has granted. It is there for the reader.
  void describe(sim::Fields& out) const {
    constexpr std::array names{"OK", "refused", "READONLY", "none", "NOREPLICAS"};
    out.add("result", names[static_cast<std::size_t>(status)]);
    if (integer) out.add("returns", integer);
    if (replicas) out.add("replicas", replicas);
  }
};

struct ExtendReply {
  static constexpr std::string_view kind = "PEXPIRE reply";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  Status status = Status::ok;
  std::optional<int> replicas;
  void describe(sim::Fields& out) const { Reply{status, replicas}.describe(out); }
};

}  // namespace locksim::redlock
