// How a healthy holder came to lose its lock.

#include <fmt/core.h>

#include "analysis/debug/explain/claim.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

// What was wrong with the servers in that time. Says whether one had its storage blocked for most of it.
bool tell_server_faults(Explainer& explainer, TrueTime first, TrueTime last) {
  bool blocked = false;
  for (const Fault& fault : explainer.recording.faults) {
    const bool on_clock = fault.kind == FaultKind::clock_step || fault.kind == FaultKind::clock_drift;
    if (on_clock || !explainer.plan.is_server(fault.targets.front()) || !fault.during(first, last) ||
        !explainer.plan.has_effect(fault.kind))
      continue;
    explainer.tell(fault, Rank::essential);
    blocked |= 2 * explainer.time_under(fault.targets.front(), FaultKind::defrag, first, last) > last - first;
  }
  return blocked;
}

// The library reported the loss while the service still had the claim.
Mechanism tell_early_report(Explainer& explainer, const Section& section, const Event& report) {
  const Plan& plan = explainer.plan;
  const NodeId client = section.client();
  const Workload& workload = *plan.nodes[sim::index(client)].workload;
  if (report.at == section.granted->at && explainer.semantics.sessions) return mechanisms::dead_lease_grant;
  const Event* renewed =
      explainer.graph.last<facts::DeadlineMoved>(report.id, [&](const Event& event, const auto& fact) {
        return event.node == client && fact.lease == section.grant().grant.lease &&
               event.id > section.granted->id;
      });
  const Event& contact = renewed != nullptr ? *renewed : *section.granted;
  if (renewed != nullptr) {
    explainer.tell(contact,
                   fmt::format("{} hears that its {} stands, for the last time", explainer.name(client),
                               explainer.lease_noun()),
                   Rank::supporting);
  }
  explainer.tell_clock_faults(client, contact.at, report.at, Rank::essential);
  const bool early = 2 * (report.at - contact.at) < plan.service->effective_ttl(workload.ttl);
  const bool runs_out = explainer.semantics.has_ttl() && !renews(explainer, client);
  if (runs_out && !early) return tell_overstay(explainer, section, report);

  const bool held_up = tell_obstacles(explainer, contact.id, report, [&](const Event& event) {
    return (event.node == client && plan.is_server(event.peer)) ||
           (event.peer == client && plan.is_server(event.node));
  });
  const bool blocked = !held_up && tell_server_faults(explainer, contact.at, report.at);
  if (!explainer.semantics.has_ttl()) return mechanisms::dropped_connection;
  const auto own = [&](const Event& event, const auto&) { return event.node == client; };
  if (const Event* stopped = explainer.graph.first<facts::RenewalStopped>(contact.id, report.id, own)) {
    explainer.tell(*stopped, Rank::essential);
    return mechanisms::renewal_stopped;
  }
  if (blocked) return mechanisms::blocked_storage;
  return early ? mechanisms::quick_to_give_up : mechanisms::renewal_unanswered;
}

std::string aftermath_text(const Explainer& explainer, const Section& section) {
  const NodeId client = section.client();
  const Event* told = explainer.graph.first<facts::LossReported>(
      section.granted->id, section.ended != nullptr ? section.ended->id : end_of_run,
      [&](const Event& event, const auto& fact) {
        return event.node == client && fact.lock == explainer.violation.lock;
      });
  const auto when = [&](const Event& event) {
    const Duration later = event.at - explainer.violation.at;
    return later == 0s ? "at once" : rounded_text(later) + " later";
  };
  return fmt::format("{} is {}, and {}.", explainer.name(client),
                     told != nullptr ? "told " + when(*told) : "not told",
                     section.ended != nullptr ? "leaves its critical section " + when(*section.ended)
                                              : "is still in its critical section when the run ends");
}

}  // namespace

Explanation explain_lost_lock(Explainer& explainer) {
  const Violation& loss = explainer.violation;
  const std::optional<Section> section = explainer.section(loss.clients.front(), next(loss.event));
  if (!section) throw LimitExceeded("the grant behind this loss lies too many events back to explain it");
  const Event& moment = *explainer.graph.find(loss.event);
  explainer.tell(*section->granted, Rank::essential);

  // A library that finds its claim gone from too many independent servers may be the first to notice.
  const bool reported = moment.payload.is<facts::LossReported>();
  std::optional<Mechanism> mechanism;
  if (!reported || (explainer.semantics.by_quorum() && renews(explainer, section->client())))
    mechanism = tell_loss(explainer, Claim(explainer, *section, next(moment.id)), moment, false);
  if (!mechanism)
    mechanism = reported ? tell_early_report(explainer, *section, moment) : mechanisms::forgotten_claim;

  explainer.tell(moment, violation_text(explainer.plan, loss), Rank::violation);
  explainer.tell_context(section->granted->at, moment, true);
  return explainer.finish(*mechanism, aftermath_text(explainer, *section));
}

}  // namespace locksim::explaining
