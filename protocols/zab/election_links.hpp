#pragma once

#include <optional>
#include <vector>

#include "protocols/zab/host.hpp"
#include "protocols/zab/messages.hpp"

namespace locksim::zab {

// QuorumCnxManager: one connection for each pair of peers, opened by the one with the larger id. The smaller
// connects only to ask for that. A new connection carries the latest notification again.
class ElectionLinks {
 public:
  explicit ElectionLinks(const Config& config) : self_(config.self), links_(config.peers()) {}

  void send(Host& host, NodeId peer, const Notification& notification);
  // Sends nothing for that long, and then only the latest for each peer: a send queue holds one message.
  void hold(Host& host, Duration delay);

  void on_accepted(Host& host, ConnectionId connection, NodeId from);
  // These three say whether the event was theirs.
  bool on_connected(Host& host, ConnectionId connection);
  bool on_closed(Host& host, ConnectionId connection);
  bool on_timer(Host& host, sim::View tag);

 private:
  struct Link {
    ConnectionId connection = ConnectionId::none;
    bool open = false;
    bool held = false;  // `latest` waits for the hold to end.
    sim::TimerId connect_timer = sim::TimerId::none;
    std::optional<Notification> latest;
  };

  std::optional<NodeId> peer_of(ConnectionId connection) const;
  void connect(Host& host, NodeId peer);
  static void open(Host& host, Link& link);
  static void drop(Host& host, Link& link);

  NodeId self_;
  std::vector<Link> links_;
  sim::TimerId hold_timer_ = sim::TimerId::none;
};

}  // namespace locksim::zab
