// What a reader must know so as not to take a result for more than it is.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "scenarios/format/keys.hpp"
#include "scenarios/planning/steps.hpp"

namespace locksim::planning {
namespace {

void note_ttls(Plan& plan) {
  std::set<Duration> asked;
  for (const NodePlan& node : plan.nodes) {
    if (node.workload) asked.insert(node.workload->ttl);
  }
  const std::string rule = plan.service->ttl_rule();
  for (const Duration ttl : asked) {
    const Duration granted = plan.service->effective_ttl(ttl);
    if (granted == ttl) continue;
    plan.notes.push_back(fmt::format("{} grants a TTL of {}, not the {} asked for{}{}.", plan.protocol->title,
                                     exact_text(granted), exact_text(ttl), rule.empty() ? "" : ": ", rule));
  }
}

void note_quorum(Plan& plan) {
  const int servers = plan.cluster.servers, quorum = plan.cluster.quorum;
  if (servers == 0 || quorum == servers / 2 + 1) return;
  if (plan.semantics.consensus) {
    plan.notes.push_back(fmt::format("A quorum of {} in {} is a what-if: the real {} always uses a majority.",
                                     quorum, servers, plan.protocol->title));
  } else if (plan.semantics.by_quorum() && 2 * quorum <= servers) {
    plan.notes.push_back(fmt::format(
        "Two quorums of {} in {} need not share a server, so two holders need no fault.", quorum, servers));
  }
}

void note_faults(Plan& plan) {
  const auto any_fault = [&plan](const auto& test) {
    return std::any_of(plan.faults.begin(), plan.faults.end(), test);
  };
  const auto needs_leader = [](const FaultPlan& fault) {
    const auto leader_role = [](Role r) {
      return r == Role::leader || r == Role::follower || r == Role::holder_server;
    };
    return std::any_of(fault.target.roles.begin(), fault.target.roles.end(), leader_role) ||
           std::any_of(fault.from.roles.begin(), fault.from.roles.end(), leader_role);
  };
  if (plan.semantics.by_quorum() && any_fault(needs_leader)) {
    plan.notes.push_back(
        fmt::format("{} has no leader: `leader` and `holder-server` stand for s1, and `follower` for s2.",
                    plan.protocol->title));
  }
  const auto spoils_disk = [](const FaultPlan& f) {
    return f.kind == FaultKind::disk_loss || f.kind == FaultKind::restore;
  };
  if (plan.semantics.consensus && any_fault(spoils_disk)) {
    plan.notes.push_back(fmt::format(
        "A lost or restored disk is outside what {}'s consensus promises to survive.", plan.protocol->title));
  }
}

void note_resource_site(const Scenario& scenario, Plan& plan) {
  if (plan.service->features().keeps_resource) {
    const auto names_resource = [](const Table& fault) {
      return std::ranges::count(fault.names(keys::fault::target), "resource") > 0 ||
             std::ranges::count(fault.names(keys::fault::from), "resource") > 0;
    };
    if (std::ranges::any_of(scenario.faults, names_resource))
      plan.notes.emplace_back("The servers keep the resource, so in a fault `resource` stands for them.");
    return;
  }
  if (plan.sites.empty()) return;
  const std::string& site = plan.sites[plan.nodes[sim::index(plan.resource)].site];
  for (std::size_t i = 0; i < plan.faults.size(); ++i) {
    // These strike only servers.
    const FaultKind kind = plan.faults[i].kind;
    if (kind == FaultKind::disk_loss || kind == FaultKind::restore || kind == FaultKind::slow_disk ||
        operates_on_servers(kind))
      continue;
    const auto names_it = [&](const Setting& key) {
      return std::ranges::count(scenario.faults[i].names(key), site) > 0;
    };
    if (!names_it(keys::fault::target) && !names_it(keys::fault::from)) continue;
    plan.notes.push_back(fmt::format(
        "The resource lives in {}, so fault {} ({}) strikes it too. resource.site puts it elsewhere.", site,
        i + 1, name(kind)));
  }
}

void note_samples(const Table& table, const std::string& prefix, Plan& plan) {
  for (const auto& [key, value] : table.values()) {
    const auto* distribution = std::get_if<sim::Distribution>(&value);
    if (distribution == nullptr || distribution->sample_values().empty()) continue;
    if (const auto fit = distribution->parameters(); fit.tail_above) {
      plan.notes.push_back(
          fmt::format("{}{} rests on an assumption, not on measurements: above {} it follows a Pareto "
                      "tail of shape {:.2f}, fitted to samples that end at {}.",
                      prefix, key, exact_text(*fit.tail_above), fit.exponent, exact_text(fit.second)));
    } else {
      plan.notes.push_back(fmt::format(
          "{}{} never draws above {}, the largest of its {} samples; a longer tail goes untested.", prefix,
          key, exact_text(distribution->highest()), distribution->sample_count()));
    }
    if (!distribution->remark().empty()) plan.notes.emplace_back(distribution->remark());
  }
}

}  // namespace

void write_notes(const Scenario& scenario, Plan& plan) {
  if (plan.ttl != scenario.settings.duration(keys::ttl)) {
    plan.notes.emplace_back(
        "Every client has a TTL of its own, so lock.ttl has no effect. The TTL shown is the shortest.");
  }
  note_ttls(plan);
  note_quorum(plan);
  if ((plan.guard == Guard::fence || plan.guard == Guard::fence_writes) && !plan.service->features().tokens) {
    plan.notes.push_back(fmt::format("There is no fencing token with `{}`, so the guard `{}` does nothing.",
                                     plan.protocol->name, scenario.settings.text(keys::guard)));
  }
  if (plan.duration <= plan.max_stall) {
    plan.notes.push_back(
        fmt::format("The run ({}) is too short to break `progress`, whose bound lock.max_stall is {}.",
                    exact_text(plan.duration), exact_text(plan.max_stall)));
  }
  note_faults(plan);
  note_resource_site(scenario, plan);
  note_samples(scenario.settings, "", plan);
  for (const auto& [array, tables] :
       {std::pair{"clients", &scenario.clients}, std::pair{"faults", &scenario.faults},
        std::pair{"sites", &scenario.sites}, std::pair{"links", &scenario.links}}) {
    for (std::size_t i = 0; i < tables->size(); ++i)
      note_samples((*tables)[i], fmt::format("{}.{}.", array, i + 1), plan);
  }
  for (std::string& note : plan.service->notes()) plan.notes.push_back(std::move(note));
  note_ignored(scenario, plan);
  note_not_compared(scenario, plan);
}

}  // namespace locksim::planning
