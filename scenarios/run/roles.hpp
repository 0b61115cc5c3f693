#pragma once

#include <vector>

#include "scenarios/run/facts.hpp"
#include "sim/record.hpp"

namespace locksim {

// Who has each role, going by what the nodes have stated.
class Roles {
 public:
  explicit Roles(const Plan& plan);

  void on_record(const sim::Record& record);

  // Empty if nobody has it. A role that is drawn at random avoids `taken`, which is sorted.
  std::vector<NodeId> resolve(Role role, sim::Random& random, const std::vector<NodeId>& taken = {}) const;
  // Of two leaders, the later.
  std::optional<NodeId> leader() const;
  // The first running server that is not the leader.
  std::optional<NodeId> follower() const;
  bool is_up(NodeId node) const { return nodes_[sim::index(node)].up; }
  // Every server runs and has begun to serve, and where there are leaders one leads.
  bool is_cluster_healthy() const;

 private:
  struct Node {
    bool up = false, paused = false, serving = false;
    std::optional<std::int64_t> leads;  // In which term.
    sim::EventId waits_since = sim::EventId::none;
    sim::EventId holds_since = sim::EventId::none;
    int holds = 0;
    NodeId server = NodeId::none;
  };

  std::optional<NodeId> earliest(sim::EventId Node::* since) const;
  std::optional<NodeId> holder_server() const;
  bool leaderless() const { return plan_->semantics.by_quorum(); }

  const Plan* plan_;
  std::vector<Node> nodes_;
};

}  // namespace locksim
