#include "analysis/study/risk/episodes/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/study/risk/episodes/census.hpp"
#include "analysis/study/risk/episodes/classes.hpp"
#include "analysis/study/risk/episodes/harm.hpp"
#include "scenarios/format/keys.hpp"
#include "sim/error.hpp"

namespace locksim::risk {
namespace {

namespace fault_key = keys::fault;
using sim::Distribution;

constexpr double longest_busy_s = 3600;
constexpr double most_in_reach = 8;

bool follows(const FaultPlan& fault) { return fault.after || fault.after_end; }

void refuse_what_is_staged(const Scenario& scenario, const Plan& plan) {
  for (std::size_t i = 0; i < plan.faults.size(); ++i) {
    const FaultPlan& fault = plan.faults[i];
    const auto refuse = [&](std::string_view why) {
      throw InputError(
          fmt::format("faults.{} (the {} named \"{}\") {}", i + 1, name(fault.kind), fault.name, why));
    };
    if (!fault.every && !follows(fault)) {
      refuse(
          fmt::format("is staged, so it has no yearly figure. In place of `{}`, say how often it happens, as "
                      "in every = \"exp(30d)\"",
                      fault.on ? "on" : "at"));
    }
    if (fault.kind == FaultKind::long_hold)
      refuse("stages one long hold. Give the clients' `hold` a tail in its place, as in \"pareto(1s, 3)\"");
    if (fault.until) refuse("stops at `until`, so it has no yearly figure. Leave that key out");
    if (!fault.target.given && !follows(fault))
      refuse("needs a `target`, since `on` plays no part in a yearly figure");
    if (!fault.length && takes_length(fault.kind) && fault.kind != FaultKind::clock_step)
      refuse("never ends, so no two years would be alike. Say how long it lasts, as in for = \"2m\"");
    if (fault.every && !std::isfinite(mean_s(*fault.every))) refuse("has gaps with no mean, and so no rate");
  }
  for (std::size_t i = 0; i < scenario.clients.size(); ++i) {
    if (!scenario.clients[i].has(keys::client::rounds)) continue;
    throw InputError(
        fmt::format("clients.{}.rounds: a client that finishes has no yearly figure. Leave the key out, and "
                    "give the load with "
                    "`think` or `rate`",
                    i + 1));
  }
}

// A tail so heavy that it has no mean is still mostly short.
double usual_s(const Distribution& distribution) {
  return std::min(mean_s(distribution), 20 * seconds(distribution.median()) + 1);
}

const Distribution& gaps_of(const Workload& workload) {
  return workload.arrival_gap ? *workload.arrival_gap : workload.think;
}

// Each client begins as if it were somewhere in a gap between rounds.
void start_in_steady_state(Model& model) {
  for (std::size_t i = model.plan.first_client(); i < model.plan.nodes.size(); ++i) {
    const NodePlan& node = model.plan.nodes[i];
    const Distribution& gaps = gaps_of(*node.workload);
    const bool forgets = gaps.shape() == Distribution::Shape::exponential;
    model.background.clients[node.table].set(
        keys::client::start, forgets ? gaps : Distribution::uniform(0s, to_duration(usual_s(gaps))));
  }
}

// Returns the mean time between two rounds of any clients.
double choose_timing(Model& model) {
  const Plan& plan = model.plan;
  const auto clients = static_cast<double>(plan.nodes.size() - plan.first_client());
  const double rivals = std::ceil(clients / static_cast<double>(plan.locks.size()));
  double hold = 0, think = 0, rounds = 0;
  Duration shortest = plan.max_stall;
  for (std::size_t i = plan.first_client(); i < plan.nodes.size(); ++i) {
    const Workload& workload = *plan.nodes[i].workload;
    shortest = std::min(shortest, plan.service->effective_ttl(workload.ttl));
    hold = std::max(hold, usual_s(workload.hold));
    think = std::max(think, usual_s(gaps_of(workload)));
    rounds += 1 / (usual_s(workload.hold) + usual_s(gaps_of(workload)) + 0.01);
  }
  const double busy = hold * std::clamp(rounds * hold * rivals / clients * rivals, 1.0, rivals);
  if (busy > longest_busy_s) {
    throw LimitExceeded(
        fmt::format("a client's turn comes only every {}, and `risk` plays several turns for each fault. "
                    "Give a `hold` that "
                    "outlasts the TTL by less",
                    rounded_text(to_duration(busy))));
  }
  // All clients wake for a job together, so a window for an event must span whole periods.
  const double period = plan.jobs ? seconds(plan.jobs->every) : 0;
  const auto window = [period](double least) {
    return period > 0 ? std::ceil(least / period) * period : least;
  };
  const double gap = std::max({1 / rounds, hold / static_cast<double>(plan.locks.size()), period});
  Timing& timing = model.timing;
  timing.lease = seconds(plan.service->effective_ttl(plan.cluster.longest_ttl));
  timing.warm_up = 1 + 2 * busy + period;
  timing.spread = window(std::max(2.0, 3 * (busy + std::min(think, 2.0))));
  timing.aim = window(std::max(timing.spread, 2 * gap));
  const auto [with_client, with_leader] = plan.semantics.patience;
  timing.recovery =
      seconds(std::max({plan.max_stall, with_client, with_leader})) + 2 * timing.lease + busy + 3 * gap;
  timing.sample = window(std::max(15.0, 3 * std::max(gap, busy)));
  timing.memory =
      std::max(seconds(plan.max_stall) + timing.lease, seconds(incident_gap)) + timing.lease + busy + period;
  timing.brief = seconds(shortest) / 2;
  timing.round = busy;
  return gap;
}

Source fault_source(const Plan& plan, std::size_t index, const Timing& timing) {
  const FaultPlan& fault = plan.faults[index];
  const Distribution size =
      fault.kind == FaultKind::clock_step ? fault.by : fault.length.value_or(Distribution());
  Source source{Source::Type::fault, fault.name, size, Sizes(size)};
  source.table = index;
  source.rate = static_cast<double>(std::max<std::size_t>(fault.each.size(), 1)) / mean_s(*fault.every);
  source.targets = fault.each;
  if (fault.target.roles.empty() && fault.target.nodes.size() == 1) source.targets = fault.target.nodes;
  if (fault.target.roles == std::vector{Role::any_client} && fault.target.nodes.empty()) {
    for (std::size_t i = plan.first_client(); i < plan.nodes.size(); ++i)
      source.targets.push_back(sim::node_id(i));
  }
  for (std::size_t i = index + 1; i < plan.faults.size(); ++i) {
    const std::optional<std::size_t> parent =
        plan.faults[i].after ? plan.faults[i].after : plan.faults[i].after_end;
    if (parent && (parent == index || std::ranges::count(source.followers, *parent) > 0))
      source.followers.push_back(i);
  }
  constexpr std::array delaying{FaultKind::pause, FaultKind::hang, FaultKind::partition, FaultKind::slow_disk,
                                FaultKind::clock_step};
  source.delays = source.followers.empty() &&
                  (std::ranges::count(delaying, fault.kind) > 0 ||
                   (fault.kind == FaultKind::delay && seconds(fault.by.highest()) <= timing.brief));
  return source;
}

// A lock that lasts as long as its connection may stay with a vanished peer long after the fault is over.
double memory_of(const Model& model, const Source& source) {
  const auto silences = [&model](std::size_t fault) {
    const FaultKind kind = model.plan.faults[fault].kind;
    return kind == FaultKind::power_loss || kind == FaultKind::partition;
  };
  const bool lingers = !model.plan.semantics.has_ttl() && source.type == Source::Type::fault &&
                       (silences(source.table) || std::ranges::any_of(source.followers, silences));
  return model.timing.memory + (lingers ? seconds(model.plan.semantics.patience.with_client) : 0);
}

// Sites and links whose latencies are alike share a source.
void add_latency(std::vector<Source>& sources, const Plan& plan, std::string key, const Table& table,
                 const Setting& setting) {
  const Distribution latency = table.distribution(setting);
  const std::string text = latency.text();
  const auto alike = [&text](const Distribution& other) { return other.text() == text; };
  if (std::ranges::any_of(sources, [&](const Source& s) { return !s.hops.empty() && alike(s.distribution); }))
    return;
  Source source{Source::Type::latency, std::move(key), latency, Sizes(latency)};
  source.given = table.has(setting);
  for (std::size_t from = 0; from < plan.routes.size(); ++from) {
    for (std::size_t to = 0; to < plan.routes.size(); ++to) {
      for (std::size_t place = 0; place < plan.routes[from][to].size(); ++place) {
        if (alike(plan.routes[from][to][place])) source.hops.push_back({from, to, place});
      }
    }
  }
  sources.push_back(std::move(source));
}

std::vector<Source> draw_sources(const Scenario& scenario, const Plan& plan) {
  std::vector<Source> sources;
  for (std::size_t i = 0; i < scenario.clients.size(); ++i) {
    const Distribution hold = scenario.clients[i].distribution(keys::client::hold);
    sources.push_back({Source::Type::hold, fmt::format("clients.{}.hold", i + 1), hold, Sizes(hold)});
    sources.back().table = i;
  }
  add_latency(sources, plan, std::string(keys::latency.key), scenario.settings, keys::latency);
  for (std::size_t i = 0; i < scenario.sites.size(); ++i) {
    if (scenario.sites[i].has(keys::site::latency))
      add_latency(sources, plan, fmt::format("sites.{}.latency", i + 1), scenario.sites[i],
                  keys::site::latency);
  }
  for (std::size_t i = 0; i < scenario.links.size(); ++i)
    add_latency(sources, plan, fmt::format("links.{}.latency", i + 1), scenario.links[i],
                keys::link::latency);
  if (plan.loss > 0)
    sources.push_back({Source::Type::loss, std::string(keys::loss.key), {}, Sizes::of_losses(plan.loss)});
  sources.push_back({Source::Type::fsync, std::string(keys::fsync.key), plan.fsync, Sizes(plan.fsync)});
  sources.back().given = scenario.settings.has(keys::fsync);
  return sources;
}

// A run without faults shows how often each draw is made, and how long a round may take.
void add_draw_sources(Model& model, double gap) {
  Timing& timing = model.timing;
  const double length = std::max(60.0, 20 * std::max(gap, timing.round));
  const TrueTime since(to_duration(timing.warm_up)), until = since + to_duration(length);
  const Plan plan = make_plan(model.background, *model.plan.protocol);
  const Census census(plan, 0, model.limits, since, until, true);
  if (census.holdings().empty())
    throw InputError("nobody gets the lock even without faults, so there is no risk to give");
  timing.round =
      std::min(std::max(1.5 * seconds(census.longest_round()), seconds(plan.outage_after)), timing.recovery);
  for (Source& source : draw_sources(model.background, plan)) {
    source.rate = static_cast<double>(census.draws_of(source).size()) / length;
    if (source.type == Source::Type::hold) source.rate = std::max(source.rate, 1 / length);
    if (source.rate > 0) model.sources.push_back(std::move(source));
  }
}

void add_background_fault(Model& model, const Source& source) {
  const FaultPlan& fault = model.plan.faults[source.table];
  const double share = 1 - source.sizes.at_least(source.background_below);
  const double gap = mean_s(*fault.every) / share;
  if (gap > year_s) return;
  Table table = model.fault_tables[source.table];
  const bool at_random = fault.every->shape() == Distribution::Shape::exponential;
  table.set(fault_key::every, fault.every->scaled(1 / share));
  if (!at_random) table.set(fault_key::at, Distribution::uniform(0s, to_duration(gap)));
  model.background.faults.push_back(std::move(table));
  for (const std::size_t follower : source.followers)
    model.background.faults.push_back(model.fault_tables[follower]);
}

void note_regular_gaps(Model& model, const FaultPlan& fault) {
  const bool stretched = fault.every->shape() == Distribution::Shape::stretched;
  if ((stretched ? fault.every->inner() : *fault.every).shape() == Distribution::Shape::exponential) return;
  model.notes.push_back(
      fmt::format("The rare firings of \"{}\" are taken to come at random, at the mean rate of its `every`. "
                  "Faults that are "
                  "timed to meet should follow one another with `after`.",
                  fault.name));
}

// A cluster that is spared a fault must not look the safer for it in silence.
void note_missing_role(Model& model, const FaultPlan& fault) {
  const int servers = model.plan.cluster.servers;
  const auto missing = [servers](Role role) {
    return (role == Role::follower && servers == 1) || (role == Role::minority && servers < 3);
  };
  if (!model.plan.semantics.servers || std::ranges::none_of(fault.target.roles, missing)) return;
  model.notes.push_back(fmt::format("\"{}\" never fires, because a cluster of {} has nobody in that role.",
                                    fault.name, servers));
}

}  // namespace

Model make_model(const Scenario& scenario, const protocols::Protocol& protocol, const sim::Limits& limits) {
  Model model{.limits = limits, .background = scenario};
  // The duration plays no part, and should give no note.
  model.background.settings.set(keys::duration, max_duration);
  model.plan = make_plan(model.background, protocol);
  const Plan& plan = model.plan;
  refuse_what_is_staged(scenario, plan);
  model.fault_tables = std::exchange(model.background.faults, {});
  model.background.expectations.clear();
  model.background.saved.reset();
  model.background.settings.erase(keys::lesson);
  start_in_steady_state(model);
  const double gap = choose_timing(model);

  for (std::size_t i = 0; i < plan.faults.size(); ++i) {
    Table& table = model.fault_tables[i];
    table.set(fault_key::name, plan.faults[i].name);
    table.erase(fault_key::backup_at);
    note_missing_role(model, plan.faults[i]);
    if (follows(plan.faults[i])) continue;
    for (const Setting* first_firing : {&fault_key::at, &fault_key::on, &fault_key::nth})
      table.erase(*first_firing);
    model.sources.push_back(fault_source(plan, i, model.timing));
    note_regular_gaps(model, plan.faults[i]);
  }
  add_draw_sources(model, gap);
  if (plan.jobs)
    model.notes.emplace_back("An incident of data_integrity is one in which jobs are done twice or missed.");
  double longest_background = 0;
  for (std::size_t i = 0; i < model.sources.size(); ++i) {
    model.sources[i].memory = memory_of(model, model.sources[i]);
    add_classes(model, i);
    const Source& source = model.sources[i];
    if (source.type != Source::Type::fault || source.sizes.at_least(source.background_below) == 1) continue;
    add_background_fault(model, source);
    if (!source.delays || source.background_below > model.timing.brief) model.background_is_brief = false;
    longest_background = std::max(longest_background, source.background_below);
  }
  model.timing.warm_up += longest_background;
  if (model.mean_in_reach > most_in_reach) {
    throw LimitExceeded(
        fmt::format("{:.0f} long faults would be in force at a typical moment, and `risk` takes up to {}. "
                    "Failures are not rare "
                    "then, so `locksim sweep` with a long `duration` counts them",
                    model.mean_in_reach, most_in_reach));
  }
  return model;
}

}  // namespace locksim::risk
