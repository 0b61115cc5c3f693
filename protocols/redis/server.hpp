#pragma once

#include <map>
#include <set>
#include <vector>

#include "protocols/redis/deployment.hpp"
#include "protocols/redis/messages.hpp"
#include "protocols/redlock/server.hpp"

namespace locksim::redis {

// A Redis server that replicates. A primary answers its client first, and waits for no replica unless the
// client sends WAIT. Without min-replicas-to-write it takes writes until a Sentinel tells it otherwise,
// however long it has been cut off.
class Server : public sim::Copyable<Server, redlock::Server> {
 public:
  Server(redlock::PersistenceMode persistence, std::optional<NodeId> replica_of,
         MinReplicas min_replicas = {})
      : Copyable(persistence, 0s), config_{replica_of}, min_replicas_(min_replicas) {}

  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(sim::Fields& out) const override;

 private:
  struct Replica {
    sim::ConnectionId connection;
    std::int64_t ack_offset = 0;
    WallTime ack_time;
    // The real offset also counts hellos, pings and GETACK. This says that one of those is not acknowledged.
    bool behind = false;
  };
  // A reply that waits for replicas, or behind one that does.
  struct Blocked {
    Answer answer;
    std::optional<std::int64_t> offset;  // Known once the turn's writes have gone out.
    MonotonicTime until;
    sim::TimerId timer = sim::TimerId::none;
  };

  bool is_replica() const override { return config_.primary.has_value(); }
  void propagate(sim::Context& context, std::span<const redlock::Change> changes) override;
  void on_serving(sim::Context& context) override;
  Answer execute(sim::Context& context, sim::ConnectionId connection, sim::View command) override;

  void handle(sim::Context& context, sim::ConnectionId connection, const Psync& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Resync& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Replicated& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Ping& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Hello& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Info& message) const;
  void handle(sim::Context& context, sim::ConnectionId connection, const ReplicaOf& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const ClientPing& message) const;
  void handle(sim::Context& context, sim::ConnectionId connection, const Subscribe& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const Unsubscribe& message);

  void take_up_role(sim::Context& context);
  void replication_cron(sim::Context& context);
  void lose_link(sim::Context& context);
  void leave_replicas_behind();
  void drop_replicas(sim::Context& context);

  // acknowledgements.cpp: WAIT and min-replicas-to-write.
  void handle(sim::Context& context, sim::ConnectionId connection, const ReplicaAck& message);
  void handle(sim::Context& context, sim::ConnectionId connection, const GetAck& message);
  void send(sim::Context& context, const Answer& answer) override;
  void after_output(sim::Context& context) override;
  bool unblock_on(sim::Context& context, sim::View timer);
  void unblock(sim::Context& context, MonotonicTime now);
  void disconnect_blocked(sim::Context& context);
  void refresh_good_replicas(sim::Context& context);
  int replicas_heard_within(const sim::Context& context, Duration lag, std::int64_t offset = 0) const;

  // shutdown.cpp
  bool delay_shutdown_on(sim::Context& context, sim::View timer);
  bool ready_to_shut_down() const;

  ReplicaOf config_;
  MinReplicas min_replicas_;
  std::int64_t offset_ = 0;
  std::vector<Replica> replicas_;
  std::vector<Blocked> blocked_;
  bool owes_ack_ = false;
  bool writes_paused_ = false;  // Until it exits, so a client's command is never answered.
  std::map<sim::ConnectionId, LockId> channels_;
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
