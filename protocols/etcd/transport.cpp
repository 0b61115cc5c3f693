#include "protocols/etcd/transport.hpp"

#include <algorithm>

namespace locksim::etcd {
namespace {

struct LinkHeartbeatDue {
  static constexpr std::string_view kind = "LinkHeartbeatDue";
};
struct PeerDeadline {
  static constexpr std::string_view kind = "PeerDeadline";
};

}  // namespace

void Transport::start(sim::Context& context) {
  if (peers_.size() == 1) return;
  context.listen(stream_port);
  context.listen(pipeline_port);
  context.set_ticker(link_heartbeat_period, link_heartbeat_period, LinkHeartbeatDue{});
  for (std::size_t peer = 0; peer < peers_.size(); ++peer) {
    if (sim::node_id(peer) != context.self()) dial(context, sim::node_id(peer));
  }
}

std::size_t Transport::active_peers() const {
  return static_cast<std::size_t>(
      std::count_if(peers_.begin(), peers_.end(), [](const Peer& peer) { return peer.active; }));
}

NodeId Transport::longest_connected() const {
  const auto best = std::ranges::min_element(
      peers_, {}, [](const Peer& peer) { return peer.active ? peer.active_since : never; });
  return best->active ? sim::node_id(static_cast<std::size_t>(best - peers_.begin())) : NodeId::none;
}

bool Transport::on_message(sim::Context& context, raft::Raft& raft, sim::ConnectionId connection, NodeId from,
                           sim::View message) {
  Peer& peer = peers_[sim::index(from)];
  if (connection == peer.reader) {
    peer.reader_due = context.monotonic() + conn_read_timeout;
    raft.step(from, message);
  } else if (const auto* ack = message.get_if<PipelineAck>()) {
    peer.pipeline_due = --peer.unanswered_posts == 0 ? never : context.monotonic() + conn_read_timeout;
    if (ack->snapshot) raft.report_snapshot(from, true);
  } else if (raft.step(from, message)) {
    context.send(connection, PipelineAck{message.is<raft::MsgSnap>()});
  } else {
    return false;
  }
  return true;
}

bool Transport::on_timer(sim::Context& context, raft::Raft& raft, sim::View tag) {
  if (tag.is<LinkHeartbeatDue>()) {
    for (const Peer& peer : peers_) context.send(peer.writer, LinkHeartbeat{});
    return true;
  }
  if (!tag.is<PeerDeadline>()) return false;
  const MonotonicTime now = context.monotonic();
  MonotonicTime next = never;
  for (std::size_t index = 0; index < peers_.size(); ++index) {
    Peer& peer = peers_[index];
    if (peer.reader_due <= now) {
      context.close(peer.reader);
      dial(context, sim::node_id(index));
    }
    if (peer.pipeline_due <= now) drop_pipeline(context, raft, sim::node_id(index));
    next = std::min({next, peer.reader_due, peer.pipeline_due});
  }
  timer_due_ = never;
  wake_by(context, next);
  return true;
}

void Transport::on_connected(sim::Context& context, sim::ConnectionId connection) {
  for (Peer& peer : peers_) {
    if (connection == peer.reader) {
      peer.active = true;
      peer.active_since = context.monotonic();
      peer.reader_due = context.monotonic() + conn_read_timeout;
      wake_by(context, peer.reader_due);
    } else if (connection == peer.pipeline) {
      peer.pipeline_due = context.monotonic() + conn_read_timeout;
    }
  }
}

void Transport::on_stream_accepted(sim::Context& context, sim::ConnectionId connection, NodeId from) {
  // After a pause, streams that the peer has long given up are accepted together with the live one.
  sim::ConnectionId& writer = peers_[sim::index(from)].writer;
  if (connection > writer) std::swap(connection, writer);
  context.close(connection);
}

void Transport::on_closed(sim::Context& context, raft::Raft& raft, sim::ConnectionId connection) {
  for (std::size_t index = 0; index < peers_.size(); ++index) {
    Peer& peer = peers_[index];
    if (connection == peer.reader) {
      drop_reader(context, peer);
    } else if (connection == peer.writer) {
      peer.writer = sim::ConnectionId::none;
      raft.report_unreachable(sim::node_id(index));
    } else if (connection == peer.pipeline) {
      drop_pipeline(context, raft, sim::node_id(index));
    }
  }
}

sim::ConnectionId Transport::post(sim::Context& context, NodeId to) {
  Peer& peer = peers_[sim::index(to)];
  const bool fresh = peer.pipeline == sim::ConnectionId::none;
  if (fresh) peer.pipeline = context.connect(to, pipeline_port);
  if (peer.unanswered_posts++ == 0) {
    peer.pipeline_due = context.monotonic() + (fresh ? dial_timeout_ : conn_read_timeout);
    wake_by(context, peer.pipeline_due);
  }
  return peer.pipeline;
}

void Transport::dial(sim::Context& context, NodeId id) {
  Peer& peer = peers_[sim::index(id)];
  peer.active = false;
  peer.reader = context.connect(id, stream_port);
  peer.dialled = context.monotonic();
  peer.reader_due = peer.dialled + dial_timeout_;
  wake_by(context, peer.reader_due);
}

void Transport::drop_reader(sim::Context& context, Peer& peer) {
  peer.reader = sim::ConnectionId::none;
  peer.active = false;
  peer.reader_due = std::max(context.monotonic(), peer.dialled + dial_retry_period);
  wake_by(context, peer.reader_due);
}

void Transport::drop_pipeline(sim::Context& context, raft::Raft& raft, NodeId id) {
  Peer& peer = peers_[sim::index(id)];
  context.close(peer.pipeline);
  peer.pipeline_due = never;
  if (std::exchange(peer.unanswered_posts, 0) == 0) return;
  raft.report_unreachable(id);
  raft.report_snapshot(id, false);
}

void Transport::wake_by(sim::Context& context, MonotonicTime due) {
  if (due >= timer_due_) return;
  context.cancel(timer_);
  timer_due_ = due;
  timer_ = context.set_timer(std::max<Duration>(due - context.monotonic(), 0s), PeerDeadline{});
}

}  // namespace locksim::etcd
