#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "protocols/facts.hpp"
#include "protocols/redis/redisson/config.hpp"
#include "sim/process.hpp"

namespace locksim::redis::redisson {

// SentinelConnectionManager. It does not listen for a failover: each second it asks a Sentinel, chosen at
// random, for the primary. It moves to another server only once it can connect to that.
class Scan {
 public:
  explicit Scan(std::shared_ptr<const Config> config)
      : config_(std::move(config)), sentinels_(config_->deployment.sentinels, sim::ConnectionId::none) {}

  void start(sim::Context& context);
  // Each passes over an event that is not its own.
  void on_message(sim::Context& context, sim::ConnectionId connection, sim::View message);
  void on_timer(sim::Context& context, sim::View tag);
  void on_connected(sim::Context& context, sim::ConnectionId connection);
  void on_closed(sim::Context& context, sim::ConnectionId connection);

  std::optional<NodeId> primary() const { return primary_; }

 private:
  void ask_next(sim::Context& context);
  void rest(sim::Context& context);
  void wait(sim::Context& context, Duration patience);

  std::shared_ptr<const Config> config_;
  std::optional<NodeId> primary_;
  std::vector<sim::ConnectionId> sentinels_;
  std::vector<std::size_t> untried_;  // In this scan.
  std::optional<std::size_t> asked_;
  NodeId candidate_ = NodeId::none;
  sim::ConnectionId probe_ = sim::ConnectionId::none;  // To the candidate.
  sim::TimerId timer_ = sim::TimerId::none;
};

}  // namespace locksim::redis::redisson
