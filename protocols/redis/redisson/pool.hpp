#pragma once

#include <optional>
#include <vector>

#include "protocols/redis/messages.hpp"

namespace locksim::redis::redisson {

// The connections to the primary: a pool for commands, and one for subscriptions.
//
// A command's timeout leaves its connection open, so every try of a command may still run. Tries that took
// different connections may also overtake each other. A connection that closes is dialled again after a
// delay, and one that leaves a ping unanswered is closed.
class Pool {
 public:
  using Ticket = std::uint32_t;  // Comes back with the reply.

  explicit Pool(bool reuses_latest) : reuses_latest_(reuses_latest) {}

  // It closes the connections to any other server.
  void use(sim::Context& context, NodeId server);
  std::optional<NodeId> server() const { return server_; }
  bool connected() const;

  // False if no connection is open. It then dials one.
  bool write(sim::Context& context, sim::Payload command, Ticket ticket);
  // The command has timed out, so its connection is free for another. A reply does the same.
  void give_back(Ticket ticket);
  // The subscription is restored on each new connection, but what was published meanwhile is lost.
  void subscribe(sim::Context& context, LockId lock);
  void unsubscribe(sim::Context& context);
  // Whether the server has confirmed the present subscription.
  bool confirms(const Subscribed& reply) const { return channel_ && channel_->serial == reply.serial; }

  // For a reply, the ticket of its command.
  std::optional<Ticket> on_message(sim::ConnectionId connection, sim::View message);
  void on_timer(sim::Context& context, sim::View tag);
  void on_connected(sim::Context& context, sim::ConnectionId connection);
  // Says whether it was a dial for commands that failed. Commands that were written wait for their timeouts.
  bool on_closed(sim::Context& context, sim::ConnectionId connection);

 private:
  struct Member {
    sim::ConnectionId connection = sim::ConnectionId::none;
    bool open = false, pinged = false;
    std::vector<Ticket> unanswered;
    std::optional<Ticket> lent_for;
  };

  Member* find(sim::ConnectionId connection);
  void dial(sim::Context& context, Member& member) const;
  void drop(sim::Context& context, Member& member);

  bool reuses_latest_;
  std::optional<NodeId> server_;
  std::vector<Member> members_;  // The first is for subscriptions. The others are lent from the front.
  std::optional<Subscribe> channel_;
  std::uint32_t subscriptions_ = 0;
  std::int64_t reconnections_ = 0;  // Since all were last open.
  sim::TimerId reconnect_timer_ = sim::TimerId::none;
};

}  // namespace locksim::redis::redisson
