#pragma once

#include "protocols/zookeeper/znode.hpp"

namespace locksim::zookeeper {

// The writes come first.
enum class Op : std::uint8_t {
  create,
  create_container,
  remove,
  set_data,
  create_session,
  close_session,
  delete_container,
  sync,
  exists,
  get_data,  // It leaves a watch on a node that exists.
  get_children,
  ping,
};

constexpr bool is_write(Op op) { return op < Op::sync; }
constexpr std::string_view name(Op op) {
  constexpr std::array names{"create",        "createContainer", "delete",          "setData",
                             "createSession", "closeSession",    "deleteContainer", "sync",
                             "exists",        "getData",         "getChildren",     "ping"};
  return names[static_cast<std::size_t>(op)];
}

enum class Error : std::uint8_t { ok, no_node, node_exists, session_expired, session_moved };

constexpr std::string_view name(Error error) {
  constexpr std::array names{"OK", "NoNode", "NodeExists", "SessionExpired", "SessionMoved"};
  return names[static_cast<std::size_t>(error)];
}

// Numbers a session's requests from 1.
using Xid = std::uint32_t;

// A client's request. The leader fills in a write's sequence number or error, and it becomes the transaction.
struct Request {
  static constexpr std::string_view kind = "Txn";
  Op op = Op::ping;
  Error error = Error::ok;
  Xid xid = 0;
  Path path;
  SessionId session = 0;
  NodeId client = NodeId::none;
  std::int32_t value = 0;  // setData's count, or createSession's timeout in milliseconds.

  std::uint64_t digest() const;
  void describe(Fields& out) const;
};

// ---- Between a client and its server ----

struct ConnectRequest {
  static constexpr std::string_view kind = "ConnectRequest";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  SessionId session = 0;  // 0 asks for a new one.
  Duration timeout{};
  Zxid last_zxid_seen = 0;
  void describe(Fields& out) const;
};

struct ConnectResponse {
  static constexpr std::string_view kind = "ConnectResponse";
  SessionId session = 0;  // 0 if it has expired.
  void describe(Fields& out) const;
};

// A request on the wire, under its operation's name.
template <Op op_code>
struct Call : Request {
  static constexpr std::string_view kind = name(op_code);
  static constexpr sim::Traffic traffic = op_code == Op::ping ? sim::Traffic::renewal : sim::Traffic::request;
  void describe(Fields& out) const {
    if constexpr (op_code != Op::ping && op_code != Op::close_session) {
      out.add("xid", xid);
      path.describe(out);
    }
  }
};

sim::Payload to_wire(const Request& request);
// Null for any other message.
const Request* from_wire(sim::View message);

struct Reply {
  static constexpr std::string_view kind = "reply";
  Op op = Op::ping;
  Error error = Error::ok;
  Xid xid = 0;
  Zxid zxid = 0;  // The last that the server has applied.
  Path path;
  Stat stat;
  NodeId data = NodeId::none;                // The client that the node names.
  std::shared_ptr<const Children> children;  // Null stands for none.

  const Children& listing() const;
  void describe(Fields& out) const;
};

struct PingReply {
  static constexpr std::string_view kind = "ping reply";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
};

struct SetWatches {
  static constexpr std::string_view kind = "setWatches";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  SessionId session = 0;
  Zxid relative_zxid = 0;
  std::vector<Path> paths;
  void describe(Fields& out) const;
};

struct WatchEvent {
  static constexpr std::string_view kind = "WatcherEvent";
  Path path;
  bool deleted = false;
  void describe(Fields& out) const;
};

// ---- Between a learner and the leader, on Zab's link ----

// A write or a sync.
struct Forwarded : Request {
  static constexpr std::string_view kind = "REQUEST";
};

struct Synced {
  static constexpr std::string_view kind = "SYNC";
  SessionId session = 0;
  Xid xid = 0;
  void describe(Fields& out) const;
};

// Asks whether a reconnecting client's session is alive, and comes back with the answer.
struct Revalidate {
  static constexpr std::string_view kind = "REVALIDATE";
  SessionId session = 0;
  ConnectionId connection = ConnectionId::none;
  std::optional<bool> valid;
  void describe(Fields& out) const;
};

// The answer to the leader's PING, if any session has been heard from since the last.
struct Touches {
  static constexpr std::string_view kind = "PING (touches)";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  std::vector<SessionId> sessions;
  void describe(Fields& out) const { out.add("sessions", sessions.size()); }
};

}  // namespace locksim::zookeeper
