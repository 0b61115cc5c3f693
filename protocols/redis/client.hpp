#pragma once

// The lock on one Redis primary: Redlock's steps with a single server, whose address comes from a Sentinel.
// As go-redis does, the client listens to one Sentinel for a change of primary, and asks again whenever a
// command fails, before it sends that command again.

#include "protocols/redis/deployment.hpp"
#include "protocols/redlock/client.hpp"

namespace locksim::redis {

class Client : public sim::Copyable<Client, redlock::Client> {
 public:
  Client(const Deployment& deployment, const redlock::Recipe& recipe, Duration ttl)
      : Copyable(recipe, ttl), deployment_(deployment) {}

  void acquire(sim::Context& context, const protocols::Request& request) override;
  void abandon(sim::Context& context, LockId lock, bool clean_up) override;

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_connected(sim::Context& context, sim::ConnectionId connection) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(sim::Fields& out) const override;

 private:
  void on_server_failed(sim::Context& context) override;
  void look_up(sim::Context& context);
  void wait_for_sentinel(sim::Context& context, Duration patience);
  void use(sim::Context& context, NodeId server);

  Deployment deployment_;
  std::optional<NodeId> primary_;
  std::optional<protocols::Request> deferred_;  // Until the first address comes.

  std::size_t sentinel_ = 0;
  std::size_t sentinels_tried_ = 0;
  sim::ConnectionId connection_ = sim::ConnectionId::none;
  sim::TimerId look_up_timer_ = sim::TimerId::none;
};

}  // namespace locksim::redis
