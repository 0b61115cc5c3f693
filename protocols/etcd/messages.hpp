#pragma once

// What clients and servers say to each other, and what servers say outside Raft.
// A lock's key is the lock's name and a lease id. Its value holds the mode and the re-entry count.

#include "protocols/lock.hpp"
#include "sim/payload.hpp"

namespace locksim::etcd {

using sim::Fields;
using sim::Traffic;

using Revision = std::int64_t;
// Counts one client's calls from 1.
enum class CallId : std::uint64_t { none = 0 };

struct KeyName {
  LockId lock{};
  LeaseId lease = 0;
  auto operator<=>(const KeyName&) const = default;
  void describe(Fields& out) const { out.add("lock", lock).add("lease", lease); }
};

// ---- gRPC ----

// The server's HTTP/2 preface. A client uses no connection before it, so a frozen server gets no new calls.
struct Preface {
  static constexpr std::string_view kind = "Preface";
};

struct Ping {
  static constexpr std::string_view kind = "Ping";
  static constexpr Traffic traffic = Traffic::renewal;
  bool wants_answer = true;  // TCP's own keep-alive probe can only draw a reset.
};

struct PingAck {
  static constexpr std::string_view kind = "PingAck";
  static constexpr Traffic traffic = Traffic::renewal;
};

// ---- Calls: each is answered by one Response ----

struct LeaseGrant {
  static constexpr std::string_view kind = "LeaseGrant";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  Duration ttl{};
  void describe(Fields& out) const { out.add("ttl", ttl); }
};

// Ends the lease, and with it every key that is attached to it.
struct LeaseRevoke {
  static constexpr std::string_view kind = "LeaseRevoke";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  LeaseId lease = 0;
  void describe(Fields& out) const { out.add("lease", lease); }
};

// Creates the key unless it exists, and reads the head of the queue.
struct LockTxn {
  static constexpr std::string_view kind = "Txn";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  KeyName key;
  Mode mode = Mode::write;
  void describe(Fields& out) const {
    key.describe(out.add("does", "create if absent"));
    out.add("mode", name(mode));
  }
};

// Changes the key's value if its create revision is the one given: Mutex.IsOwner.
struct OwnerTxn {
  static constexpr std::string_view kind = "Txn";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  KeyName key;
  Revision created = 0;
  std::optional<int> count;  // Without one, it turns the key into a reader's.
  void describe(Fields& out) const {
    key.describe(out.add("does", count ? "store count if owner" : "downgrade if owner"));
    out.add("create_revision", created);
    if (count) out.add("count", *count);
  }
};

// A linearizable read: of the newest key that was created before `before` and conflicts with `mode`, or
// without `before`, of the key itself.
struct Range {
  static constexpr std::string_view kind = "Range";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  KeyName key;
  std::optional<Revision> before;
  Mode mode = Mode::write;
  bool of_record = false;  // It reads the lock's Record instead.
  void describe(Fields& out) const {
    if (of_record) {
      out.add("lock", key.lock);
    } else if (before) {
      out.add("lock", key.lock).add("created_before", *before);
    } else {
      key.describe(out);
    }
  }
};

struct DeleteRange {
  static constexpr std::string_view kind = "DeleteRange";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  KeyName key;
  void describe(Fields& out) const { key.describe(out); }
};

// Deletes the key if its create revision is the one given.
struct DeleteTxn {
  static constexpr std::string_view kind = "Txn";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  KeyName key;
  Revision created = 0;
  void describe(Fields& out) const {
    key.describe(out.add("does", "delete if owner"));
    out.add("create_revision", created);
  }
};

// Of a key that is no lock's.
struct Put {
  static constexpr std::string_view kind = "Put";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
};

// Answered when the key no longer conflicts with `mode`: it is deleted, or downgraded while a reader waits.
struct WatchCreate {
  static constexpr std::string_view kind = "WatchCreate";
  static constexpr Traffic traffic = Traffic::request;
  CallId call{};
  KeyName key;
  Revision created = 0;
  Revision start = 0;
  Mode mode = Mode::write;
  void describe(Fields& out) const {
    key.describe(out);
    out.add("start_revision", start);
  }
};

struct WatchCancel {
  static constexpr std::string_view kind = "WatchCancel";
  CallId call{};
  KeyName key;
  void describe(Fields& out) const { key.describe(out); }
};

enum class Error : std::uint8_t {
  none,
  timeout,
  leader_changed,
  no_leader,
  lease_not_found,
  connection_lost,
  proposal_dropped
};

constexpr const char* text(Error error) {
  constexpr std::array texts{"",
                             "request timed out",
                             "leader changed",
                             "no leader",
                             "requested lease not found",
                             "connection lost",
                             "raft proposal dropped"};
  return texts[static_cast<std::size_t>(error)];
}

struct Response {
  static constexpr std::string_view kind = "Response";
  CallId call{};
  Error error = Error::none;
  bool succeeded = false;  // LockTxn: nobody is in the way. OwnerTxn: it is the owner.
  Mode mode = Mode::write;
  NodeId owner = NodeId::none;  // Of the key that was found.
  Revision revision = 0;        // The store's.
  LeaseId lease = 0;            // That was granted, or of the key that was found.
  Revision created = 0;         // Of that key; 0 if there is none.
  void describe(Fields& out) const {
    if (error != Error::none) {
      out.add("error", text(error));
      return;
    }
    out.add("revision", revision);
    if (lease != 0) out.add("lease", lease);
    if (created != 0) out.add("create_revision", created);
    if (succeeded) out.add("first", true);
  }
};

struct WatchEvent {
  static constexpr std::string_view kind = "WatchEvent";
  CallId call{};
  KeyName key;
  void describe(Fields& out) const { key.describe(out); }
};

// ---- The keep-alive stream. A client has one at a time, and numbers them. ----

struct KeepAliveOpen {
  static constexpr std::string_view kind = "KeepAliveOpen";
  static constexpr Traffic traffic = Traffic::renewal;
  std::uint64_t stream = 0;
};

struct LeaseKeepAlive {
  static constexpr std::string_view kind = "LeaseKeepAlive";
  static constexpr Traffic traffic = Traffic::renewal;
  std::uint64_t stream = 0;
  LeaseId lease = 0;
  void describe(Fields& out) const { out.add("lease", lease); }
};

struct LeaseKeepAliveResponse {
  static constexpr std::string_view kind = "LeaseKeepAliveResponse";
  static constexpr Traffic traffic = Traffic::renewal;
  LeaseId lease = 0;
  Duration ttl{};  // 0 if the lease is gone.
  void describe(Fields& out) const { out.add("lease", lease).add("ttl", ttl); }
};

struct KeepAliveError {
  static constexpr std::string_view kind = "KeepAliveError";
  static constexpr Traffic traffic = Traffic::renewal;
  std::uint64_t stream = 0;
  Error error = Error::none;
  void describe(Fields& out) const { out.add("error", text(error)); }
};

// ---- Between servers ----

// A follower passes a keep-alive to its leader, over HTTP.
struct RenewRelay {
  static constexpr std::string_view kind = "RenewRelay";
  static constexpr Traffic traffic = Traffic::renewal;
  LeaseId lease = 0;
  void describe(Fields& out) const { out.add("lease", lease); }
};

struct RenewRelayResponse {
  static constexpr std::string_view kind = "RenewRelayResponse";
  static constexpr Traffic traffic = Traffic::renewal;
  std::optional<Duration> ttl;  // 0 if the lease is gone; absent if this server keeps no deadlines.
  void describe(Fields& out) const { out.add("ttl", ttl); }
};

struct LinkHeartbeat {
  static constexpr std::string_view kind = "LinkHeartbeat";
  static constexpr Traffic traffic = Traffic::heartbeat;
};

// The HTTP answer to a Raft message that came by the pipeline.
struct PipelineAck {
  static constexpr std::string_view kind = "PipelineAck";
  static constexpr Traffic traffic = Traffic::heartbeat;
  bool snapshot = false;
};

}  // namespace locksim::etcd
