// The steps of a shrink that take out faults, nodes and rounds.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/debug/shrink/reduce.hpp"
#include "analysis/debug/shrink/search.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::shrinking {
namespace {

namespace client = keys::client;
namespace fault = keys::fault;
using sim::Distribution;
using Names = std::vector<std::string>;
// From a client's name to its new one, which is empty if the client goes.
using Renaming = std::map<std::string, std::string>;

// A fault that is left with nobody goes too.
void rename_targets(Scenario& scenario, const Renaming& renaming) {
  std::vector<Table> kept;
  for (Table& table : scenario.faults) {
    bool emptied = false;
    for (const Setting* key : {&fault::target, &fault::from}) {
      if (!table.has(*key)) continue;
      Names names = table.names(*key);
      for (std::string& name : names) name = renaming.contains(name) ? renaming.at(name) : name;
      std::erase(names, "");
      emptied |= names.empty();
      table.set(*key, names);
    }
    if (!emptied) kept.push_back(std::move(table));
  }
  scenario.faults = std::move(kept);
}

void keep_clients(Scenario& scenario, const Names& names) {
  Renaming gone;
  for (const Table& table : scenario.clients) gone[table.text(client::name)] = "";
  for (const std::string& name : names) gone.erase(name);
  std::erase_if(scenario.clients,
                [&](const Table& table) { return gone.contains(table.text(client::name)); });
  rename_targets(scenario, gone);
}

// How long the holder is known to have worked: a fault may have kept it in its critical section after that.
Duration worked(const Failure& failure, const GrantRecord& grant) {
  TrueTime end = grant.ended.value_or(TrueTime(failure.plan.duration));
  for (const facts::Firing& firing : failure.result.faults) {
    const bool holds_up = firing.kind == FaultKind::pause || firing.kind == FaultKind::hang ||
                          std::ranges::count(firing.from, failure.plan.resource) > 0;
    const bool hits = std::ranges::count(firing.targets, grant.client) > 0 && holds_up;
    const bool hits_resource = std::ranges::count(firing.targets, failure.plan.resource) > 0;
    if ((hits || hits_resource) && firing.until.value_or(end) > grant.granted) end = std::min(end, firing.at);
  }
  return end - grant.granted;
}

// Gives the client only the round in which it met the violation, at the time that it had. Earlier faults then
// no longer shift that round, and so can go. A client that had queued behind others keeps its time without
// them only if it asks `when_granted`.
void keep_last_round(Scenario& scenario, const Failure& failure, NodeId node, bool when_granted = false) {
  const Violation& violation = failure.violation;
  const auto& grants = failure.result.grants;
  const auto grant = std::find_if(grants.rbegin(), grants.rend(), [&](const GrantRecord& candidate) {
    return candidate.client == node && candidate.granted <= violation.at;
  });
  const bool waiter = violation.property == Property::progress && node == violation.clients.front();
  if (!waiter && grant == grants.rend()) return;

  Table& table = scenario.clients[sim::index(node) - failure.plan.first_client()];
  const bool pinned =
      table.has(client::rounds) && table.integer(client::rounds) == 1 && fixed_value(table, client::start);
  if (pinned && !when_granted) return;
  const TrueTime start = waiter ? violation.since : when_granted ? grant->granted : grant->requested;
  table.set(client::start, Distribution(start.time_since_epoch()));
  table.set(client::rounds, std::int64_t{1});
  table.erase(client::think);
  table.erase(client::rate);
  const Distribution hold = table.distribution(client::hold);
  if (hold.shape() == Distribution::Shape::constant) return;
  const Duration needed = waiter ? 0s : worked(failure, *grant) + hold.median() / 4;
  table.set(client::hold, Distribution(std::clamp(needed, hold.median(), hold.highest())));
}

void limit_rounds(Search& search, std::size_t place) {
  const Table table = search.scenario().clients[place];
  const NodeId node = sim::node_id(search.best().plan.first_client() + place);
  const std::int64_t taken = std::ranges::count(search.best().result.grants, node, &GrantRecord::client);
  for (const std::int64_t rounds : {std::int64_t{0}, std::int64_t{1}, taken, taken + 1}) {
    if (table.has(client::rounds) && rounds >= table.integer(client::rounds)) return;
    const bool accepted = search.attempt([&](Scenario& scenario) {
      scenario.clients[place].set(client::rounds, rounds);
      if (rounds <= 1) scenario.clients[place].erase(client::think);
    });
    if (accepted) return;
  }
}

bool alike(const Table& a, Table b) {
  if (a.has(client::count)) b.set(client::count, a.integer(client::count));
  return std::ranges::equal(a.values(), b.values(), [](const auto& x, const auto& y) {
    return x.first == y.first && value_text(x.second) == value_text(y.second);
  });
}

// The clients become c1, c2, ... again, and neighbours that do the same share a table.
void number_clients(Scenario& scenario) {
  Renaming renaming;
  std::vector<Table> merged;
  for (Table& table : scenario.clients) {
    renaming.emplace(table.text(client::name), fmt::format("c{}", renaming.size() + 1));
    table.erase(client::name);
    if (merged.empty() || !alike(merged.back(), table)) {
      merged.push_back(table);
    } else {
      merged.back().set(client::count, merged.back().integer(client::count) + 1);
    }
  }
  scenario.clients = std::move(merged);
  rename_targets(scenario, renaming);
}

}  // namespace

void remove_faults(Search& search) {
  reduce(search.scenario().faults, [&](const std::vector<Table>& faults) {
    return search.attempt([&](Scenario& scenario) { scenario.faults = faults; });
  });
}

void remove_targets(Search& search) {
  for (std::size_t i = 0; i < search.scenario().faults.size(); ++i) {
    for (const Setting* key : {&fault::target, &fault::from}) {
      reduce(search.scenario().faults[i].names(*key), [&](const Names& names) {
        return !names.empty() &&
               search.attempt([&](Scenario& scenario) { scenario.faults[i].set(*key, names); });
      });
    }
  }
}

void remove_clients(Search& search) {
  const auto enough = [&](const Names& names) {
    return !names.empty() && search.attempt([&](Scenario& scenario) { keep_clients(scenario, names); });
  };
  const Failure before = search.best();
  Names involved;
  for (const NodeId node : before.violation.clients) involved.push_back(before.plan.name(node));
  if (!involved.empty() && involved.size() < before.scenario.clients.size() && !enough(involved)) {
    search.attempt([&](Scenario& scenario) {
      for (const NodeId node : before.violation.clients) keep_last_round(scenario, before, node, true);
      keep_clients(scenario, involved);
    });
  }
  Names all;
  for (const Table& table : search.scenario().clients) all.push_back(table.text(client::name));
  reduce(all, enough);
}

void remove_rounds(Search& search) {
  const Failure before = search.best();
  const std::vector<NodeId>& involved = before.violation.clients;
  const auto focus = [&](Scenario& scenario) {
    for (const NodeId node : involved) keep_last_round(scenario, before, node);
  };
  const auto focus_alone = [&](Scenario& scenario) {
    focus(scenario);
    for (std::size_t place = 0; place < scenario.clients.size(); ++place) {
      if (std::ranges::count(involved, sim::node_id(before.plan.first_client() + place)) > 0) continue;
      scenario.clients[place].set(client::rounds, std::int64_t{0});
    }
  };
  if (!involved.empty() && !search.attempt(focus_alone) && !search.attempt(focus)) {
    for (const NodeId node : involved) {
      search.attempt([&](Scenario& scenario) { keep_last_round(scenario, before, node); });
    }
  }
  for (std::size_t place = 0; place < search.scenario().clients.size(); ++place) limit_rounds(search, place);
}

void drop_names(Search& search) {
  search.attempt([](Scenario& scenario) {
    for (Table& table : scenario.faults) table.erase(fault::name);
  });
  // Names that the user chose mean something, and stay.
  const bool numbered = std::ranges::all_of(search.scenario().clients, [](const Table& table) {
    const std::string name = table.text(client::name);
    return name.starts_with('c') && name.find_first_not_of("0123456789", 1) == std::string::npos;
  });
  if (numbered) search.attempt(number_clients);
}

}  // namespace locksim::shrinking
