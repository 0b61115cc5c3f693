#include "analysis/debug/shrink/pinning.hpp"

#include <fmt/core.h>

#include "scenarios/format/keys.hpp"

namespace locksim {
namespace {

namespace fault = keys::fault;
using sim::Distribution;

std::vector<std::string> names_of(const Plan& plan, const std::vector<NodeId>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(plan.name(node));
  return names;
}

Table pinned_fault(Table table, const Plan& plan, const facts::Firing& firing, bool first_firing) {
  const FaultPlan& planned = plan.faults[firing.fault];
  table.set(fault::name, fmt::format("firing {}", firing.number + 1));
  for (const Setting* key : {&fault::every, &fault::until, &fault::after, &fault::after_end})
    table.erase(*key);
  if (planned.kind == FaultKind::rolling_restart) {
    table.set(fault::kind, std::string(name(firing.kind)));
    table.set(fault::length, Distribution(firing.until.value() - firing.at));
    for (const Setting* key : {&fault::by, &fault::order, &fault::gap, &fault::wait_for_health})
      table.erase(*key);
  }
  // A fault that strikes at the very step cannot be given a time: other events share that instant.
  const bool at_step = planned.on && first_firing && planned.kind == firing.kind &&
                       (!planned.at || planned.at->shape() == Distribution::Shape::constant);
  if (!at_step) {
    table.erase(fault::on);
    table.erase(fault::nth);
    table.set(fault::at, Distribution(firing.at.time_since_epoch()));
  }
  if (!at_step || table.has(fault::target)) table.set(fault::target, names_of(plan, firing.targets));
  if (!firing.from.empty()) table.set(fault::from, names_of(plan, firing.from));
  if (firing.until && table.has(fault::length))
    table.set(fault::length, Distribution(*firing.until - firing.at));
  if (firing.kind == FaultKind::clock_step) table.set(fault::by, Distribution(firing.step));
  return table;
}

}  // namespace

std::vector<Table> pinned_faults(const Scenario& scenario, const Plan& plan,
                                 std::span<const facts::Firing> firings) {
  std::vector<Table> tables;
  std::vector<std::optional<TrueTime>> first_at(plan.faults.size());
  for (const facts::Firing& firing : firings) {
    if (!first_at[firing.fault]) first_at[firing.fault] = firing.at;
    tables.push_back(
        pinned_fault(scenario.faults[firing.fault], plan, firing, firing.at == first_at[firing.fault]));
  }
  return tables;
}

std::vector<Table> named_faults(const Scenario& scenario, const Plan& plan) {
  std::vector<Table> tables = scenario.faults;
  for (std::size_t i = 0; i < tables.size(); ++i) tables[i].set(fault::name, plan.faults[i].name);
  return tables;
}

std::vector<Table> pinned_clients(const Scenario& scenario, const Plan& plan) {
  std::vector<Table> tables;
  for (const NodePlan& node : std::span(plan.nodes).subspan(plan.first_client())) {
    Table table = node.table < scenario.clients.size() ? scenario.clients[node.table] : Table();
    table.erase(keys::client::count);
    table.set(keys::client::name, node.name);
    if (!plan.sites.empty()) table.set(keys::client::sites, std::vector{plan.sites[node.site]});
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace locksim
