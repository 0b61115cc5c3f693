#pragma once

#include <deque>

#include "protocols/zab/peer.hpp"
#include "protocols/zab/simulated_host.hpp"
#include "protocols/zookeeper/data_tree.hpp"
#include "protocols/zookeeper/session_tracker.hpp"

namespace locksim::zookeeper {

// What only the leader does: turn writes into transactions, expire sessions and sweep containers.
// A `link` is the learner's that a request came by, or none for the leader's own clients.
class Primary {
 public:
  // Deadlines are not replicated, so every session gets its whole timeout anew.
  Primary(sim::Context& context, const Config& config, DataTree tree);
  void stop(sim::Context& context);

  void write(zab::SimulatedHost& host, zab::Peer& peer, ConnectionId link, Request request);
  // An operator's deletes, whose own session is left out.
  void delete_nodes(zab::Host& host, zab::Peer& peer, NodeId owner);
  // It is answered once all that has been proposed so far is committed. No quorum is asked.
  void sync(sim::Context& context, const zab::Peer& peer, ConnectionId link, const Request& request);
  void on_committed(sim::Context& context, Zxid zxid);
  void touch(sim::Context& context, SessionId session) { tracker_.touch(context, session); }
  // Says whether the session lives, and moves it to the link.
  bool revalidate(sim::Context& context, ConnectionId link, SessionId session);
  // Says whether the timer was one of its own.
  bool on_timer(zab::SimulatedHost& host, zab::Peer& peer, sim::View tag);

  void describe(Fields& out) const { tracker_.describe(out); }

 private:
  struct PendingSync {
    Zxid after = 0;
    ConnectionId link = ConnectionId::none;
    Synced answer;
  };

  Error check_session(ConnectionId link, SessionId id);
  void propose(zab::Host& host, zab::Peer& peer, const Request& txn);
  void await_tick(sim::Context& context);

  DataTree proposed_;  // As it will be once all proposals commit.
  DataTree::Changes changes_;
  SessionTracker tracker_;
  std::deque<PendingSync> syncs_;
  sim::TimerId expiry_timer_ = sim::TimerId::none;
  sim::TimerId sweep_timer_ = sim::TimerId::none;
};

}  // namespace locksim::zookeeper
