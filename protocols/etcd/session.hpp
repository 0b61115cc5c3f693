#pragma once

#include <algorithm>
#include <deque>

#include "protocols/etcd/channel.hpp"
#include "protocols/give_up_timer.hpp"
#include "protocols/policy.hpp"

namespace locksim::etcd {

// concurrency.Session, and the client's lessor that keeps it alive. One object serves a client's sessions one
// after another, since they share the keep-alive stream and its two loops:
//
//   every 500 ms  send a keep-alive if a third of the TTL has passed since the last answer
//   every 1 s     close Done if a whole TTL has passed since the last answer
//
// The TTL counts from the answer's arrival, so the client's deadline is later than the server's.
// With Policy::renew_every the first loop has that period, and sends on each pass. Without Policy::renew
// there is only the lease: no stream, no loops, and no Done.
class Session {
 public:
  enum class Event : std::uint8_t { none, attached, done };

  Session(std::optional<NodeId> via, const protocols::Policy& policy)
      : policy_(policy), give_up_(policy.give_up_after), via_(via.value_or(NodeId::none)) {}

  // 0 if there is no session, or its Done has closed.
  LeaseId lease() const { return lease_; }
  MonotonicTime deadline() const { return std::min(deadline_, give_up_.deadline().value_or(deadline_)); }
  bool gave_up(const sim::Context& context) const { return give_up_.passed(context); }
  // Whether the answer to a keep-alive is overdue.
  bool unanswered(const sim::Context& context) const {
    return renewing_ && next_keep_alive_ <= context.monotonic();
  }

  // The lease was asked for at `asked`, and granted for `ttl`.
  Event begin(sim::Context& context, Channel& channel, LeaseId lease, MonotonicTime asked, Duration ttl);
  // Renewals stop for good, even if the lease lives.
  void orphan(sim::Context& context);

  Event on_message(sim::Context& context, Channel& channel, sim::View message);
  Event on_timer(sim::Context& context, Channel& channel, sim::View tag);
  void on_connection_lost(sim::Context& context, Channel& channel, NodeId server);

  void describe(Fields& out) const;

 private:
  struct Sent {
    LeaseId lease = 0;
    MonotonicTime at;
  };

  Event open_stream(sim::Context& context, Channel& channel);
  void break_stream(sim::Context& context, Channel& channel);
  void send_if_due(sim::Context& context, Channel& channel);
  void move_deadline(sim::Context& context, Duration ttl);

  protocols::Policy policy_;
  protocols::GiveUpTimer give_up_;
  LeaseId lease_ = 0;
  bool renewing_ = false;
  MonotonicTime deadline_;
  MonotonicTime next_keep_alive_;

  bool loops_running_ = false;
  NodeId via_;
  NodeId server_ = NodeId::none;  // That carries the stream.
  std::uint64_t stream_ = 0;
  std::deque<Sent> sent_;  // The stream answers in order.
  bool awaits_connection_ = false;
  sim::TimerId stream_timer_{};  // The send loop; without a stream, the wait before the next.
};

}  // namespace locksim::etcd
