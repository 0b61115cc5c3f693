#include "analysis/debug/explain/stall/stall.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "analysis/story/narration.hpp"

namespace locksim::explaining {

Mechanism Stall::tell() {
  const Event* request = graph_.find(violation_.event);
  if (request != nullptr) explainer_.tell(*request, Rank::essential);
  tell_bound_and_end();
  const std::string_view cause = violation_.cause;
  if (cause == "deadlock") return tell_deadlock();
  if (cause == "missed_wake_up" && !semantics_.queue) return tell_sleeper();
  if (cause.ends_with("_holder") || cause == "orphan_node" || cause == "missed_wake_up")
    return tell_blocker();
  return tell_service();
}

void Stall::tell_bound_and_end() {
  explainer_.tell(
      violation_.at, last_,
      fmt::format("for {} now, {} has waited and nobody has worked under {}", rounded_text(plan_.max_stall),
                  name(waiter_), lock_text(plan_, violation_.lock)),
      Rank::violation);
  const Event* grant =
      graph_.first<facts::Granted>(last_.id, end_of_run, [&](const Event& event, const auto& fact) {
        return fact.lock == violation_.lock && event.at == violation_.until;
      });
  if (grant != nullptr) explainer_.tell(*grant, "at last " + record_text(plan_, *grant), Rank::essential);
}

NodeId Stall::tell_queue() {
  const ServiceView& service = explainer_.recording.service;
  if (!semantics_.queue || service.latest_leader() == NodeId::none) return NodeId::none;
  std::set<std::pair<NodeId, Mode>> seen;
  std::vector<std::string> queue;
  NodeId twice = NodeId::none;
  for (const ServiceView::Claim& claim : service.queue(violation_.lock)) {
    const bool again = !seen.emplace(claim.client, claim.mode).second;
    if (again && twice == NodeId::none) twice = claim.client;
    queue.push_back(name(claim.client) + (again ? " again" : claim.mode == Mode::read ? " (to read)" : ""));
  }
  explainer_.tell(violation_.at, last_,
                  fmt::format("the queue for {} is {}", lock_text(plan_, violation_.lock), list_text(queue)),
                  Rank::essential);
  return twice;
}

const Event* Stall::first_added(NodeId server, const ServiceView::Claim& claim) const {
  return graph_.first<facts::ClaimAdded>(
      EventId::none, moment_, [&](const Event& event, const facts::ClaimAdded& fact) {
        return (event.node == server || semantics_.leader) && fact.client == claim.client &&
               fact.lock == claim.lock && fact.lease == claim.lease && fact.order == claim.order;
      });
}

void Stall::tell_origin(NodeId client, const Event* added) {
  if (added == nullptr) return;
  // Without a session a claim is its own lease, and the timer's line tells of it.
  if (semantics_.sessions) {
    explainer_.tell(
        *added, fmt::format("{} creates {}'s {}", name(added->node), name(client), explainer_.claim_noun()),
        Rank::essential);
  }
  if (violation_.cause != "orphan_node" && violation_.cause != "deadlock") return;
  explainer_.tell_late_request(*added);
  const auto own = [&](const Event& event, const auto& fact) {
    return event.node == client && fact.lock == violation_.lock;
  };
  const Event* request = graph_.last<facts::Requested>(added->id, own);
  if (request == nullptr) return;
  const Event* gave_up = graph_.first<facts::GaveUp>(request->id, moment_, own);
  const Event* failure =
      gave_up != nullptr ? gave_up : graph_.first<facts::AttemptFailed>(request->id, moment_, own);
  if (failure == nullptr) return;
  explainer_.tell(*failure, Rank::essential);
  tell_blocker_obstacle(client, request->id, next(failure->id));
  for (const Fault& fault : explainer_.recording.faults) {
    if (plan_.is_server(fault.targets.front()) && fault.during(failure->at, failure->at))
      explainer_.tell(fault, Rank::supporting);
  }
}

std::pair<NodeId, const ServiceView::Claim*> Stall::standing_claim(NodeId blocker) const {
  const ServiceView& service = explainer_.recording.service;
  std::pair<NodeId, const ServiceView::Claim*> found{NodeId::none, nullptr};
  if (semantics_.leader) {
    const auto& queue = service.queue(violation_.lock);
    const auto claim = std::ranges::find(queue, blocker, &ServiceView::Claim::client);
    return claim == queue.end() ? found : std::pair(service.latest_leader(), &*claim);
  }
  for (std::size_t i = 0; i < plan_.server_count(); ++i) {
    const NodeId server = sim::node_id(i);
    const auto& claims = service.claims(server, violation_.lock);
    const auto claim = std::ranges::find(claims, blocker, &ServiceView::Claim::client);
    const bool down =
        !explainer_
             .faults_on(server, {FaultKind::crash, FaultKind::stop, FaultKind::power_loss, FaultKind::pause},
                        violation_.at, violation_.at)
             .empty();
    if (claim != claims.end() && (found.second == nullptr || !down)) found = {server, &*claim};
  }
  return found;
}

void Stall::tell_blocker_obstacle(NodeId blocker, EventId after, EventId before) {
  const bool on_resource = violation_.cause == "blocked_holder";
  for (const Event& event : graph_.between(after, before)) {
    if (event.peer == NodeId::none || (event.node != blocker && event.peer != blocker)) continue;
    if (on_resource != (event.node == plan_.resource || event.peer == plan_.resource)) continue;
    const std::optional<Obstacle> obstacle = explainer_.obstacle(event, last_);
    if (obstacle && obstacle->fault != nullptr) return explainer_.tell(event, *obstacle, Rank::essential);
  }
}

void Stall::tell_service_faults(Rank rank, TrueTime first) {
  const auto bears = [&](NodeId node) {
    return plan_.is_server(node) || std::ranges::count(violation_.clients, node) > 0;
  };
  for (const Fault& fault : explainer_.recording.faults) {
    const bool on_clock = fault.kind == FaultKind::clock_step || fault.kind == FaultKind::clock_drift;
    if (on_clock || std::ranges::none_of(fault.targets, bears) || !fault.during(first, violation_.at))
      continue;
    const bool brief = fault.kind == FaultKind::disconnect || !plan_.has_effect(fault.kind) ||
                       (fault.until && *fault.until - fault.at < plan_.max_stall / 15);
    explainer_.tell(fault, fault.during(violation_.at, violation_.at) ? rank
                           : brief                                    ? Rank::context
                                                                      : Rank::supporting);
  }
}

Explanation explain_stall(Explainer& explainer) {
  const Mechanism mechanism = Stall(explainer).tell();
  const std::uint64_t lost = explainer.recording.lost_updates;
  return explainer.finish(
      mechanism, lost == 0 ? "The data is unharmed."
                           : fmt::format("A stall does no harm to the data, but the run also has {}.",
                                         counted(lost, "lost update")));
}

}  // namespace locksim::explaining
