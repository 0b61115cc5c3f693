#pragma once

#include <set>
#include <vector>

#include "protocols/redis/messages.hpp"
#include "protocols/redlock/server.hpp"

namespace locksim::redis {

// A Redis server that replicates. A primary answers its client first, and waits for no replica. It takes
// writes until a Sentinel tells it otherwise, however long it has been cut off.
class Server : public sim::Copyable<Server, redlock::Server> {
 public:
  Server(redlock::PersistenceMode persistence, std::optional<NodeId> replica_of)
      : Copyable(persistence, 0s), config_{replica_of} {}

  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(sim::Fields& out) const override;

 private:
  bool is_replica() const override { return config_.primary.has_value(); }
  void propagate(sim::Context& context, std::span<const redlock::Change> changes) override;
  void on_serving(sim::Context& context) override;

  void handle(sim::Context& context, sim::ConnectionId connection, const Psync& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Resync& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Replicated& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Ping& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Hello& message) const;
  void handle(sim::Context& context, sim::ConnectionId connection, const Info& message) const;
  void handle(sim::Context& context, sim::ConnectionId connection, const ReplicaOf& message);

  void take_up_role(sim::Context& context);
  void replication_cron(sim::Context& context);
  void lose_link(sim::Context& context);
  void drop_replicas(sim::Context& context);

  ReplicaOf config_;
  std::int64_t offset_ = 0;
  std::vector<sim::ConnectionId> replicas_;
  // To the Sentinels' channel. A Sentinel subscribes as it connects, and its first ping stands for that.
  std::set<sim::ConnectionId> subscribers_;

  sim::ConnectionId link_ = sim::ConnectionId::none;  // To its primary.
  bool link_up_ = false;
  std::optional<MonotonicTime> link_down_since_;
  MonotonicTime last_heard_;

  sim::TimerId cron_ = sim::TimerId::none;
  std::int64_t cron_loops_ = 0;
};

}  // namespace locksim::redis
