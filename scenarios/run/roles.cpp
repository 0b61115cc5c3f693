#include "scenarios/run/roles.hpp"

#include <algorithm>
#include <span>

namespace locksim {
namespace {

std::vector<NodeId> one(std::optional<NodeId> node) {
  return node ? std::vector{*node} : std::vector<NodeId>{};
}

// `count` of the nodes from `begin` to `end`, or nobody if there are too few.
std::vector<NodeId> draw(std::size_t begin, std::size_t end, std::size_t count, sim::Random& random,
                         const std::vector<NodeId>& taken) {
  std::vector<NodeId> nodes;
  for (std::size_t i = begin; i < end; ++i) {
    if (!std::binary_search(taken.begin(), taken.end(), sim::node_id(i))) nodes.push_back(sim::node_id(i));
  }
  if (nodes.size() < count) return {};
  for (std::size_t i = 0; i < count; ++i) std::swap(nodes[i], nodes[i + random.below(nodes.size() - i)]);
  nodes.resize(count);
  return nodes;
}

}  // namespace

Roles::Roles(const Plan& plan) : plan_(&plan), nodes_(plan.nodes.size()) {}

void Roles::on_record(const sim::Record& record) {
  Node& node = nodes_[sim::index(record.node)];
  const sim::View fact = record.payload;
  if (record.kind == sim::RecordKind::start || record.kind == sim::RecordKind::stop) {
    node = {.up = record.kind == sim::RecordKind::start};
  } else if (record.kind != sim::RecordKind::fact) {
    node.paused = record.kind == sim::RecordKind::pause;
  } else if (plan_->is_server(record.node)) {
    if (fact.is<facts::Serving>()) node.serving = true;
    if (const auto* elected = fact.get_if<facts::LeaderElected>()) node.leads = elected->term;
    if (fact.is<facts::LeaderSteppedDown>()) node.leads.reset();
  } else if (fact.is<facts::Requested>()) {
    node.waits_since = record.id;
  } else if (fact.is<facts::Granted>()) {
    node.waits_since = sim::EventId::none;
    if (++node.holds == 1) node.holds_since = record.id;
  } else if (fact.is<facts::GaveUp>()) {
    node.waits_since = sim::EventId::none;
  } else if (fact.is<facts::Left>()) {
    if (--node.holds == 0) node.holds_since = sim::EventId::none;
  } else if (const auto* attached = fact.get_if<facts::Attached>()) {
    node.server = attached->server;
  }
}

std::optional<NodeId> Roles::leader() const {
  if (leaderless()) return sim::node_id(0);
  std::optional<NodeId> found;
  std::optional<std::int64_t> term;
  for (std::size_t i = 0; i < plan_->server_count(); ++i) {
    if (nodes_[i].leads <= term) continue;
    term = nodes_[i].leads;
    found = sim::node_id(i);
  }
  return found;
}

bool Roles::is_cluster_healthy() const {
  const auto serves = [](const Node& node) { return node.serving && !node.paused; };
  return std::ranges::all_of(std::span(nodes_).first(plan_->server_count()), serves) && leader();
}

std::optional<NodeId> Roles::follower() const {
  for (std::size_t i = leaderless() ? 1 : 0; i < static_cast<std::size_t>(plan_->cluster.servers); ++i) {
    if (leaderless() || (nodes_[i].up && !nodes_[i].leads)) return sim::node_id(i);
  }
  return std::nullopt;
}

std::optional<NodeId> Roles::earliest(sim::EventId Node::* since) const {
  std::optional<NodeId> found;
  for (std::size_t i = plan_->first_client(); i < nodes_.size(); ++i) {
    if (nodes_[i].*since == sim::EventId::none) continue;
    if (!found || nodes_[i].*since < nodes_[sim::index(*found)].*since) found = sim::node_id(i);
  }
  return found;
}

std::optional<NodeId> Roles::holder_server() const {
  if (leaderless()) return sim::node_id(0);
  const std::optional<NodeId> holder = earliest(&Node::holds_since);
  if (!holder || nodes_[sim::index(*holder)].server == NodeId::none) return std::nullopt;
  return nodes_[sim::index(*holder)].server;
}

std::vector<NodeId> Roles::resolve(Role role, sim::Random& random, const std::vector<NodeId>& taken) const {
  const auto voters = static_cast<std::size_t>(plan_->cluster.servers);
  switch (role) {
    case Role::leader:
      return one(leader());
    case Role::follower:
      return one(follower());
    case Role::holder:
      return one(earliest(&Node::holds_since));
    case Role::waiter:
      return one(earliest(&Node::waits_since));
    case Role::holder_server:
      return one(holder_server());
    case Role::any_server:
      return draw(0, plan_->server_count(), 1, random, taken);
    case Role::any_client:
      return draw(plan_->first_client(), nodes_.size(), 1, random, taken);
    case Role::minority:
      return draw(0, voters, (std::max<std::size_t>(voters, 1) - 1) / 2, random, taken);
    case Role::majority:
      return draw(0, voters, voters / 2 + 1, random, taken);
  }
  return {};
}

}  // namespace locksim
