#pragma once

// Redis Sentinel.
//
//   1. Ping the primary. With no reply for `down_after` it is subjectively down (+sdown).
//   2. Ask the other Sentinels. If a quorum agrees it is objectively down (+odown).
//   3. Raise the epoch and ask for votes. Each Sentinel has one vote in an epoch.
//   4. With a majority, send REPLICAOF NO ONE to the replica that has received the most.
//   5. When that reports itself a primary, announce it under the epoch, to the other Sentinels and through
//      every server. The highest epoch wins everywhere.
//   6. Make a replica of any other server that has called itself a primary for a while.

#include <set>
#include <vector>

#include "protocols/operations.hpp"
#include "protocols/redis/deployment.hpp"
#include "protocols/redis/messages.hpp"

namespace locksim::redis {

class Sentinel : public sim::Copyable<Sentinel> {
 public:
  explicit Sentinel(const Deployment& deployment) : deployment_(deployment) {}

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_connected(sim::Context& context, sim::ConnectionId connection) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void on_signal(sim::Context& context, sim::View signal) override {
    protocols::defer_order(context, signal);
  }
  void describe(sim::Fields& out) const override;

 private:
  // When something last happened, if it has.
  using Stamp = std::optional<MonotonicTime>;

  // sentinel.conf, which a Sentinel rewrites.
  struct Config {
    static constexpr std::string_view kind = "sentinel.conf";
    NodeId primary = Deployment::first_primary;
    std::int64_t config_epoch = 0;
    std::int64_t current_epoch = 0;
    std::int64_t vote_epoch = 0;
    // It learns of the others through the primary, so until it has reached that it can do nothing.
    bool discovered = false;
  };

  // A server or another Sentinel.
  struct Instance {
    NodeId node = NodeId::none;
    sim::ConnectionId connection = sim::ConnectionId::none;
    bool connected = false;
    Stamp dialled, pinged, ponged, hello_sent, hello_implied, asked;
    Stamp unanswered_since, down_since;

    InfoReply info;
    Stamp informed, role_since;

    IsPrimaryDownReply opinion;
    Stamp opined;
  };

  struct Failover {
    enum class Step : std::uint8_t { wait_start, select_replica, wait_promotion };
    Step step = Step::wait_start;
    std::int64_t epoch = 0;
    MonotonicTime step_began;
    NodeId promoted = NodeId::none;
  };

  // sentinel.cpp: watching.
  void set_timer(sim::Context& context, bool calm);
  void announce_if_settled(sim::Context& context);
  void check_tilt(sim::Context& context, Duration slept);
  void maintain_link(sim::Context& context, Instance& instance);
  void send_periodic_commands(sim::Context& context, Instance& instance);
  void check_subjectively_down(sim::Context& context, Instance& instance);
  void on_info(sim::Context& context, Instance& server, const InfoReply& info);
  void on_hello(sim::Context& context, const Hello& hello);
  void switch_primary(sim::Context& context, NodeId server, std::int64_t epoch);
  void save(sim::Context& context) const;

  // failover.cpp: agreeing and promoting.
  void check_objectively_down(sim::Context& context);
  void ask_others(sim::Context& context, bool forced);
  IsPrimaryDownReply answer(sim::Context& context, NodeId from, const IsPrimaryDown& question);
  void vote(sim::Context& context, NodeId candidate, std::int64_t epoch);
  void start_failover_if_needed(sim::Context& context);
  void force_failover(sim::Context& context, NodeId of);
  void advance_failover(sim::Context& context);
  bool is_elected(sim::Context& context);
  const Instance* select_replica(MonotonicTime now) const;
  void finish_failover(sim::Context& context);
  void abort_failover(sim::Context& context, const char* why);

  static bool older(Stamp stamp, MonotonicTime now, Duration age) { return !stamp || now - *stamp > age; }
  Instance* find(sim::ConnectionId connection);
  const Instance& primary() const { return servers_[sim::index(config_.primary)]; }
  Duration ping_period() const;

  Deployment deployment_;
  Config config_;
  std::vector<Instance> servers_, sentinels_;
  std::set<sim::ConnectionId> subscribers_;

  bool settled_ = false;
  bool objectively_down_ = false;
  std::optional<NodeId> vote_;
  std::optional<Failover> failover_;
  Stamp failover_started_;  // Its own, or the one that it voted for.

  WallTime last_tick_;
  Stamp tilt_since_;
};

}  // namespace locksim::redis
