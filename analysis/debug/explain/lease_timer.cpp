#include "analysis/debug/explain/lease_timer.hpp"

#include <fmt/core.h>

namespace locksim::explaining {

std::optional<LeaseTimer> lease_timer(const Explainer& explainer, NodeId server, NodeId client, LeaseId lease,
                                      EventId before, TrueTime now, const Clocks& clocks) {
  const bool replicated = explainer.semantics.expiry == Expiry::primary;
  const Event* start =
      explainer.graph.last<facts::LeaseRenewed>(before, [&](const Event& event, const auto& fact) {
        return fact.client == client && fact.lease == lease && (event.node == server || replicated);
      });
  if (start == nullptr) return std::nullopt;
  const bool by_wall = explainer.semantics.clock == protocols::Semantics::Clock::wall;
  const Clocks& then = start->stated->clocks;
  const Duration gained =
      by_wall ? clocks.wall_error - then.wall_error : clocks.monotonic_error - then.monotonic_error;
  return LeaseTimer{start, start->as<facts::LeaseRenewed>().ttl, now - start->at, now - start->at + gained,
                    by_wall ? "wall clock" : "monotonic clock"};
}

std::string timer_start_text(const Explainer& explainer, const Event& start) {
  using Why = facts::LeaseRenewed::Why;
  const auto& fact = start.as<facts::LeaseRenewed>();
  const std::string lease = fmt::format("{}'s {}", explainer.name(fact.client), explainer.lease_noun());
  const std::string& server = explainer.name(start.node);
  if (explainer.semantics.expiry == Expiry::rivals) {
    return fmt::format("{} starts to count {} on its own clock, as it {}", server, rounded_text(fact.ttl),
                       fact.why == Why::granted ? "first sees " + lease : "sees " + lease + " renewed");
  }
  if (fact.why == Why::new_leader)
    return fmt::format("{}, as new leader, gives {} a fresh {}", server, lease, rounded_text(fact.ttl));
  return fmt::format("{} {} {} for {}", server,
                     fact.why != Why::granted                           ? "renews"
                     : explainer.lease_noun() == explainer.claim_noun() ? "sets"
                                                                        : "grants",
                     lease, rounded_text(fact.ttl));
}

}  // namespace locksim::explaining
