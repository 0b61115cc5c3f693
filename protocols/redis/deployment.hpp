#pragma once

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim::redis {

// What the configuration files say. The servers are the first nodes, and the Sentinels follow them.
struct Deployment {
  static constexpr sim::NodeId first_primary = sim::node_id(0);

  std::size_t servers = 0;
  std::size_t sentinels = 0;
  Duration down_after{};
  Duration failover_timeout{};

  // Both to agree that the primary is down, and to elect the Sentinel that replaces it.
  std::size_t quorum() const { return sentinels / 2 + 1; }
};

// min-replicas-to-write and min-replicas-max-lag. Either turns the rule off by being 0.
struct MinReplicas {
  int to_write = 0;
  Duration max_lag{};
};

}  // namespace locksim::redis
