#pragma once

#include <variant>

#include "protocols/zab/election.hpp"
#include "protocols/zab/leader.hpp"
#include "protocols/zab/learner.hpp"

namespace locksim::zab {

// QuorumPeer: one server's part in Zab. It looks for a leader, leads or learns, and looks again.
// It is a value with no I/O of its own, so a test can step it by hand.
class Peer {
 public:
  explicit Peer(const Config& config) : config_(config), election_(config) {}

  void on_start(Host& host);
  void on_message(Host& host, ConnectionId connection, NodeId from, sim::View message);
  void on_timer(Host& host, sim::View tag);
  void on_connected(Host& host, ConnectionId connection);
  void on_accepted(Host& host, ConnectionId connection, NodeId from, sim::Port port);
  void on_closed(Host& host, ConnectionId connection);
  void on_synced(Host& host, sim::View tag);

  // Only while it serves as the leader.
  Zxid propose(Host& host, Txn txn, std::uint64_t digest);
  // Only while it serves as a learner.
  void send_to_leader(Host& host, sim::Payload message) const;

  PeerState state() const { return election_.state(); }
  bool serving() const { return serving_; }
  const Log& log() const { return log_; }
  void describe(Fields& out) const;

 private:
  struct Looking {};
  // It has won, but its port is not open yet. A follower that is refused tries again 100 ms later.
  struct Elected {};
  // Between roles. ZooKeeper flushes its log first, so a stalled disk keeps a server out of the election.
  // Until it looks, it answers a vote with its old leader and forgets it, which is how elections split.
  struct Leaving {
    const char* why = "";
    bool resting = false;
    bool served = false;
  };

  void look(Host& host, const char* why);
  void change_role(Host& host);
  void lead(Host& host);
  void leave(Host& host, const char* why, bool turned_away);

  Config config_;
  Log log_;
  Election election_;
  std::variant<Looking, Leader, Learner, Leaving, Elected> role_;
  bool serving_ = false;
  const char* last_reason_ = nullptr;  // For looking, since it last served.
};

}  // namespace locksim::zab
