#include "scenarios/planning/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <set>

#include "scenarios/format/keys.hpp"
#include "scenarios/planning/steps.hpp"

namespace locksim {
namespace {

std::string_view choice_at(const Setting& setting, std::size_t position) {
  std::string_view choices = setting.range;
  for (; position > 0; --position) choices.remove_prefix(choices.find('|') + 1);
  return choices.substr(0, choices.find('|'));
}

std::optional<int> whole_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

protocols::Cluster read_cluster(const Scenario& scenario, const protocols::Protocol& protocol) {
  const Table& settings = scenario.settings;
  protocols::Cluster cluster{.shortest_ttl = max_duration};
  for (const Table& clients : scenario.clients) {
    const Duration ttl =
        clients.has(keys::client::ttl) ? clients.duration(keys::client::ttl) : settings.duration(keys::ttl);
    cluster.longest_ttl = std::max(cluster.longest_ttl, ttl);
    cluster.shortest_ttl = std::min(cluster.shortest_ttl, ttl);
  }
  if (!protocols::usual_semantics(protocol.structure).servers) return cluster;

  cluster.servers = settings.has(keys::servers) ? static_cast<int>(settings.integer(keys::servers))
                                                : protocol.default_servers;
  const std::string quorum = settings.text(keys::quorum);
  if (boost::iequals(quorum, "majority")) {
    cluster.quorum = cluster.servers / 2 + 1;
  } else if (boost::iequals(quorum, "all")) {
    cluster.quorum = cluster.servers;
  } else {
    cluster.quorum = whole_number(quorum).value_or(0);
  }
  if (cluster.quorum < 1) {
    throw InputError(
        fmt::format("cluster.quorum: \"{}\" is not a count from 1, \"majority\" or \"all\"", quorum));
  }
  if (cluster.quorum > cluster.servers) {
    throw InputError(fmt::format("cluster.quorum: a quorum of {} is above the server count, {}",
                                 cluster.quorum, cluster.servers));
  }
  return cluster;
}

void plan_servers(const Table& settings, Plan& plan) {
  const auto sites = planning::sites_named(plan, settings.names(keys::server_sites), "cluster.sites");
  for (int i = 0; i < plan.cluster.servers + plan.service->observers(); ++i) {
    plan.nodes.push_back({.name = fmt::format("s{}", i + 1), .site = sites[i % sites.size()]});
  }
  plan.resource = sim::node_id(plan.nodes.size());
  std::vector<std::string> site;
  if (settings.has(keys::resource_site)) site.push_back(settings.text(keys::resource_site));
  plan.nodes.push_back(
      {.name = "resource", .site = planning::sites_named(plan, site, "resource.site").front()});
}

std::optional<Jobs> read_jobs(const Table& settings, const protocols::Service& service) {
  if (!settings.has(keys::job_period)) return std::nullopt;
  Jobs jobs{settings.duration(keys::job_period), settings.choice<Jobs::Mark>(keys::job_mark),
            settings.distribution(keys::job_jitter), service.features().job_marks};
  if (jobs.marked_in_service && jobs.mark == Jobs::Mark::never) jobs.mark = Jobs::Mark::after;
  return jobs;
}

// lock.ttl, unless every client has a TTL of its own: then the shortest of those.
Duration representative_ttl(const Plan& plan) {
  Duration shortest = max_duration;
  for (std::size_t i = plan.first_client(); i < plan.nodes.size(); ++i) {
    const Duration ttl = plan.nodes[i].workload->ttl;
    if (ttl == plan.ttl) return ttl;
    shortest = std::min(shortest, ttl);
  }
  return shortest;
}

// Nodes, sites and roles share one name space, because a fault's target may be any of them.
void check_names(const Plan& plan) {
  std::set<std::string_view> seen;
  const auto claim = [&seen](const std::string& name, std::string_view what) {
    if (name.empty()) throw InputError(fmt::format("{} has an empty name", what));
    if (planning::is_role(name))
      throw InputError(fmt::format("{} cannot be named \"{}\", which is a role", what, name));
    if (!seen.insert(name).second)
      throw InputError(fmt::format("{} cannot be named \"{}\": the name is taken", what, name));
  };
  for (const NodePlan& node : plan.nodes) claim(node.name, "a client");
  for (const std::string& site : plan.sites) claim(site, "a site");
}

}  // namespace

std::string_view name(Step step) { return choice_at(keys::fault::on, static_cast<std::size_t>(step)); }
std::string_view name(FaultKind kind) { return choice_at(keys::fault::kind, static_cast<std::size_t>(kind)); }

Plan make_plan(const Scenario& scenario, const protocols::Protocol& protocol) {
  if (scenario.clients.empty())
    throw InputError("the scenario has no [[clients]] table, so nobody would take a lock");
  const Table& settings = scenario.settings;
  Plan plan;
  plan.protocol = &protocol;
  plan.cluster = read_cluster(scenario, protocol);
  plan.service = protocol.configure(settings, plan.cluster);
  plan.semantics = protocols::usual_semantics(protocol.structure);
  plan.service->declare(plan.semantics);
  plan.title = settings.text(keys::title);
  plan.duration = settings.duration(keys::duration);
  plan.max_stall = settings.duration(keys::max_stall);
  plan.outage_after = settings.duration(keys::outage_after);
  plan.ttl = settings.duration(keys::ttl);
  plan.loss = settings.number(keys::loss);
  plan.fsync = settings.distribution(keys::fsync);
  plan.service_time = settings.distribution(keys::service_time);
  plan.resource_service_time = settings.distribution(keys::resource_service_time);
  plan.guard = settings.choice<Guard>(keys::guard);
  plan.jobs = read_jobs(settings, *plan.service);

  planning::plan_sites(scenario, plan);
  plan_servers(settings, plan);
  planning::plan_clients(scenario, plan);
  plan.ttl = representative_ttl(plan);
  plan.effective_ttl = plan.service->effective_ttl(plan.ttl);
  check_names(plan);
  planning::plan_faults(scenario, plan);
  planning::write_notes(scenario, plan);
  return plan;
}

namespace planning {

std::string key_of(std::string_view array, std::size_t index, const Setting& setting) {
  return fmt::format("{}.{}.{}", array, index + 1, setting.key);
}

Directory::Directory(const Plan& plan) : plan_(&plan) {
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) nodes_.emplace(plan.nodes[i].name, sim::node_id(i));
}

std::optional<NodeId> Directory::node(const std::string& name, const std::string& key) const {
  if (const auto found = nodes_.find(name); found != nodes_.end()) return found->second;
  const bool server_name =
      name.starts_with('s') && whole_number(std::string_view(name).substr(1)).has_value();
  if (!server_name) throw InputError(fmt::format("{}: no node, site or role is named \"{}\"", key, name));
  if (plan_->server_count() == 0) return std::nullopt;
  throw InputError(fmt::format("{}: there is no {}; {} has {} servers here (cluster.servers)", key, name,
                               plan_->protocol->name, plan_->server_count()));
}

}  // namespace planning
}  // namespace locksim
