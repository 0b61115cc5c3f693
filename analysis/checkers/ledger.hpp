#pragma once

#include <optional>
#include <vector>

#include "scenarios/run/facts.hpp"
#include "sim/record.hpp"

namespace locksim::checkers {

// Who waits, who holds and who runs, as the records tell it.
class Ledger {
 public:
  struct Wait {
    LockId lock{};
    Mode mode = Mode::write;
    TrueTime since;  // From the round's arrival, if it had queued.
    sim::EventId event = sim::EventId::none;
    NodeId watched = NodeId::none;
    sim::EventId watched_since = sim::EventId::none;
    bool asleep = false;  // It has no claim, and asks again only when it hears of a release.
  };
  struct Hold {
    LockId lock{};
    Mode mode = Mode::write;
    bool cached = false;
    protocols::Grant grant;
    TrueTime since;
    std::uint64_t number = 0;  // Counts the run's grants from 0.
  };
  struct Lease {
    LeaseId id = 0;
    // A full TTL after the service last granted or renewed it. Where no server keeps a timer, it has no end
    // until a rival's timer runs out or its connection closes.
    TrueTime lasts_until;
    std::uint32_t life = 0;
    // Where several nodes keep a timer each: independent servers, or rivals. Latest first.
    std::vector<std::pair<TrueTime, NodeId>> by_server;
    int failed_attempts = 0;  // Of its client, since it was last granted or renewed.
  };
  struct Node {
    bool up = false, paused = false, blocked = false;
    bool serving = false;  // A server, since its latest start.
    int hangs = 0;
    std::uint32_t life = 0;  // How many times it has stopped.
    NodeId attached = NodeId::none;
    std::optional<std::int64_t> rounds_left;
    std::optional<Wait> wait;
    std::optional<Wait> release;  // The one that ends its round has not returned.
    std::vector<Hold> holds;
    std::vector<Lease> leases;  // The latest few, and those that it holds a lock under.
    std::vector<NodeId>
        refused_by;  // The servers that have turned it away since it was last attached. Sorted.

    bool running() const { return up && !paused && hangs == 0; }
    bool working() const { return running() && !blocked && !wait; }
    // What keeps it from its next critical section: an acquire, or a release that comes before one.
    const Wait* held_up_by() const;
    const Hold* hold(LockId lock, Mode mode) const;
    const Lease* lease(LeaseId id) const;
  };
  struct Party {
    NodeId client = NodeId::none;
    Mode mode = Mode::write;
    bool operator==(const Party&) const = default;
  };
  struct Lock {
    std::vector<Party> waiters, holders;  // Earliest first.
    std::size_t writers = 0;              // Among the holders.
    TrueTime queue_moved;                 // When a server last removed a claim on it.
  };

  // What one record did to one client.
  struct Change {
    NodeId client = NodeId::none;
    bool began_wait = false, began_hold = false, gave_up = false;
    std::optional<Wait> ended_wait;
    std::vector<Hold> ended_holds;
  };

  explicit Ledger(const Plan& plan);

  // Null if no wait, hold or state of running has changed. Valid until the next call.
  const Change* on_record(const sim::Record& record);
  const Change& on_hang(NodeId client, bool begins);
  void on_serving(NodeId server) { nodes_[sim::index(server)].serving = true; }
  void on_claim_removed(TrueTime at, LockId lock) { locks_[sim::index(lock)].queue_moved = at; }
  void on_claim_removed(TrueTime at, const facts::ClaimRemoved& claim);
  void on_refusal(NodeId server, NodeId client);
  void on_claim_added(const facts::ClaimAdded& claim);
  void on_renewal(TrueTime at, NodeId keeper, const facts::LeaseRenewed& renewal);
  void on_expiry(NodeId keeper, const facts::LeaseExpired& expiry);

  const Node& node(NodeId id) const { return nodes_[sim::index(id)]; }
  const Lock& lock(LockId id) const { return locks_[sim::index(id)]; }
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  Node& begin_change(NodeId id);
  bool on_fact(Node& node, const sim::Record& record);
  void end_wait(Node& node);
  void end_hold(Node& node, LockId lock, Mode mode);
  // The client's lease, which becomes its latest.
  Lease& touch(NodeId client, LeaseId id);

  std::vector<Node> nodes_;
  std::vector<Lock> locks_;
  Change change_;
  std::uint64_t grants_ = 0;
  std::size_t independent_quorum_ = 0;
  protocols::Semantics::Expiry expiry_;
};

}  // namespace locksim::checkers
