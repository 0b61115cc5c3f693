#include "protocols/zab/election_links.hpp"

namespace locksim::zab {
namespace {

struct ConnectTimeout {
  static constexpr std::string_view kind = "cnxTimeout";
  NodeId peer{};
  void describe(Fields& out) const { out.add("peer", peer); }
};

struct HoldOver {
  static constexpr std::string_view kind = "SendWorker";
};

}  // namespace

void ElectionLinks::send(Host& host, NodeId peer, const Notification& notification) {
  Link& link = links_[sim::index(peer)];
  link.latest = notification;
  link.held = hold_timer_ != sim::TimerId::none;
  if (link.held) return;
  if (link.open) {
    host.send(link.connection, notification);
  } else {
    connect(host, peer);
  }
}

void ElectionLinks::hold(Host& host, Duration delay) {
  if (delay == 0s) return;
  host.cancel(hold_timer_);
  hold_timer_ = host.set_timer(delay, HoldOver{});
}

void ElectionLinks::on_accepted(Host& host, ConnectionId connection, NodeId from) {
  Link& link = links_[sim::index(from)];
  if (from > self_) {
    drop(host, link);
    link.connection = connection;
    open(host, link);
    return;
  }
  // The peer would not ask if it still had the old connection.
  host.close(connection);
  if (link.open) drop(host, link);
  connect(host, from);
}

bool ElectionLinks::on_connected(Host& host, ConnectionId connection) {
  const auto peer = peer_of(connection);
  if (!peer) return false;
  Link& link = links_[sim::index(*peer)];
  if (*peer > self_) {
    drop(host, link);
  } else {
    open(host, link);
  }
  return true;
}

bool ElectionLinks::on_closed(Host& host, ConnectionId connection) {
  const auto peer = peer_of(connection);
  if (peer) drop(host, links_[sim::index(*peer)]);
  return peer.has_value();
}

bool ElectionLinks::on_timer(Host& host, sim::View tag) {
  if (tag.is<HoldOver>()) {
    hold_timer_ = sim::TimerId::none;
    for (std::size_t peer = 0; peer < links_.size(); ++peer) {
      if (links_[peer].held) send(host, sim::node_id(peer), links_[peer].latest.value());
    }
    return true;
  }
  const auto* timeout = tag.get_if<ConnectTimeout>();
  if (timeout != nullptr) drop(host, links_[sim::index(timeout->peer)]);
  return timeout != nullptr;
}

std::optional<NodeId> ElectionLinks::peer_of(ConnectionId connection) const {
  for (std::size_t peer = 0; peer < links_.size(); ++peer) {
    if (links_[peer].connection == connection) return sim::node_id(peer);
  }
  return std::nullopt;
}

void ElectionLinks::connect(Host& host, NodeId peer) {
  Link& link = links_[sim::index(peer)];
  if (link.connection != ConnectionId::none) return;
  link.connection = host.connect(peer, election_port);
  link.connect_timer = host.set_timer(cnx_timeout, ConnectTimeout{peer});
}

void ElectionLinks::open(Host& host, Link& link) {
  host.cancel(link.connect_timer);
  link.open = true;
  if (link.latest) host.send(link.connection, *link.latest);
}

void ElectionLinks::drop(Host& host, Link& link) {
  host.cancel(link.connect_timer);
  host.close(link.connection);
  link.open = false;
}

}  // namespace locksim::zab
