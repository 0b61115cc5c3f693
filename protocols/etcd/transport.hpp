#pragma once

#include <vector>

#include "protocols/etcd/config.hpp"
#include "protocols/etcd/messages.hpp"
#include "protocols/raft/raft.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// Carries Raft's messages, as rafthttp does. Each member dials a stream from every peer and reads from it; a
// stream that stays silent is dropped and dialled again. Snapshots, and messages for a peer that has no
// stream, are posted through a pipeline instead. What cannot be delivered is lost, and Raft is told.
class Transport {
 public:
  explicit Transport(const Config& config)
      : dial_timeout_(config.peer_dial_timeout()), peers_(config.servers) {}

  void start(sim::Context& context);
  void send(sim::Context& context, NodeId to, sim::Payload&& message) {
    const sim::ConnectionId stream = peers_[sim::index(to)].writer;
    context.send(stream != sim::ConnectionId::none ? stream : post(context, to), std::move(message));
  }
  void send_snapshot(sim::Context& context, NodeId to, const raft::MsgSnap& message) {
    context.send(post(context, to), message);
  }
  std::size_t active_peers() const;
  // None if no peer is connected.
  NodeId longest_connected() const;

  // Says whether the message was Raft's or the transport's own.
  bool on_message(sim::Context& context, raft::Raft& raft, sim::ConnectionId connection, NodeId from,
                  sim::View message);
  bool on_timer(sim::Context& context, raft::Raft& raft, sim::View tag);
  void on_connected(sim::Context& context, sim::ConnectionId connection);
  void on_stream_accepted(sim::Context& context, sim::ConnectionId connection, NodeId from);
  void on_closed(sim::Context& context, raft::Raft& raft, sim::ConnectionId connection);

 private:
  static constexpr MonotonicTime never = MonotonicTime::max();
  struct Peer {
    sim::ConnectionId writer{}, reader{}, pipeline{};
    bool active = false;
    MonotonicTime dialled, active_since;
    MonotonicTime reader_due = never;  // When to give up on the reader or, without one, to dial.
    MonotonicTime pipeline_due = never;
    int unanswered_posts = 0;
  };

  sim::ConnectionId post(sim::Context& context, NodeId to);
  void dial(sim::Context& context, NodeId id);
  void drop_reader(sim::Context& context, Peer& peer);
  void drop_pipeline(sim::Context& context, raft::Raft& raft, NodeId id);
  void wake_by(sim::Context& context, MonotonicTime due);

  Duration dial_timeout_;
  std::vector<Peer> peers_;
  // One timer serves all deadlines, so that traffic need only move a deadline.
  sim::TimerId timer_{};
  MonotonicTime timer_due_ = never;
};

}  // namespace locksim::etcd
