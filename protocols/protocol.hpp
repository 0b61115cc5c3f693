#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "protocols/lock_client.hpp"
#include "values/settings.hpp"

namespace locksim::protocols {

// Servers are the first nodes of a world: s1 is node 0.
struct Cluster {
  int servers = 0;
  int quorum = 0;
  Duration longest_ttl{};  // That any client asks for.
};

struct ClientOptions {
  Duration ttl{};             // As asked for.
  std::optional<NodeId> via;  // The server to try first.
};

// What a service offers as configured. A scenario that needs more is refused.
struct Features {
  bool tokens = false;
  bool renewal = false;
  bool read_locks = false;
  bool stored_count = false;
  bool spreads_calls = false;  // A client uses all servers, not just the one that it is attached to.
};

// The boot lasts long enough to give every periodic timer a uniform phase at time zero.
struct Periods {
  Duration renewal{};  // Of an idle client's session.
  Duration server{};   // The longest among the servers' own timers that bear on a lock.
};

// A protocol with its settings read. Immutable, and shared by all runs and threads.
class Service {
 public:
  virtual ~Service() = default;

  // Servers that do not vote. They follow the others in number and name.
  virtual int observers() const { return 0; }
  virtual std::unique_ptr<sim::Process> make_server(NodeId id) const = 0;
  virtual std::unique_ptr<LockClient> make_client(const ClientOptions& options) const = 0;

  virtual Features features() const = 0;
  virtual Periods periods(Duration ttl) const = 0;
  // What the servers grant to a client that asks for `ttl`.
  virtual Duration effective_ttl(Duration ttl) const { return ttl; }
  // The rule behind a difference, as a clause: "a session lasts 2 to 20 ticks".
  virtual std::string ttl_rule() const { return {}; }
  // Sentences for the result, on settings that a reader might take for more than they are.
  virtual std::vector<std::string> notes() const { return {}; }
};

enum class Structure : std::uint8_t {
  serverless,
  independent,  // No leader: a quorum of servers decides who holds a lock.
  primary,      // One leader decides, and replicates without consensus.
  consensus,
};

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
