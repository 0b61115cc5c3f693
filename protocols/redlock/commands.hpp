#pragma once

// What clients and Redis servers say to each other. A server answers a connection's commands in order.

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

// SET key value NX PX ttl
struct Set {
  static constexpr std::string_view kind = "SET NX PX";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId lock{};
  Value value;
  Duration ttl{};
  void describe(sim::Fields& out) const { out.add("lock", lock).add("value", value.random).add("ttl", ttl); }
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
  void describe(sim::Fields& out) const {
    out.add("lock", lock).add("if_value", value.random).add("ttl", ttl).add("recreate", recreate);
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
  refused,    // The key exists (SET), or is missing or someone else's (the scripts).
  read_only,  // The server is a replica.
  no_reply,   // Never sent: the client's own word for a timeout or a broken connection.
};

struct Reply {
  static constexpr std::string_view kind = "Reply";
  Status status = Status::ok;
  void describe(sim::Fields& out) const {
    constexpr std::array names{"OK", "refused", "READONLY", "none"};
    out.add("result", names[static_cast<std::size_t>(status)]);
  }
};

struct ExtendReply {
  static constexpr std::string_view kind = "PEXPIRE reply";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  Status status = Status::ok;
  void describe(sim::Fields& out) const { Reply{status}.describe(out); }
};

}  // namespace locksim::redlock
