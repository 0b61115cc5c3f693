#pragma once

// What protocols state in common. Checkers, metrics and explanations rest on these alone. A protocol may
// state facts of its own as well; those are shown but never interpreted.
// Text members point at literals.

#include "protocols/lock.hpp"
#include "sim/payload.hpp"

namespace locksim::facts {

using sim::Fields;

// ---- Servers: leadership and the log ----

// The server takes clients' requests. The boot waits for this from every server.
struct Serving {
  static constexpr std::string_view kind = "Serving";
  static constexpr std::string_view text = "serves clients";
};

struct ElectionStarted {
  static constexpr std::string_view kind = "ElectionStarted";
  static constexpr std::string_view text = "calls an election: {why}";
  static constexpr bool notable = true;
  const char* why = "";
  void describe(Fields& out) const { out.add("why", why); }
};

// Raft: it has won the vote. Zab: a quorum has acknowledged NEWLEADER.
struct LeaderElected {
  static constexpr std::string_view kind = "LeaderElected";
  static constexpr std::string_view text = "becomes leader in {noun} {term}";
  static constexpr bool notable = true;
  const char* noun = "term";  // Or "epoch".
  std::int64_t term = 0;
  // The end of the history that it was elected with, as in Committed.
  std::int64_t last_index = 0;
  std::int64_t last_term = 0;
  std::uint64_t fingerprint() const { return static_cast<std::uint64_t>(term); }
  void describe(Fields& out) const {
    out.add("noun", noun).add("term", term).add("last_index", last_index).add("last_term", last_term);
  }
};

struct LeaderSteppedDown {
  static constexpr std::string_view kind = "LeaderSteppedDown";
  static constexpr std::string_view text = "stops leading: {why}";
  static constexpr bool notable = true;
  const char* why = "";
  void describe(Fields& out) const { out.add("why", why); }
};

// The server takes its history up to `index` as committed. Stated per entry, or once for a snapshot.
struct Committed {
  static constexpr std::string_view kind = "Committed";
  static constexpr std::string_view text = "commits entry {index}";
  std::int64_t index = 0;         // Position in the whole history, from 1.
  std::int64_t term = 0;          // The term or epoch that proposed the entry.
  std::int64_t current_term = 0;  // The server's own, now.
  std::uint64_t history = 0;      // sim::fold over the content of every entry up to this one.
  std::uint64_t fingerprint() const { return history; }
  void describe(Fields& out) const { out.add("index", index).add("term", term); }
};

// What makes the real server panic or exit, such as being told to drop a committed entry.
struct InvariantBroken {
  static constexpr std::string_view kind = "InvariantBroken";
  static constexpr std::string_view text = "finds an invariant broken: {name}";
  static constexpr bool notable = true;
  // "committed_entry_dropped", "commit_beyond_log" or "commit_out_of_order".
  const char* name = "";
  void describe(Fields& out) const { out.add("name", name); }
};

// The client has seen more of the history than this server has, so the server turns it away.
struct ClientRefused {
  static constexpr std::string_view kind = "ClientRefused";
  static constexpr std::string_view text = "refuses {client}, which has seen zxid {seen}: its own is {zxid}";
  NodeId client = NodeId::none;
  std::int64_t seen = 0;
  std::int64_t zxid = 0;
  void describe(Fields& out) const;
};

// ---- Servers: leases ----

// Stated by the node that keeps the lease's timer (see Semantics::Expiry), whenever it starts that timer
// afresh.
struct LeaseRenewed {
  static constexpr std::string_view kind = "LeaseRenewed";
  static constexpr std::string_view text = "gives {client}'s {noun} another {ttl} ({why})";
  enum class Why : std::uint8_t { granted, renewed, new_leader };
  const char* noun = "lease";  // Or "session", "key".
  NodeId client = NodeId::none;
  Why why = Why::renewed;
  LeaseId lease = 0;
  Duration ttl{};  // As granted, without rounding or grace.
  void describe(Fields& out) const {
    constexpr std::array names{"granted", "renewed", "new leader"};
    out.add("noun", noun).add("client", client).add("lease", lease).add("ttl", ttl);
    out.add("why", names[static_cast<std::size_t>(why)]);
  }
};

// The node that keeps the timer finds that it has run out, or a server gives a silent connection up.
struct LeaseExpired {
  static constexpr std::string_view kind = "LeaseExpired";
  static constexpr std::string_view text = "expires {client}'s {noun}";
  static constexpr bool notable = true;
  const char* noun = "lease";
  NodeId client = NodeId::none;
  LeaseId lease = 0;
  void describe(Fields& out) const { out.add("noun", noun).add("client", client).add("lease", lease); }
};

// ---- Servers: who has a claim on a lock ----
// Every server states these for its own copy of the data. A server that starts has no claims, and states
// those that it recovers.

// A Redis key, a lock znode or an etcd key now exists. Claims that conflict are served in `order`.
struct ClaimAdded {
  static constexpr std::string_view kind = "ClaimAdded";
  static constexpr std::string_view text = "records {client}'s claim on {lock}";
  LockId lock{};
  NodeId client = NodeId::none;
  LeaseId lease = 0;
  std::int64_t order = 0;  // The czxid or create revision; 0 where a lock has one key.
  Mode mode = Mode::write;
  bool recovered = false;  // From the disk or a snapshot, not from a request.
  void describe(Fields& out) const {
    out.add("lock", lock).add("client", client).add("lease", lease).add("order", order);
    out.add("mode", name(mode)).add("recovered", recovered);
  }
};

struct ClaimRemoved {
  static constexpr std::string_view kind = "ClaimRemoved";
  static constexpr std::string_view text = "removes {client}'s claim on {lock} ({why})";
  enum class Why : std::uint8_t { released, lease_ended, deleted_by_another, deleted_by_operator, evicted };
  LockId lock{};
  NodeId client = NodeId::none;  // Whose claim it was.
  LeaseId lease = 0;
  std::int64_t order = 0;
  Mode mode = Mode::write;
  Why why = Why::released;
  NodeId by = NodeId::none;  // The client that asked, if one did.
  void describe(Fields& out) const {
    constexpr std::array names{"released", "lease ended", "deleted by another", "deleted by an operator",
                               "evicted"};
    out.add("lock", lock).add("client", client).add("lease", lease).add("order", order);
    out.add("why", names[static_cast<std::size_t>(why)]).add("by", by);
  }
};

// Stated by the server that numbers claims, where clients take their turns by those numbers. This one is no
// higher than an earlier claim's.
struct CounterOverflowed {
  static constexpr std::string_view kind = "CounterOverflowed";
  static constexpr std::string_view text =
      "gives {client}'s claim on {lock} the number {number}, because its counter has overflowed";
  LockId lock{};
  NodeId client = NodeId::none;
  std::int64_t number = 0;
  void describe(Fields& out) const { out.add("lock", lock).add("client", client).add("number", number); }
};

// The server throws its data away, to load a snapshot or to undo entries.
struct ClaimsCleared {
  static constexpr std::string_view kind = "ClaimsCleared";
  static constexpr std::string_view text = "discards its copy of the data";
};

// The data in a lock's node changes.
struct ClaimUpdated {
  static constexpr std::string_view kind = "ClaimUpdated";
  static constexpr std::string_view text =
      "stores owner {owner} and count {count} in {lock}, version {version}";
  LockId lock{};
  NodeId owner = NodeId::none;
  std::int64_t count = 0;
  std::int64_t version = 0;
  void describe(Fields& out) const {
    out.add("lock", lock).add("owner", owner).add("count", count).add("version", version);
  }
};

// The server counts how often the claim's owner has acquired it, and frees it only after as many releases.
// Stated when a claim that stands already gets another count.
struct HoldsCounted {
  static constexpr std::string_view kind = "HoldsCounted";
  static constexpr std::string_view text = "sets {client}'s hold count on {lock} to {count}";
  LockId lock{};
  NodeId client = NodeId::none;
  LeaseId lease = 0;
  std::int64_t count = 0;
  void describe(Fields& out) const {
    out.add("lock", lock).add("client", client).add("lease", lease).add("count", count);
  }
};

// This job and all before it now count as done. Stated by the resource, or by a service that keeps the marks.
struct JobMarked {
  static constexpr std::string_view kind = "JobMarked";
  static constexpr std::string_view text = "marks job {job} as done for {client}";
  LockId lock{};
  NodeId client = NodeId::none;
  std::int64_t job = 0;
  void describe(Fields& out) const { out.add("lock", lock).add("client", client).add("job", job); }
};

// ---- Client libraries ----

// One request to one server, made in order to acquire. Releases and renewals do not count.
struct Asked {
  static constexpr std::string_view kind = "Asked";
  static constexpr std::string_view text = "sends a {operation} for {lock}";
  enum class Operation : std::uint8_t { write, read, listing, watch };
  LockId lock{};
  Operation operation = Operation::write;
  NodeId watched = NodeId::none;  // For a watch: whose claim it waits on.
  void describe(Fields& out) const {
    constexpr std::array names{"write", "read", "listing", "watch"};
    out.add("lock", lock).add("operation", names[static_cast<std::size_t>(operation)]);
    if (watched != NodeId::none) out.add("watched", watched);
  }
};

// A waiter with no claim of its own asks again only when it hears of a release, or after `at_most`.
struct AwaitsRelease {
  static constexpr std::string_view kind = "AwaitsRelease";
  static constexpr std::string_view text = "sleeps until it hears that {lock} is free, or for {at_most}";
  LockId lock{};
  Duration at_most{};
  void describe(Fields& out) const { out.add("lock", lock).add("at_most", at_most); }
};

// A watch has fired for a waiting acquire.
struct Woken {
  static constexpr std::string_view kind = "Woken";
  static constexpr std::string_view text = "is woken by its watch on {lock}";
  LockId lock{};
  void describe(Fields& out) const { out.add("lock", lock); }
};

struct AttemptFailed {
  static constexpr std::string_view kind = "AttemptFailed";
  static constexpr std::string_view text = "fails to get {lock}: {why}";
  LockId lock{};
  const char* why = "";
  void describe(Fields& out) const { out.add("lock", lock).add("why", why); }
};

// The server that now carries the client's session or keep-alives.
struct Attached {
  static constexpr std::string_view kind = "Attached";
  static constexpr std::string_view text = "is connected to {server}";
  NodeId server = NodeId::none;
  void describe(Fields& out) const { out.add("server", server); }
};

// The client has heard from the service, and reckons that the lease lasts until `deadline`.
struct DeadlineMoved {
  static constexpr std::string_view kind = "DeadlineMoved";
  static constexpr std::string_view text = "reckons that its lease lasts until {deadline}";
  LeaseId lease = 0;
  Deadline deadline;
  void describe(Fields& out) const {
    out.add("lease", lease);
    std::visit([&out](auto time) { out.add("deadline", time); }, deadline);
  }
};

// The library will never renew this lease again, though it may still stand.
struct RenewalStopped {
  static constexpr std::string_view kind = "RenewalStopped";
  static constexpr std::string_view text = "stops renewing for good, since a renewal has ended in an error";
  static constexpr bool notable = true;
  LeaseId lease = 0;
  void describe(Fields& out) const { out.add("lease", lease); }
};

// In the library's own words: "SUSPENDED", "LOST", "Session.Done".
struct SessionChanged {
  static constexpr std::string_view kind = "SessionChanged";
  static constexpr std::string_view text = "sees {state}";
  static constexpr bool notable = true;
  const char* state = "";
  void describe(Fields& out) const { out.add("state", state); }
};

}  // namespace locksim::facts
