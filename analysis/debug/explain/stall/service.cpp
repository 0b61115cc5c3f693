// Stalls for which no claim is to blame.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "analysis/debug/explain/stall/stall.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {

Mechanism Stall::tell_service() {
  // What happened just before the stall may be what started it.
  const TrueTime lead_up = violation_.since - plan_.effective_ttl / 5;
  tell_service_faults(Rank::essential, lead_up);
  explainer_.tell_context(lead_up, last_, false);
  tell_attempts();
  const std::string servers = names_text(plan_, violation_.servers);
  const std::string_view cause = violation_.cause;
  const auto conclude = [&](const Mechanism& mechanism, std::string text) {
    explainer_.tell(violation_.at, last_, std::move(text), Rank::essential);
    return mechanism;
  };
  if (cause == "no_quorum") {
    const std::size_t able = static_cast<std::size_t>(plan_.cluster.servers) - violation_.servers.size();
    if (semantics_.consensus) {
      return conclude(mechanisms::no_quorum,
                      fmt::format("no running server is in touch with a quorum, {} of {}",
                                  plan_.cluster.quorum, plan_.cluster.servers));
    }
    return conclude(mechanisms::no_quorum, fmt::format("without {}, {} left: too few", servers,
                                                       counted(able, "server is", "servers are")));
  }
  if (cause == "cut_off" && violation_.servers.empty() && semantics_.gateways) {
    return conclude(mechanisms::waiter_cut_off,
                    fmt::format("no {} connects {} to a working service", semantics_.words.observer,
                                name(violation_.clients.back())));
  }
  if (cause == "cut_off" && violation_.servers.empty()) {
    return conclude(
        mechanisms::waiter_cut_off,
        fmt::format("it is {}'s turn, but it cannot reach the service", name(violation_.clients.back())));
  }
  if (cause == "cut_off") {
    return conclude(
        mechanisms::waiter_cut_off,
        fmt::format("{} cannot reach {}, and has no way to a working service", name(waiter_), servers));
  }
  if (cause == "silent_server") {
    tell_hanging_call(lead_up);
    return conclude(mechanisms::silent_server, fmt::format("the service works, but {} hears nothing from {}",
                                                           name(violation_.clients.back()), servers));
  }
  if (cause == "client_ahead") return tell_refusals();
  if (cause == "no_leader")
    return conclude(mechanisms::no_leader, "enough servers are running and in touch, but none of them leads");
  if (cause == "contention")
    return conclude(mechanisms::contention,
                    fmt::format("{} all keep trying, and none wins", names_text(plan_, violation_.clients)));
  return conclude(mechanisms::slow_service,
                  fmt::format("{} can reach the service, and no claim stands in its way", name(waiter_)));
}

void Stall::tell_attempts() {
  std::map<std::string_view, std::vector<const Event*>> by_reason;
  for (const Event* failure : graph_.all<facts::AttemptFailed>(
           violation_.event, moment_,
           [&](const Event& event, const auto&) { return event.node == waiter_; })) {
    by_reason[failure->as<facts::AttemptFailed>().why].push_back(failure);
  }
  for (const auto& [why, failures] : by_reason) {
    const std::string more =
        failures.size() > 1 ? fmt::format(" (the first of {} such attempts)", failures.size()) : "";
    explainer_.tell(*failures.front(), record_text(plan_, *failures.front()) + more, Rank::essential);
  }
}

void Stall::tell_hanging_call(TrueTime first) {
  for (const Event& event : graph_.between(EventId::none, moment_)) {
    if (event.at < first || event.kind != RecordKind::send || event.node != violation_.clients.back())
      continue;
    if (event.payload.type().traffic != sim::Traffic::request ||
        std::ranges::count(violation_.servers, event.peer) == 0)
      continue;
    if (const auto obstacle = explainer_.obstacle(event, last_))
      return explainer_.tell(event, *obstacle, Rank::essential);
  }
}

Mechanism Stall::tell_refusals() {
  const NodeId client = violation_.clients.back();
  const auto refusals = graph_.all<facts::ClientRefused>(
      EventId::none, moment_, [client](const Event&, const auto& fact) { return fact.client == client; });
  for (const Fault& fault : explainer_.recording.faults) {
    if (fault.kind == FaultKind::restore || fault.kind == FaultKind::disk_loss)
      explainer_.tell(fault, Rank::essential);
  }
  if (!refusals.empty()) {
    explainer_.tell(*refusals.back(),
                    fmt::format("{} ({} so far)", record_text(plan_, *refusals.back()),
                                counted(refusals.size(), "refusal")),
                    Rank::essential);
  }
  return mechanisms::client_ahead;
}

}  // namespace locksim::explaining
