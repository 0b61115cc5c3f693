// Clients that wait for each other.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/debug/explain/stall/stall.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {

Mechanism Stall::tell_deadlock() {
  for (const NodeId client : violation_.clients) {
    const Event* request = last_by<facts::Requested>(client);
    if (request == nullptr) continue;
    const Event* round = last_by<facts::RoundEnded>(client);
    for (const Event* grant :
         graph_.all<facts::Granted>(round != nullptr ? round->id : EventId::none, moment_,
                                    [&](const Event& event, const auto&) { return event.node == client; })) {
      explainer_.tell(*grant, Rank::essential);
    }
    explainer_.tell(*request, Rank::essential);
    const Event* asked = last_by<facts::Asked>(client);
    const NodeId watched = asked != nullptr ? asked->as<facts::Asked>().watched : NodeId::none;
    if (watched != NodeId::none)
      explainer_.tell(*asked,
                      fmt::format("{} watches {}'s {}", name(client), name(watched), explainer_.claim_noun()),
                      Rank::supporting);
  }
  const auto renewals =
      graph_.all<Renewed>(violation_.event, moment_, [&](const Event&, const Renewed& fact) {
        return fact.why == Renewed::Why::renewed && std::ranges::count(violation_.clients, fact.client) > 0;
      });
  if (!renewals.empty()) {
    explainer_.tell(*renewals.back(),
                    fmt::format("their libraries go on renewing, so no {} expires", explainer_.lease_noun()),
                    Rank::essential);
  }
  const NodeId twice = tell_queue();
  if (twice == NodeId::none) return mechanisms::deadlock;
  const auto [server, claim] = standing_claim(twice);
  tell_origin(twice, first_added(server, *claim));
  return mechanisms::orphan_claim;
}

}  // namespace locksim::explaining
