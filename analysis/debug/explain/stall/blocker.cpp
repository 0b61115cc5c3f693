// A waiter behind a claim, or asleep beside a free lock.

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/debug/explain/stall/stall.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {

Mechanism Stall::tell_blocker() {
  const NodeId blocker = violation_.clients.back();
  const auto [server, claim] = standing_claim(blocker);
  const Event* added = claim != nullptr ? first_added(server, *claim) : nullptr;
  tell_blocker_state(blocker, added);
  if (claim == nullptr) return mechanisms::long_lease;
  const bool orphan = violation_.cause == "orphan_node", missed = violation_.cause == "missed_wake_up";
  if (semantics_.shared_connections && (orphan || violation_.cause == "dead_holder"))
    return tell_stranded(blocker, added);
  if (orphan || missed) {
    const bool twice = tell_queue() == blocker;
    const std::string_view but = missed  ? "has not been woken"
                                 : twice ? "knows only of its later one"
                                         : "does not count on it";
    const std::string_view place = semantics_.queue ? "first in line" : "in the way";
    explainer_.tell(violation_.at, last_,
                    fmt::format("{}'s {} is {}, but {} {}", name(blocker), explainer_.claim_noun(), place,
                                name(blocker), but),
                    Rank::essential);
  }
  if (missed) {
    tell_blocker_obstacle(blocker, added != nullptr ? added->id : violation_.event, moment_);
    return mechanisms::missed_wake_up;
  }
  if (orphan && tell_surplus_holds(*claim)) return mechanisms::surplus_hold;
  const Mechanism why_standing =
      semantics_.has_ttl() ? tell_timer(server, *claim) : tell_connection(server, blocker);
  const bool slow_clock = why_standing.name == mechanisms::slow_server_clock.name ||
                          why_standing.name == mechanisms::slow_rival_clock.name;
  return orphan && !slow_clock ? mechanisms::orphan_claim : why_standing;
}

void Stall::tell_blocker_state(NodeId blocker, const Event* added) {
  const auto section = explainer_.section(blocker, moment_);
  const bool held = section && (added == nullptr || section->granted->id > added->id);
  const TrueTime since = added != nullptr ? std::min(added->at, violation_.since) : violation_.since;
  std::vector<const Fault*> faults = explainer_.faults_on(
      blocker, {FaultKind::crash, FaultKind::stop, FaultKind::power_loss}, since, violation_.at);
  for (const Fault* fault :
       explainer_.faults_on(blocker, {FaultKind::pause, FaultKind::hang}, violation_.at, violation_.at))
    faults.push_back(fault);
  for (const Fault* fault : faults) explainer_.tell(*fault, Rank::essential);
  // The cause is the one in force as the bound passes. Others may have had their turn before it.
  if (!faults.empty() &&
      std::ranges::min(faults, {}, &Fault::at)->at > violation_.since + plan_.max_stall / 10) {
    tell_service_faults(Rank::supporting, violation_.since);
    explainer_.tell_context(violation_.since, last_, false);
    if (const Event* request = graph_.find(violation_.event)) {
      explainer_.tell(violation_.since, *request,
                      fmt::format("the stall begins, well before {}", fault_noun(plan_, *faults.front())),
                      Rank::essential);
    }
  }
  if (!held) return tell_origin(blocker, added);

  explainer_.tell(*section->granted, Rank::essential);
  const Event* left = section->ended;
  if (left != nullptr && left->id < moment_ && left->kind == RecordKind::fact) {
    explainer_.tell(*left,
                    fmt::format("{}, but its {} stays", record_text(plan_, *left), explainer_.claim_noun()),
                    Rank::essential);
    return tell_blocker_obstacle(blocker, left->id, moment_);
  }
  const Event* request = last_by<facts::Requested>(blocker);
  if (request != nullptr && request->id > section->granted->id) explainer_.tell(*request, Rank::essential);
  if (violation_.cause == "blocked_holder") tell_blocker_obstacle(blocker, section->granted->id, moment_);
}

bool Stall::tell_surplus_holds(const ServiceView::Claim& claim) {
  const Event *raised = nullptr, *left_over = nullptr;
  std::int64_t count = 1;
  for (const Event* event : graph_.all<facts::HoldsCounted>(
           EventId::none, moment_, [&](const Event&, const facts::HoldsCounted& fact) {
             return fact.lock == claim.lock && fact.client == claim.client && fact.lease == claim.lease;
           })) {
    const std::int64_t before = std::exchange(count, event->as<facts::HoldsCounted>().count);
    const auto section = explainer_.section(claim.client, event->id);
    const bool inside = section && (section->ended == nullptr || section->ended->id > event->id);
    if (count > before && left_over == nullptr) raised = event;
    if (count < before && !inside && left_over == nullptr) left_over = event;
  }
  if (raised == nullptr || left_over == nullptr) return false;
  const Event* request = graph_.last<facts::Requested>(
      raised->id, [&](const Event& event, const auto&) { return event.node == claim.client; });
  if (request != nullptr) tell_blocker_obstacle(claim.client, request->id, raised->id);
  explainer_.tell(*raised, record_text(plan_, *raised) + ", since an acquire has run again", Rank::essential);
  explainer_.tell(*left_over,
                  fmt::format("{}: the release takes off only one hold", record_text(plan_, *left_over)),
                  Rank::essential);
  return true;
}

Mechanism Stall::tell_sleeper() {
  const Event* sleep = last_by<facts::AwaitsRelease>(waiter_);
  const EventId since = sleep != nullptr ? sleep->id : violation_.event;
  if (sleep != nullptr) explainer_.tell(*sleep, Rank::essential);
  const Event* removal = graph_.first<facts::ClaimRemoved>(
      since, moment_, [&](const Event&, const auto& fact) { return fact.lock == violation_.lock; });
  if (removal != nullptr) explainer_.tell(*removal, Rank::essential);
  const TrueTime first = sleep != nullptr ? sleep->at : violation_.since;
  for (const Fault& fault : explainer_.recording.faults) {
    const auto bears = [&](NodeId node) { return node == waiter_ || plan_.is_server(node); };
    if (std::ranges::any_of(fault.targets, bears) && fault.during(first, violation_.at))
      explainer_.tell(fault, Rank::essential);
  }
  explainer_.tell(violation_.at, last_,
                  fmt::format("{} is free, but no word of that has reached {}, which sleeps on",
                              lock_text(plan_, violation_.lock), name(waiter_)),
                  Rank::essential);
  return mechanisms::missed_wake_up;
}

}  // namespace locksim::explaining
