#include <fmt/core.h>

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <numeric>

#include "scenarios/format/keys.hpp"
#include "scenarios/planning/steps.hpp"

namespace locksim::planning {
namespace {

constexpr std::size_t max_sites = 32;

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                                    boost::property<boost::edge_weight_t, std::int64_t>>;

// Fills the routes between linked sites, and returns the links weighted by their median latency.
Graph link_sites(const Scenario& scenario, Plan& plan) {
  Graph graph(plan.sites.size());
  for (std::size_t i = 0; i < scenario.links.size(); ++i) {
    const Table& link = scenario.links[i];
    const std::string key = key_of("links", i, keys::link::between);
    const std::vector<std::string> names = link.names(keys::link::between);
    if (names.size() < 2) throw InputError(key + ": a link needs two or more sites");
    if (!link.has(keys::link::latency))
      throw InputError(key_of("links", i, keys::link::latency) + " is missing");
    const sim::Distribution latency = link.distribution(keys::link::latency);
    const std::vector<std::size_t> ends = sites_named(plan, names, key);
    for (std::size_t a = 0; a < ends.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (!plan.routes[ends[a]][ends[b]].empty()) {
          throw InputError(
              fmt::format("{}: the latency from \"{}\" to \"{}\" is already set", key, names[b], names[a]));
        }
        plan.routes[ends[a]][ends[b]] = plan.routes[ends[b]][ends[a]] = {latency};
        boost::add_edge(ends[a], ends[b], latency.median().count(), graph);
      }
    }
  }
  return graph;
}

void route_over_chains(const Graph& graph, Plan& plan) {
  const auto direct = plan.routes;
  const std::size_t count = plan.sites.size();
  std::vector<std::int64_t> distance(count);
  std::vector<std::size_t> previous(count);
  for (std::size_t from = 0; from < count; ++from) {
    boost::dijkstra_shortest_paths_no_color_map(
        graph, from, boost::predecessor_map(previous.data()).distance_map(distance.data()));
    for (std::size_t to = 0; to < count; ++to) {
      if (!direct[from][to].empty()) continue;
      if (previous[to] == to) {
        throw InputError(fmt::format("no chain of [[links]] joins the sites \"{}\" and \"{}\"",
                                     plan.sites[from], plan.sites[to]));
      }
      for (std::size_t hop = to; hop != from; hop = previous[hop]) {
        plan.routes[from][to].push_back(direct[previous[hop]][hop].front());
      }
    }
  }
}

}  // namespace

void plan_sites(const Scenario& scenario, Plan& plan) {
  if (scenario.sites.size() > max_sites) throw LimitExceeded(fmt::format("more than {} sites", max_sites));
  const std::size_t count = std::max<std::size_t>(scenario.sites.size(), 1);
  plan.routes.assign(count, std::vector<std::vector<sim::Distribution>>(count));
  for (std::size_t i = 0; i < count; ++i) plan.routes[i][i] = {scenario.settings.distribution(keys::latency)};
  for (std::size_t i = 0; i < scenario.sites.size(); ++i) {
    const Table& site = scenario.sites[i];
    if (!site.has(keys::site::name)) throw InputError(key_of("sites", i, keys::site::name) + " is missing");
    plan.sites.push_back(site.text(keys::site::name));
    if (site.has(keys::site::latency)) plan.routes[i][i] = {site.distribution(keys::site::latency)};
  }
  route_over_chains(link_sites(scenario, plan), plan);
}

std::vector<std::size_t> sites_named(const Plan& plan, const std::vector<std::string>& names,
                                     const std::string& key) {
  std::vector<std::size_t> sites;
  for (const std::string& name : names) {
    const auto site = std::find(plan.sites.begin(), plan.sites.end(), name);
    if (site == plan.sites.end())
      throw InputError(fmt::format("{}: no [[sites]] table is named \"{}\"", key, name));
    sites.push_back(static_cast<std::size_t>(site - plan.sites.begin()));
  }
  if (sites.empty()) {
    sites.resize(plan.routes.size());
    std::iota(sites.begin(), sites.end(), 0);
  }
  return sites;
}

}  // namespace locksim::planning
