#pragma once

// What clients and servers say to each other. A connection carries one statement at a time, and each ends in
// a Result. A statement names its client, which a server behind a pooler could not otherwise tell a watcher.

#include <array>
#include <memory>

#include "protocols/facts.hpp"
#include "sim/process.hpp"

namespace locksim::postgres {

using sim::ConnectionId;
using sim::Context;
using sim::Fields;
using sim::Traffic;

// The login has succeeded.
struct Ready {
  static constexpr std::string_view kind = "ReadyForQuery";
};

// ---- Statements ----

// pg_advisory_lock, or BEGIN and then pg_advisory_xact_lock or SELECT ... FOR UPDATE; or a shared or try
// form.
struct Lock {
  static constexpr std::string_view kind = "Lock";
  static constexpr Traffic traffic = Traffic::request;
  NodeId client = NodeId::none;
  LockId lock{};
  Mode mode = Mode::write;
  bool try_only = false;
  void describe(Fields& out) const { out.add("lock", lock).add("mode", name(mode)).add("try", try_only); }
};

struct Unlock {
  static constexpr std::string_view kind = "pg_advisory_unlock";
  static constexpr Traffic traffic = Traffic::request;
  NodeId client = NodeId::none;
  LockId lock{};
  Mode mode = Mode::write;
  void describe(Fields& out) const { out.add("lock", lock).add("mode", name(mode)); }
};

struct Commit {
  static constexpr std::string_view kind = "COMMIT";
  static constexpr Traffic traffic = Traffic::request;
};

struct Ping {
  static constexpr std::string_view kind = "SELECT 1";
  static constexpr Traffic traffic = Traffic::renewal;
};

// A write that has nothing to do with locks.
struct Insert {
  static constexpr std::string_view kind = "INSERT";
  static constexpr Traffic traffic = Traffic::request;
};

// Updates the lease row where it has expired, or is this lease's already.
struct TakeLease {
  static constexpr std::string_view kind = "TakeLease";
  static constexpr Traffic traffic = Traffic::request;
  NodeId client = NodeId::none;
  LockId lock{};
  LeaseId lease = 0;
  Duration ttl{};
  void describe(Fields& out) const { out.add("lock", lock).add("lease", lease).add("ttl", ttl); }
};

// These two update it where it is this lease's.
struct RenewLease {
  static constexpr std::string_view kind = "RenewLease";
  static constexpr Traffic traffic = Traffic::renewal;
  LockId lock{};
  LeaseId lease = 0;
  Duration ttl{};
  void describe(Fields& out) const { out.add("lock", lock).add("lease", lease).add("ttl", ttl); }
};

struct DropLease {
  static constexpr std::string_view kind = "DropLease";
  static constexpr Traffic traffic = Traffic::request;
  LockId lock{};
  LeaseId lease = 0;
  void describe(Fields& out) const { out.add("lock", lock).add("lease", lease); }
};

// A read or write of the resource. The resource's own reply comes before the Result.
struct Access {
  static constexpr std::string_view kind = "Access";
  static constexpr Traffic traffic = Traffic::request;
  NodeId client = NodeId::none;
  LockId lock{};
  Mode access = Mode::read;
  LeaseId lease = 0;  // The statement checks that a lease row is still this one's.
  std::shared_ptr<const sim::Payload> request;
  void describe(Fields& out) const { out.add("lock", lock).add("access", name(access)); }
};

// Ends a wait for a lock, if there is one. It has no Result of its own.
struct Cancel {
  static constexpr std::string_view kind = "CancelRequest";
};

// ---- Answers ----

struct Result {
  static constexpr std::string_view kind = "Result";
  enum class Status : std::uint8_t { yes, no, cancelled, lock_timeout, deadlock };
  Status status = Status::yes;
  bool in_transaction = false;
  LeaseId backend = 0;
  Token token = 0;  // Of a lease row.

  bool yes() const { return status == Status::yes; }
  void describe(Fields& out) const {
    constexpr std::array names{"yes", "no", "cancelled", "lock timeout", "deadlock detected"};
    out.add("status", names[static_cast<std::size_t>(status)]).add("backend", backend);
  }
};

// The Result of a Ping or a RenewLease.
struct RenewalResult : Result {
  static constexpr std::string_view kind = "RenewalResult";
  static constexpr Traffic traffic = Traffic::renewal;
};

inline const Result* result_in(sim::View message) {
  const Result* result = message.get_if<Result>();
  return result != nullptr ? result : message.get_if<RenewalResult>();
}

}  // namespace locksim::postgres
