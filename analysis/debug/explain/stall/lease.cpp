// Why the claim in the way has not ended.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/debug/explain/lease_timer.hpp"
#include "analysis/debug/explain/stall/stall.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {

Mechanism Stall::tell_timer(NodeId server, const ServiceView::Claim& claim) {
  const bool by_rival = semantics_.expiry == Expiry::rivals;
  const NodeId keeper = by_rival ? waiter_ : server;
  const Recording& recording = explainer_.recording;
  const auto timer =
      lease_timer(explainer_, keeper, claim.client, claim.lease, moment_, violation_.at,
                  by_rival ? recording.waiter_clocks : recording.server_clocks[sim::index(server)]);
  if (!timer) return mechanisms::long_lease;
  const std::string lease = fmt::format("{}'s {}", name(claim.client), explainer_.lease_noun());
  const auto starts = [&](Renewed::Why why) {
    return graph_.all<Renewed>(EventId::none, moment_, [&](const Event& event, const Renewed& fact) {
      const bool here = event.node == keeper || (semantics_.leader && !by_rival);
      return here && event.at > violation_.since && fact.why == why && fact.client == claim.client &&
             fact.lease == claim.lease;
    });
  };
  const auto renewals = starts(Renewed::Why::renewed);
  // A rival may see a last renewal well after its holder has stopped.
  const bool stopped = by_rival && (violation_.cause == "dead_holder" || violation_.cause == "paused_holder");
  if (!stopped && !renewals.empty() && violation_.at - renewals.back()->at < timer->ttl &&
      renewals.back()->at - violation_.since > timer->ttl / 10) {
    explainer_.tell(
        *renewals.back(),
        fmt::format("{}'s library is still renewing its {} ({} in this stall), so it does not expire",
                    name(claim.client), explainer_.lease_noun(),
                    renewals.size() == 1 ? "once" : counted(renewals.size(), "time")),
        Rank::essential);
    return mechanisms::renewed_without_work;
  }
  const auto refreshes = starts(Renewed::Why::new_leader);
  for (const Event* refresh : refreshes)
    explainer_.tell(*refresh, timer_start_text(explainer_, *refresh), Rank::essential);
  if (!refreshes.empty()) tell_service_faults(Rank::supporting, violation_.since);
  explainer_.tell(*timer->start, timer_start_text(explainer_, *timer->start), Rank::essential);
  if (timer->ran_slow() && timer->elapsed > timer->ttl) {
    explainer_.tell_clock_faults(keeper, timer->start->at, violation_.at, Rank::essential);
    for (std::size_t i = 0; semantics_.by_quorum() && i < plan_.server_count(); ++i)
      explainer_.tell_clock_faults(sim::node_id(i), timer->start->at, violation_.at, Rank::essential);
    explainer_.tell(violation_.at, last_,
                    fmt::format("{} is {} old, but by {}'s {} it still has {} to run", lease,
                                rounded_text(timer->elapsed), name(keeper), timer->clock,
                                rounded_text(std::max<Duration>(timer->ttl - timer->counted, 0s))),
                    Rank::essential);
    return by_rival ? mechanisms::slow_rival_clock : mechanisms::slow_server_clock;
  }
  if (timer->counted < timer->ttl) {
    explainer_.tell(violation_.at, last_,
                    fmt::format("{} has {} still to run", lease, rounded_text(timer->ttl - timer->counted)),
                    Rank::essential);
  } else {
    explainer_.tell(
        violation_.at, last_,
        fmt::format("the {} of {} were up {} ago, but {} has not yet removed it", rounded_text(timer->ttl),
                    lease, rounded_text(timer->counted - timer->ttl), name(keeper)),
        Rank::essential);
    tell_service_faults(Rank::supporting, violation_.since);
  }
  return refreshes.empty() ? mechanisms::long_lease : mechanisms::refreshed_lease;
}

Mechanism Stall::tell_connection(NodeId server, NodeId client) {
  const bool gone = violation_.cause == "dead_holder";
  const std::string lease = fmt::format("{}'s {}", name(client), explainer_.lease_noun());
  explainer_.tell(violation_.at, last_,
                  gone ? fmt::format("nothing has told {} that {} is dead, so its {} stands", name(server),
                                     lease, explainer_.claim_noun())
                       : fmt::format("{} still has {} open, and its {} has no deadline", name(server), lease,
                                     explainer_.claim_noun()),
                  Rank::essential);
  if (gone) tell_service_faults(Rank::supporting, violation_.since);
  return gone ? mechanisms::vanished_holder : mechanisms::open_connection;
}

Mechanism Stall::tell_stranded(NodeId client, const Event* added) {
  if (added != nullptr) explainer_.tell_context(added->at, last_, false);
  explainer_.tell(violation_.at, last_,
                  fmt::format("{}'s {} belongs to a {} of the {}'s, which is still open", name(client),
                              explainer_.claim_noun(), explainer_.lease_noun(), semantics_.words.observer),
                  Rank::essential);
  return mechanisms::stranded_claim;
}

}  // namespace locksim::explaining
