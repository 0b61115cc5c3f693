// Nothing is ignored in silence: the settings that have no effect on a plan, and the parts of the model that
// it uses which were never compared with the real system.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "protocols/registry.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/planning/steps.hpp"
#include "values/words.hpp"

namespace locksim::planning {
namespace {

namespace client_key = keys::client;
using protocols::Ignored;

constexpr std::string_view with_the_real_system = "compared with the real system";

constexpr std::array policy_keys{&client_key::renew,
                                 &client_key::renew_every,
                                 &client_key::renew_after_error,
                                 &client_key::lease_per_acquire,
                                 &client_key::give_up_after,
                                 &client_key::unlock,
                                 &client_key::retries};

bool any_client(const Plan& plan, const auto& test) {
  return std::ranges::any_of(plan.nodes, [&](const NodePlan& node) { return node.workload && test(node); });
}

bool reads(const NodePlan& node) {
  return node.workload->mode != RoundMode::write || node.workload->read_chance > 0;
}
bool reenters(const NodePlan& node) { return node.workload->reenter > 0; }
bool takes_several(const NodePlan& node) {
  return node.locks.size() > 1 || node.workload->locks_per_round > 1;
}

bool differs_from_default(const Table& table, const Setting& setting) {
  const auto given = table.values().find(setting.key);
  return given != table.values().end() &&
         (setting.fallback.empty() ||
          value_text(given->second) != value_text(parse_value(setting, setting.fallback)));
}

std::string joined(const std::vector<std::string>& words) {
  return listed(std::vector<std::string_view>(words.begin(), words.end()), "and");
}

// A fault without a target takes that of the fault that it follows, or the client whose step sets it off.
bool may_strike(const Plan& plan, const FaultPlan& fault, bool server) {
  const std::optional<std::size_t> earlier = fault.after ? fault.after : fault.after_end;
  if (!fault.target.given) return earlier ? may_strike(plan, plan.faults[*earlier], server) : !server;
  const auto is_node = [&](NodeId node) { return server ? plan.is_server(node) : plan.is_client(node); };
  return std::ranges::any_of(fault.target.nodes, is_node) || std::ranges::any_of(fault.each, is_node) ||
         std::ranges::any_of(fault.target.roles, [server](Role role) { return client_role(role) != server; });
}

// As Service::compared_faults names them. A long hold only changes the application's work.
std::vector<std::string> parts_under(const Plan& plan, const FaultPlan& fault) {
  if (fault.kind == FaultKind::long_hold || !plan.has_effect(fault.kind)) return {};
  if (fault.kind != FaultKind::stop && fault.kind != FaultKind::power_loss)
    return {std::string(name(fault.kind))};
  std::vector<std::string> parts;
  for (const bool server : {true, false}) {
    if (may_strike(plan, fault, server))
      parts.push_back(fmt::format("{} of a {}", name(fault.kind), server ? "server" : "client"));
  }
  return parts;
}

class IgnoredList {
 public:
  void add_if(bool idle, std::initializer_list<const Setting*> settings, std::string_view why) {
    if (!idle) return;
    for (const Setting* setting : settings) all.push_back({setting->key, why});
  }

  std::vector<Ignored> all;
};

// Whatever the clients' table. The first reason for a key is the one given.
IgnoredList ignored_everywhere(const Scenario& scenario, const Plan& plan) {
  IgnoredList list{plan.service->ignored(
      {.reads = any_client(plan, reads),
       .downgrades =
           any_client(plan, [](const NodePlan& node) { return node.workload->mode == RoundMode::downgrade; }),
       .jobs = plan.jobs.has_value()})};
  list.add_if(!plan.semantics.servers,
              {&keys::ttl, &keys::reentrant, &keys::servers, &keys::quorum, &keys::service_time,
               &keys::server_sites, &keys::fsync, &client_key::ttl, &client_key::via, &client_key::on_loss,
               &client_key::acquire_timeout, &client_key::try_lock, &client_key::clean_up,
               &client_key::when_down, &client_key::background_rate, &client_key::stop_takes},
              "there is no lock service");
  list.add_if(!plan.semantics.has_ttl(), {&keys::ttl, &client_key::ttl}, "this service's locks have no TTL");
  const std::vector<std::string_view> followed = plan.service->follows();
  for (const Setting* setting : policy_keys) {
    list.add_if(std::ranges::count(followed, setting->key) == 0, {setting},
                "this client library has no such choice");
  }
  list.add_if(!any_client(plan, reenters), {&keys::reentrant}, "no client has `reenter`");
  list.add_if(!any_client(plan, [](const NodePlan& node) { return node.locks.empty(); }),
              {&keys::lock_count, &keys::popularity, &keys::zipf_exponent},
              "every client has `locks` or `own_lock`");
  list.add_if(scenario.settings.integer(keys::lock_count) == 1, {&keys::popularity, &keys::zipf_exponent},
              "there is one lock to choose from");
  list.add_if(scenario.settings.text(keys::popularity) != "zipf", {&keys::zipf_exponent},
              "lock.popularity is not zipf");
  const auto has_latency = [](const Table& site) { return site.has(keys::site::latency); };
  list.add_if(!scenario.sites.empty() && std::ranges::all_of(scenario.sites, has_latency), {&keys::latency},
              "every site has a latency of its own");
  list.add_if(plan.guard == Guard::none, {&client_key::retry_refused},
              "without a guard the resource refuses nothing");
  list.add_if(plan.jobs.has_value(), {&client_key::think, &client_key::rate}, "jobs.every sets the pace");
  list.add_if(!plan.jobs, {&keys::job_mark, &keys::job_jitter}, "without jobs.every there are no jobs");
  list.add_if(!plan.jobs && plan.guard == Guard::unique, {&keys::guard}, "only a job has a key to be unique");
  list.add_if(plan.jobs && plan.jobs->mark != scenario.settings.choice<Jobs::Mark>(keys::job_mark),
              {&keys::job_mark}, "this service always has a job marked, after its effect");
  return list;
}

IgnoredList ignored_by(const NodePlan& client, IgnoredList list) {
  const Workload& work = *client.workload;
  list.add_if(work.rounds == 1, {&client_key::think, &client_key::rate}, "the client has one round");
  list.add_if(work.read_chance == 1, {&client_key::mode}, "every round is a read round");
  list.add_if(!takes_several(client), {&client_key::between_locks, &client_key::lock_order},
              "a round takes one lock");
  list.add_if(!client.locks.empty(), {&client_key::lock_order}, "`locks` gives the order");
  const bool stops_waiting =
      work.try_lock || work.acquire_timeout || work.when_down != WhenDown::wait ||
      (work.stop_on_loss && (takes_several(client) || work.mode == RoundMode::downgrade));
  list.add_if(!stops_waiting, {&client_key::clean_up}, "the client never stops waiting");
  list.add_if(!work.stop_on_loss, {&client_key::stop_takes}, "the client ignores a loss (`on_loss`)");
  list.add_if(!work.policy.renew, {&client_key::renew_every, &client_key::renew_after_error},
              "the client never renews");
  return list;
}

// One note for each reason.
class Reasons {
 public:
  void add(std::string key, std::string_view why) {
    auto entry = std::ranges::find(all_, why, &Entry::first);
    if (entry == all_.end()) entry = all_.insert(entry, {why, {}});
    entry->second.push_back(std::move(key));
  }
  void add(const Table& table, const std::string& prefix, std::span<const Setting* const> settings,
           const IgnoredList& list) {
    for (const Setting* setting : settings) {
      const auto found = std::ranges::find(list.all, setting->key, &Ignored::key);
      if (found != list.all.end() && differs_from_default(table, *setting))
        add(prefix + std::string(setting->key), found->why);
    }
  }
  void write(Plan& plan) const {
    for (const auto& [why, names] : all_) {
      plan.notes.push_back(
          fmt::format("{} {} no effect: {}.", joined(names), names.size() == 1 ? "has" : "have", why));
    }
  }

 private:
  using Entry = std::pair<std::string_view, std::vector<std::string>>;
  std::vector<Entry> all_;
};

}  // namespace

void note_ignored(const Scenario& scenario, Plan& plan) {
  const IgnoredList everywhere = ignored_everywhere(scenario, plan);
  Reasons reasons;
  reasons.add(scenario.settings, "", keys::scenario, everywhere);
  reasons.add(scenario.settings, "", plan.protocol->settings, everywhere);
  for (const protocols::Protocol* other : protocols::built_in_protocols()) {
    if (other->name == plan.protocol->name) continue;
    for (const Setting* setting : other->settings) {
      if (scenario.settings.has(*setting))
        reasons.add(std::string(setting->key), "a protocol reads only the keys under its own name");
    }
  }
  for (std::size_t i = plan.first_client(); i < plan.nodes.size(); ++i) {
    const NodePlan& client = plan.nodes[i];
    if (i > plan.first_client() && client.table == plan.nodes[i - 1].table) continue;
    const std::string table = fmt::format("clients.{}", client.table + 1);
    reasons.add(scenario.clients[client.table], table + ".", client_key::all, ignored_by(client, everywhere));
    if (client.workload->start.lowest() > plan.duration)
      reasons.add(table, "the run ends before its `start`");
  }
  const auto diskless = std::ranges::find(everywhere.all, keys::fsync.key, &Ignored::key);
  for (std::size_t i = 0; i < plan.faults.size() && diskless != everywhere.all.end(); ++i) {
    if (plan.faults[i].kind == FaultKind::slow_disk)
      reasons.add(fmt::format("faults.{} (slow-disk)", i + 1), diskless->why);
  }
  for (std::size_t i = 0; i < plan.faults.size(); ++i) {
    if (!plan.has_effect(plan.faults[i].kind)) {
      reasons.add(fmt::format("faults.{} ({})", i + 1, name(plan.faults[i].kind)),
                  "the service, as it is configured, does no such thing");
    }
  }
  reasons.write(plan);
}

void note_not_compared(const Scenario& scenario, Plan& plan) {
  if (!plan.semantics.servers) return;
  const std::optional<std::vector<std::string_view>> compared = plan.service->compared();
  if (!compared) {
    plan.notes.push_back(
        fmt::format("The `{}` model was never {}.", plan.protocol->name, with_the_real_system));
    return;
  }
  const std::vector<std::string_view> compared_faults = plan.service->compared_faults();
  std::vector<std::string> parts;
  const auto add_if = [&](bool used, std::string part) {
    const auto has_it = [&part](const auto& all) { return std::ranges::find(all, part) != all.end(); };
    if (used && !has_it(*compared) && !has_it(compared_faults) && !has_it(parts))
      parts.push_back(std::move(part));
  };
  // A choice, a switch or a key without a default picks other code, where the rest only tune the same.
  for (const Setting* setting : plan.protocol->settings) {
    const bool variant = setting->type == Setting::Type::choice || setting->type == Setting::Type::boolean ||
                         setting->fallback.empty();
    if (!variant || !differs_from_default(scenario.settings, *setting)) continue;
    const auto& value = scenario.settings.values().find(setting->key)->second;
    add_if(true, fmt::format("{}={}", setting->key, value_text(value)));
  }
  for (const Table& client : scenario.clients) {
    for (const Setting* setting : policy_keys) {
      const bool followed = std::ranges::count(plan.service->follows(), setting->key) > 0;
      add_if(followed && differs_from_default(client, *setting), fmt::format("clients.{}", setting->key));
    }
  }
  for (const FaultPlan& fault : plan.faults) {
    for (std::string& part : parts_under(plan, fault)) add_if(true, std::move(part));
  }
  add_if(plan.loss > 0, "packet loss");
  add_if(plan.service->observers() > 0, fmt::format("{}s", plan.semantics.words.observer));
  add_if(!plan.sites.empty(), "sites");
  add_if(any_client(plan, reads), "read locks");
  add_if(any_client(plan, reenters), "re-entry");
  add_if(plan.locks.size() > 1, "several locks");
  add_if(plan.jobs.has_value(), "jobs");
  add_if(any_client(plan,
                    [](const NodePlan& node) {
                      const Workload& work = *node.workload;
                      return work.try_lock || work.acquire_timeout || work.when_down != WhenDown::wait;
                    }),
         "giving up a wait");
  if (!parts.empty()) plan.notes.push_back(fmt::format("Never {}: {}.", with_the_real_system, joined(parts)));
}

std::vector<std::string> notes_not_compared(const Plan& plan) {
  std::vector<std::string> notes = plan.notes;
  std::erase_if(notes,
                [](const std::string& note) { return note.find(with_the_real_system) == std::string::npos; });
  return notes;
}

}  // namespace locksim::planning
