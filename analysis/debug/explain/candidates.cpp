// Which changes to try. Whether they help is for the runs to say.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <set>

#include "analysis/debug/diagnosis/remedies.hpp"
#include "analysis/debug/explain/mechanism.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim {
namespace {

std::shared_ptr<const protocols::Service> default_service(const protocols::Protocol& protocol) {
  const int servers = protocol.default_servers;
  return protocol.configure({}, {servers, servers / 2 + 1, 1min, 1min});
}

class Candidates {
 public:
  explicit Candidates(const Failure& failure) : failure_(failure), plan_(failure.plan) {}

  void add(const Setting& setting, std::string_view value) {
    if (!already(failure_.scenario.settings, setting, value))
      push({fmt::format("{}={}", setting.key, value)});
  }
  void add(const Setting& first, std::string_view value, const Setting& second, std::string_view other) {
    const Table& settings = failure_.scenario.settings;
    if (already(settings, first, value)) return add(second, other);
    if (already(settings, second, other)) return add(first, value);
    push({fmt::format("{}={}", first.key, value), fmt::format("{}={}", second.key, other)});
  }
  void add_for_clients(const Setting& setting, std::string_view value) { push(for_clients(setting, value)); }

  void add_where_set(const Setting& setting, std::string_view value) {
    push(for_clients(setting, value, true));
  }
  // A holder that acts on a deadline of its own, which is before the service's.
  void add_deadline(Duration deadline) {
    std::vector<std::string> changes = for_clients(keys::client::give_up_after, exact_text(deadline));
    if (changes.empty()) return;
    std::ranges::move(for_clients(keys::client::on_loss, "stop"), std::back_inserter(changes));
    push(std::move(changes));
  }

  void add_ttl(Duration ttl) { remedies_.push_back(ttl_remedy(failure_, ttl)); }

  // A mechanism is a judgement, so every remedy that is declared for this kind of failure is tried. Any other
  // setting that the user changed goes back to its default.
  void add_own_settings(bool stall) {
    const Table& settings = failure_.scenario.settings;
    std::set<const Setting*> covered;
    const bool evicts = std::ranges::count(plan_.faults, FaultKind::evict, &FaultPlan::kind) > 0;
    for (const protocols::Semantics::Remedy& declared : plan_.semantics.remedies) {
      const auto fits = [&](std::string_view name) {
        const explaining::Mechanism& mechanism = find_mechanism(name);
        return mechanism.stall == stall &&
               (!mechanism.loss_only || failure_.violation.property == Property::lost_locks) &&
               (evicts || name != explaining::mechanisms::evicted_claim.name);
      };
      if (std::ranges::none_of(declared.against, fits)) continue;
      std::vector<std::string> changes;
      for (const auto& [setting, value] : declared.set) {
        covered.insert(setting);
        if (!already(settings, *setting, value)) changes.push_back(fmt::format("{}={}", setting->key, value));
      }
      push(std::move(changes));
    }
    for (const Setting* setting : plan_.protocol->settings) {
      if (settings.has(*setting) && !covered.contains(setting)) add(*setting, setting->fallback);
    }
  }

  // Those in which no single server can lose a lock, and those whose lock has no deadline to outlast.
  void add_protocols(const protocols::Registry& registry) {
    for (const protocols::Protocol* other : registry) {
      if (other == plan_.protocol) continue;
      const auto service = default_service(*other);
      protocols::Semantics semantics = protocols::usual_semantics(other->structure);
      service->declare(semantics);
      if (!semantics.servers || (semantics.by_primary() && semantics.has_ttl())) continue;
      // A service that hands out jobs is no choice for work that is the clients' own.
      if (plan_.jobs || !service->features().job_marks) remedies_.push_back({.protocol = other});
    }
  }

  std::vector<Remedy> take() { return std::move(remedies_); }

 private:
  static bool already(const Table& table, const Setting& setting, std::string_view value) {
    if (!table.has(setting)) return value == setting.fallback;
    return !value.empty() &&
           value_text(table.values().find(setting.key)->second) == value_text(parse_value(setting, value));
  }

  std::vector<std::string> for_clients(const Setting& setting, std::string_view value,
                                       bool only_where_set = false) const {
    std::vector<std::string> changes;
    for (std::size_t i = 0; i < failure_.scenario.clients.size(); ++i) {
      const Table& client = failure_.scenario.clients[i];
      if (!already(client, setting, value) && (client.has(setting) || !only_where_set)) {
        changes.push_back(fmt::format("clients.{}.{}={}", i + 1, setting.key, value));
      }
    }
    return changes;
  }

  void push(std::vector<std::string> changes) {
    if (!changes.empty()) remedies_.push_back({.protocol = plan_.protocol, .changes = std::move(changes)});
  }

  const Failure& failure_;
  const Plan& plan_;
  std::vector<Remedy> remedies_;
};

// Twice the longest that a client has, or more if that would not outlast the holders of this overlap.
Duration longer_ttl(const Failure& failure) {
  Duration ttl = failure.plan.effective_ttl;
  for (const NodeId client : failure.violation.clients) {
    ttl = std::max(ttl, failure.plan.nodes[sim::index(client)].workload->ttl);
  }
  Duration longest_hold{};
  for (const GrantRecord& grant : failure.result.grants) {
    if (grant.ended && std::ranges::count(failure.violation.clients, grant.client) > 0) {
      longest_hold = std::max(longest_hold, *grant.ended - grant.requested);
    }
  }
  return std::min(ttl * std::max<std::int64_t>(2, (longest_hold + longest_hold / 3) / ttl + 1), max_duration);
}

void add_for_policy(Candidates& candidates, const Failure& failure) {
  const std::vector<std::string_view> followed = failure.plan.service->follows();
  const auto follows = [&](const Setting& setting) { return std::ranges::count(followed, setting.key) > 0; };
  const auto any_client = [&](const auto& test) {
    return std::ranges::any_of(failure.plan.nodes,
                               [&](const NodePlan& node) { return node.workload && test(*node.workload); });
  };
  using Unlock = protocols::Policy::Unlock;
  if (any_client([](const Workload& work) { return !work.policy.renew; }))
    candidates.add_for_clients(keys::client::renew, "true");
  if (any_client([](const Workload& work) { return work.policy.renew_every.has_value(); }))
    candidates.add_for_clients(keys::client::renew_every, "");
  if (any_client([](const Workload& work) { return work.policy.renew_after_error == false; }))
    candidates.add_where_set(keys::client::renew_after_error, "true");
  if (any_client([](const Workload& work) { return work.stop_on_loss; }))
    candidates.add_for_clients(keys::client::stop_takes, "0s");
  if (any_client([](const Workload& work) { return work.policy.unlock == Unlock::retried; }))
    candidates.add_where_set(keys::client::unlock, "guarded");
  const bool repeats_unlock = any_client([](const Workload& work) {
    return work.policy.unlock == Unlock::retried || work.policy.unlock == Unlock::guarded;
  });
  if (repeats_unlock && follows(keys::client::lease_per_acquire))
    candidates.add_for_clients(keys::client::lease_per_acquire, "true");
  const Duration deadline = std::chrono::floor<std::chrono::milliseconds>(failure.plan.effective_ttl / 4 * 3);
  if (failure.violation.cause == "unaware_holder" && follows(keys::client::give_up_after) && deadline > 0s)
    candidates.add_deadline(deadline);
}

void add_for_safety(Candidates& candidates, const Failure& failure) {
  // For jobs, each of these closes the gap between the effect and the mark, which a guard alone leaves open.
  if (failure.plan.jobs) {
    candidates.add(keys::guard, "unique", keys::job_mark, "after");
    candidates.add(keys::guard, "version", keys::job_mark, "together");
    if (failure.plan.service->features().tokens)
      candidates.add(keys::guard, "fence", keys::job_mark, "together");
  } else if (failure.plan.guard != Guard::version && failure.plan.guard != Guard::owner) {
    for (const std::string_view guard : {"fence", "version"}) candidates.add(keys::guard, guard);
  }
  if (failure.plan.server_count() == 0) return;
  if (failure.plan.semantics.has_ttl()) candidates.add_ttl(longer_ttl(failure));
  candidates.add_for_clients(keys::client::on_loss, "stop");
  candidates.add_for_clients(keys::client::when_down, "wait");
  add_for_policy(candidates, failure);
  candidates.add(keys::resource_timeout, "");
  if (failure.plan.semantics.by_quorum() && failure.violation.cause == "double_grant") {
    candidates.add(keys::quorum, "all");
  }
}

void add_for_losses(Candidates& candidates, const Failure& failure) {
  if (failure.plan.semantics.has_ttl()) candidates.add_ttl(longer_ttl(failure));
  add_for_policy(candidates, failure);
  candidates.add_where_set(keys::client::give_up_after, "");
}

void add_for_stalls(Candidates& candidates, const Failure& failure) {
  const Plan& plan = failure.plan;
  const std::string_view cause = failure.violation.cause;
  candidates.add_for_clients(keys::client::clean_up, "true");
  candidates.add_for_clients(keys::client::lock_order, "sorted");
  if (plan.server_count() == 0) return;
  if (std::ranges::count(plan.service->follows(), keys::client::unlock.key) > 0)
    candidates.add_for_clients(keys::client::unlock, "library");
  const Duration shorter =
      std::chrono::ceil<std::chrono::milliseconds>(std::min(plan.ttl, plan.max_stall) / 2);
  if (shorter > 0s && plan.semantics.has_ttl()) candidates.add_ttl(shorter);
  if (cause == "deadlock" && shorter > 0s)
    candidates.add_for_clients(keys::client::acquire_timeout, exact_text(shorter));
  if (cause == "blocked_holder" && shorter > 0s) candidates.add(keys::resource_timeout, exact_text(shorter));
  if (cause == "no_quorum" || cause == "no_leader")
    candidates.add(keys::servers, std::to_string(std::min(plan.cluster.servers + 2, 51)));
}

}  // namespace

Remedy ttl_remedy(const Failure& failure, Duration ttl) {
  Remedy remedy{.protocol = failure.plan.protocol,
                .changes = {fmt::format("{}={}", keys::ttl.key, exact_text(ttl))},
                .ttl = ttl};
  for (std::size_t i = 0; i < failure.scenario.clients.size(); ++i) {
    if (failure.scenario.clients[i].has(keys::client::ttl))
      remedy.changes.push_back(fmt::format("clients.{}.ttl={}", i + 1, exact_text(ttl)));
  }
  return remedy;
}

std::vector<Remedy> candidate_remedies(const Failure& failure, const protocols::Registry& registry) {
  const Property property = failure.violation.property;
  Candidates candidates(failure);
  if (property == Property::progress) {
    add_for_stalls(candidates, failure);
  } else if (property == Property::lost_locks) {
    add_for_losses(candidates, failure);
  } else if (property != Property::consensus) {
    add_for_safety(candidates, failure);
  }
  if (failure.plan.cluster.quorum != failure.plan.cluster.servers / 2 + 1 &&
      failure.plan.server_count() > 0) {
    candidates.add(keys::quorum, "majority");
  }
  candidates.add_own_settings(property == Property::progress);
  // Another protocol has other invariants, or none.
  if (property != Property::consensus) candidates.add_protocols(registry);
  return candidates.take();
}

}  // namespace locksim
