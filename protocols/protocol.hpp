#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocols/lock_client.hpp"
#include "protocols/operations.hpp"
#include "protocols/policy.hpp"
#include "protocols/store.hpp"
#include "values/settings.hpp"

namespace locksim::protocols {

// Servers are the first nodes of a world: s1 is node 0.
struct Cluster {
  int servers = 0;
  int quorum = 0;
  Duration longest_ttl{};  // That any client asks for.
  Duration shortest_ttl{};
};

struct ClientOptions {
  Duration ttl{};             // As asked for.
  std::optional<NodeId> via;  // The server to try first.
  Policy policy{};
};

// What a service offers as configured. A scenario that needs more is refused.
struct Features {
  bool tokens = false;
  bool renewal = false;
  bool read_locks = false;
  bool stored_count = false;
  bool spreads_calls = false;   // A client uses all servers, not just the one that it is attached to.
  bool job_marks = false;       // It keeps track of which jobs are done, as a queue does by its offsets.
  bool sticky = false;          // A claim outlasts its round, until another client needs the lock.
  bool keeps_resource = false;  // The resource lives on its servers, and its clients carry the requests.
};

// The boot lasts long enough to give every periodic timer a uniform phase at time zero.
struct Periods {
  Duration renewal{};  // Of an idle client's session.
  Duration server{};   // The longest among the servers' own timers that bear on a lock.
};

// What a service is. Checkers, stories, explanations and remedies know this and its facts, and nothing else.
struct Semantics {
  // Who ends a claim that its client does not release.
  enum class Expiry : std::uint8_t {
    each_server,  // Each server, by a timer of its own.
    primary,      // The primary, by a deadline that is replicated with the claim.
    leader,      // The leader alone keeps a timer. The others relay renewals, and a new leader starts afresh.
    rivals,      // Each waiting client times the holder's silence, and states LeaseRenewed and LeaseExpired.
    connection,  // There is no deadline. A claim lasts until the server finds its connection closed.
  };
  enum class Clock : std::uint8_t { wall, monotonic };

  // The service's own nouns. They point at literals.
  struct Words {
    std::string_view lease = "lease";        // What a lock is held under: "session", "connection".
    std::string_view claim = "key";          // What the service stores for it: "znode".
    std::string_view validity = "validity";  // What runs out by the holder's own reckoning.
    std::string_view token = "token";        // "epoch"
    std::string_view observer = "observer";  // A server beyond those of the cluster.
  };

  // A change of the protocol's own settings that is meant to prevent a failure. Runs tell whether it does.
  struct Remedy {
    struct Change {
      const Setting* setting = nullptr;
      std::string value;  // As --set takes it.
    };
    std::vector<Change> set;
    std::vector<std::string_view> against;  // Mechanisms, by their names in docs/debugging.md.
  };

  // The longest waits that the TTL does not set, such as TCP keep-alive's. Studies look at least that far.
  struct Patience {
    Duration with_client{};  // Before a silent or idle client and its server give each other up.
    Duration with_leader{};  // Before a silent leader is replaced.
  };

  bool servers = true;
  bool leader = false;     // One server at a time decides who holds a lock. Otherwise a quorum of them does.
  bool consensus = false;  // The leader decides with a quorum, and the invariants of a replicated log apply.
  bool sessions =
      false;           // A client's lease outlasts its attempts and rounds. Otherwise each try has its own.
  bool queue = false;  // Waiters have claims too, which the service keeps in order.
  bool gateways = false;  // Clients talk only to the observers, such as API servers or a pooler.
  Expiry expiry = Expiry::each_server;
  Clock clock = Clock::wall;        // That of whoever ends the claim.
  bool relay_on_heartbeat = false;  // A follower passes renewals on only in answer to the leader's heartbeat.
  Words words;
  std::vector<Remedy> remedies;
  // A claim belongs to a gateway's connection, which the gateway lends to other clients while the claim
  // stands.
  bool shared_connections = false;
  Patience patience{};

  bool by_quorum() const { return servers && !leader; }
  bool by_primary() const { return leader && !consensus; }
  bool has_ttl() const { return servers && expiry != Expiry::connection; }
};

// What a scenario's clients ask of a service, beyond plain locks.
struct Usage {
  bool reads = false;
  bool downgrades = false;
  bool jobs = false;
};

// A key that has no effect on a service as it is configured. Both point at literals.
struct Ignored {
  std::string_view key;  // Its own, or a common one: "disk.fsync", "via".
  std::string_view why;  // As a clause.
};

// A protocol with its settings read. Immutable, and shared by all runs and threads.
class Service {
 public:
  virtual ~Service() = default;

  // Servers that do not vote. They follow the others in number and name.
  virtual int observers() const { return 0; }
  virtual std::unique_ptr<sim::Process> make_server(NodeId id) const = 0;
  // For Features::keeps_resource: a server that starts from copies of `empty`, and lets them speak for the
  // node `resource`.
  virtual std::unique_ptr<sim::Process> make_keeper(NodeId id, const Store& /*empty*/,
                                                    NodeId /*resource*/) const {
    return make_server(id);
  }
  virtual std::unique_ptr<LockClient> make_client(const ClientOptions& options) const = 0;

  virtual Features features() const = 0;
  virtual Periods periods(Duration ttl) const = 0;
  // What the servers grant to a client that asks for `ttl`.
  virtual Duration effective_ttl(Duration ttl) const { return ttl; }
  // The rule behind a difference, as a clause: "a session lasts 2 to 20 ticks".
  virtual std::string ttl_rule() const { return {}; }
  // Sentences for the result, on settings that a reader might take for more than they are.
  virtual std::vector<std::string> notes() const { return {}; }
  // It is handed what is usual for the protocol's Structure, and changes whatever differs.
  virtual void declare(Semantics& /*semantics*/) const {}
  // A result carries a note for each of these that its scenario sets.
  virtual std::vector<Ignored> ignored(const Usage& /*usage*/) const { return {}; }
  // What was compared with the real system, as a result's note would name it: KEY=VALUE for a choice, a
  // switch or a key without a default, `clients.KEY` for a policy, or a part such as "Sentinels". Absent if
  // nothing was. A result carries a note for any other that its scenario uses.
  virtual std::optional<std::vector<std::string_view>> compared() const { return std::nullopt; }
  // Whether its servers act on this Order. Where they do not, a stop is a crash, and the rest do nothing.
  virtual bool offers(Operation /*operation*/) const { return false; }
  // The fields of Policy that its clients follow, by name. A result carries a note for any other that is set.
  virtual std::vector<std::string_view> follows() const { return {}; }
  // The kinds of fault under which it was compared with the real system. A stop and a power loss are named
  // with whom they struck: "stop of a server", "power-loss of a client".
  virtual std::vector<std::string_view> compared_faults() const { return {}; }
};

enum class Structure : std::uint8_t {
  serverless,
  independent,  // No leader: a quorum of servers decides who holds a lock.
  primary,      // One leader decides, and replicates without consensus.
  consensus,
};

inline Semantics usual_semantics(Structure structure) {
  if (structure == Structure::consensus) {
    return {.leader = true,
            .consensus = true,
            .sessions = true,
            .queue = true,
            .expiry = Semantics::Expiry::leader,
            .clock = Semantics::Clock::monotonic,
            .words = {.validity = "lease"}};
  }
  if (structure == Structure::primary)
    return {.leader = true, .expiry = Semantics::Expiry::primary, .words = {.observer = "monitor"}};
  return {.servers = structure != Structure::serverless};
}

struct Protocol {
  std::string_view name;
  std::string_view title;  // "ZooKeeper"
  Structure structure = Structure::serverless;
  int default_servers = 0;
  // Each key starts with the protocol's name and a dot.
  std::span<const Setting* const> settings;
  // Throws InputError on settings that the real system refuses.
  std::shared_ptr<const Service> (*configure)(const Table& settings, const Cluster& cluster) = nullptr;
};

}  // namespace locksim::protocols
