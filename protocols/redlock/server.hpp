#pragma once

#include <vector>

#include "protocols/operations.hpp"
#include "protocols/redlock/keyspace.hpp"
#include "protocols/redlock/persistence.hpp"

namespace locksim::redlock {

// One Redis server: a single thread that runs commands, writes the AOF, and only then replies.
class Server : public sim::Copyable<Server> {
 public:
  // An operator who follows the delayed-restart rule keeps it stopped for `start_delay` first.
  Server(PersistenceMode persistence, Duration start_delay)
      : persistence_(persistence), start_delay_(start_delay) {}

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_synced(sim::Context& context, sim::View tag) override;
  void on_signal(sim::Context& context, sim::View signal) override {
    protocols::defer_order(context, signal);
  }
  void describe(sim::Fields& out) const override;

 protected:
  struct Answer {
    sim::ConnectionId connection;
    Reply reply;
    bool to_extend = false;
    Wait wait;
  };

  // For a server that replicates. A replica takes no writes, and leaves expiry to its primary.
  virtual bool is_replica() const { return false; }
  virtual void propagate(sim::Context& /*context*/, std::span<const Change> /*changes*/) {}
  virtual void on_serving(sim::Context& context) { context.emit(facts::Serving{}); }
  virtual Answer execute(sim::Context& context, sim::ConnectionId connection, sim::View command);
  virtual void send(sim::Context& context, const Answer& answer);
  // The replies and writes of a turn have gone out.
  virtual void after_output(sim::Context& /*context*/) {}

  // Executes a client's command now, or when the fsync that blocks the thread is over.
  void take(sim::Context& context, sim::ConnectionId connection, sim::View command);

  // It is saving its data before it exits, and does nothing else.
  bool stopping() const { return stopping_; }
  const Keyspace& keyspace() const { return keyspace_; }
  Keyspace& keyspace() { return keyspace_; }
  Persistence& persistence() { return persistence_; }
  void apply(sim::Context& context, const Change& change);
  void load(sim::Context& context, const Snapshot& snapshot);
  // beforeSleep: the end of a turn of the event loop.
  void before_sleep(sim::Context& context);

 private:
  struct Received {
    sim::ConnectionId connection;
    sim::Payload command;
  };

  void serve(sim::Context& context);
  void obey(sim::Context& context, const protocols::Order& order);
  void send_output(sim::Context& context);
  void schedule_cron(sim::Context& context);

  Keyspace keyspace_;
  Persistence persistence_;
  Duration start_delay_;
  bool serving_ = false, stopping_ = false;

  std::vector<Received> backlog_;         // Arrived while an fsync blocked the thread.
  std::vector<protocols::Order> orders_;  // Likewise.
  std::vector<Answer> answers_;
  std::vector<Change> for_replicas_;

  // The cron keeps its phase, but sleeps through the ticks that would have nothing to do.
  MonotonicTime cron_origin_;
  MonotonicTime cron_due_;
  sim::TimerId cron_ = sim::TimerId::none;
};

}  // namespace locksim::redlock
