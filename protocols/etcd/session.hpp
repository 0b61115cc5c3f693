#pragma once

#include "protocols/etcd/channel.hpp"

namespace locksim::etcd {

// concurrency.Session, and the client's lessor that keeps it alive. One object serves a client's sessions one
// after another, since they share the keep-alive stream and its two loops:
//
//   every 500 ms  send a keep-alive if a third of the TTL has passed since the last answer
//   every 1 s     close Done if a whole TTL has passed since the last answer
//
// The TTL counts from the answer's arrival, so the client's deadline is later than the server's.
class Session {
 public:
  enum class Event : std::uint8_t { none, attached, done };

  explicit Session(std::optional<NodeId> via) : via_(via.value_or(NodeId::none)) {}

  // 0 if there is no session, or its Done has closed.
  LeaseId lease() const { return lease_; }
  MonotonicTime deadline() const { return deadline_; }

  Event begin(sim::Context& context, Channel& channel, LeaseId lease);
  // Renewals stop for good, even if the lease lives.
  void orphan() { lease_ = 0; }

  Event on_message(sim::Context& context, Channel& channel, sim::View message);
  Event on_timer(sim::Context& context, Channel& channel, sim::View tag);
  void on_connection_lost(sim::Context& context, Channel& channel, NodeId server);

  void describe(Fields& out) const;

 private:
  Event open_stream(sim::Context& context, Channel& channel);
  void break_stream(sim::Context& context, Channel& channel);
  void send_if_due(sim::Context& context, Channel& channel);
  void move_deadline(sim::Context& context, Duration ttl);

  LeaseId lease_ = 0;
  MonotonicTime deadline_;
  MonotonicTime next_keep_alive_;

  bool loops_running_ = false;
  NodeId via_;
  NodeId server_ = NodeId::none;  // That carries the stream.
  std::uint64_t stream_ = 0;
  bool awaits_connection_ = false;
  sim::TimerId stream_timer_{};  // The send loop; without a stream, the wait before the next.
};

}  // namespace locksim::etcd
