// Who waited, on what, and why nothing freed it.

#include <fmt/core.h>

#include "analysis/explain/lease_timer.hpp"
#include "analysis/narration.hpp"

namespace locksim::explaining {
namespace {

using protocols::Structure;
using Renewed = facts::LeaseRenewed;

class Stall {
 public:
  explicit Stall(Inquiry& inquiry)
      : inquiry_(inquiry),
        plan_(inquiry.plan),
        graph_(inquiry.graph),
        violation_(inquiry.violation),
        waiter_(violation_.clients.front()),
        moment_(next(inquiry.recording.moment)),
        last_(graph_.between(EventId::none, moment_).back()) {}

  Mechanism tell() {
    const Event* request = graph_.find(violation_.event);
    if (request != nullptr) inquiry_.tell(*request, Rank::essential);
    tell_bound_and_end();
    const std::string_view cause = violation_.cause;
    if (cause == "deadlock") return tell_deadlock();
    if (cause.ends_with("_holder") || cause == "orphan_node" || cause == "missed_wake_up")
      return tell_blocker();
    return tell_service();
  }

 private:
  const std::string& name(NodeId node) const { return inquiry_.name(node); }
  template <class Fact>
  const Event* last_by(NodeId node) const {
    return graph_.last<Fact>(moment_, [node](const Event& event, const auto&) { return event.node == node; });
  }

  void tell_bound_and_end() {
    const Event* request = graph_.find(violation_.event);
    inquiry_.tell(
        violation_.at, last_,
        fmt::format("for {} now, {} has waited and nobody has worked under {}", rounded_text(plan_.max_stall),
                    name(waiter_), lock_text(plan_, violation_.lock)),
        Rank::violation);
    const Event* grant =
        graph_.first<facts::Granted>(last_.id, end_of_run, [&](const Event& event, const auto& fact) {
          return fact.lock == violation_.lock && event.at == violation_.until;
        });
    if (grant != nullptr) inquiry_.tell(*grant, "at last " + record_text(plan_, *grant), Rank::essential);
    if (request != nullptr && !violation_.cause.ends_with("_holder"))
      inquiry_.tell_context(request->id, last_);
  }

  Mechanism tell_deadlock() {
    for (const NodeId client : violation_.clients) {
      const Event* request = last_by<facts::Requested>(client);
      if (request == nullptr) continue;
      const Event* round = last_by<facts::RoundEnded>(client);
      for (const Event* grant : graph_.all<facts::Granted>(
               round != nullptr ? round->id : EventId::none, moment_,
               [&](const Event& event, const auto&) { return event.node == client; })) {
        inquiry_.tell(*grant, Rank::essential);
      }
      inquiry_.tell(*request, Rank::essential);
    }
    const auto renewals =
        graph_.all<Renewed>(violation_.event, moment_, [&](const Event&, const Renewed& fact) {
          return fact.why == Renewed::Why::renewed && std::ranges::count(violation_.clients, fact.client) > 0;
        });
    if (!renewals.empty()) {
      inquiry_.tell(*renewals.back(),
                    fmt::format("their libraries go on renewing, so no {} expires", inquiry_.lease_noun()),
                    Rank::essential);
    }
    return mechanisms::deadlock;
  }

  // The blocker's claim that stands first, and a server that has it. Without a leader, the one that began
  // last.
  std::pair<NodeId, const ServiceView::Claim*> standing_claim(NodeId blocker) const {
    const ServiceView& service = inquiry_.recording.service;
    std::pair<NodeId, const ServiceView::Claim*> found{NodeId::none, nullptr};
    for (std::size_t i = 0; i < plan_.server_count(); ++i) {
      const NodeId server = sim::node_id(i);
      if (!inquiry_.is(Structure::independent) && server != service.latest_leader()) continue;
      const auto& claims = service.claims(server, violation_.lock);
      const auto claim = std::ranges::find(claims, blocker, &ServiceView::Claim::client);
      const bool down = !inquiry_
                             .faults_on(server, {FaultKind::crash, FaultKind::power_loss, FaultKind::pause},
                                        violation_.at, violation_.at)
                             .empty();
      if (claim != claims.end() && (found.second == nullptr || !down)) found = {server, &*claim};
    }
    return found;
  }

  // What the blocker did, and what stopped it.
  void tell_blocker_state(NodeId blocker, const Event* added) {
    const auto section = inquiry_.section(blocker, moment_);
    const bool held = section && (added == nullptr || section->granted->id > added->id);
    if (held) inquiry_.tell(*section->granted, Rank::essential);
    const TrueTime since = added != nullptr ? std::min(added->at, violation_.since) : violation_.since;
    for (const Fault* fault :
         inquiry_.faults_on(blocker, {FaultKind::pause, FaultKind::hang}, violation_.since, violation_.at)) {
      inquiry_.tell(*fault, Rank::essential);
    }
    for (const Fault* fault :
         inquiry_.faults_on(blocker, {FaultKind::crash, FaultKind::power_loss}, since, violation_.at)) {
      inquiry_.tell(*fault, Rank::essential);
    }
    const EventId first = added != nullptr ? added->id : violation_.event;
    if (held && section->ended != nullptr && section->ended->id < moment_ &&
        section->ended->kind == RecordKind::fact) {
      inquiry_.tell(
          *section->ended,
          fmt::format("{}, but its {} stays", record_text(plan_, *section->ended), inquiry_.claim_noun()),
          Rank::essential);
    }
    const Event* gave_up = graph_.first<facts::GaveUp>(
        first, moment_, [&](const Event& event, const auto&) { return event.node == blocker; });
    if (gave_up != nullptr && !held) {
      inquiry_.tell(*gave_up,
                    fmt::format("{}; its {} stays", record_text(plan_, *gave_up), inquiry_.claim_noun()),
                    Rank::essential);
    }
    const Event* request = last_by<facts::Requested>(blocker);
    if (held && request != nullptr && request->id > section->granted->id)
      inquiry_.tell(*request, Rank::essential);
    tell_blocker_obstacle(blocker, first);
  }

  // Its wait for the resource, or the message whose loss left its claim behind.
  void tell_blocker_obstacle(NodeId blocker, EventId since) {
    const bool on_resource = violation_.cause == "blocked_holder";
    if (!on_resource && violation_.cause != "orphan_node" && violation_.cause != "missed_wake_up") return;
    for (const Event& event : graph_.between(since, moment_)) {
      if (event.node != blocker && event.peer != blocker) continue;
      if (event.peer == NodeId::none ||
          on_resource != (event.node == plan_.resource || event.peer == plan_.resource))
        continue;
      const std::optional<Obstacle> obstacle = inquiry_.obstacle(event, last_);
      if (!obstacle || obstacle->fault == nullptr) continue;
      inquiry_.tell(event, *obstacle, Rank::essential);
      return;
    }
  }

  // Why the lease has not ended.
  Mechanism tell_timer(NodeId server, const ServiceView::Claim& claim) {
    const auto timer = lease_timer(inquiry_, server, claim.client, claim.lease, moment_, violation_.at,
                                   inquiry_.recording.server_clocks[sim::index(server)]);
    if (!timer) return mechanisms::long_lease;
    const std::string lease = fmt::format("{}'s {}", name(claim.client), inquiry_.lease_noun());
    const auto starts = [&](Renewed::Why why) {
      return graph_.all<Renewed>(EventId::none, moment_, [&](const Event& event, const Renewed& fact) {
        const bool here = event.node == server || !inquiry_.is(Structure::independent);
        return here && event.at > violation_.since && fact.why == why && fact.client == claim.client &&
               fact.lease == claim.lease;
      });
    };
    const auto renewals = starts(Renewed::Why::renewed);
    if (!renewals.empty() && violation_.at - renewals.back()->at < timer->ttl &&
        renewals.back()->at - violation_.since > timer->ttl / 10) {
      inquiry_.tell(
          *renewals.back(),
          fmt::format("{}'s library is still renewing its {} ({} in this stall), so it does not expire",
                      name(claim.client), inquiry_.lease_noun(), counted(renewals.size(), "time")),
          Rank::essential);
      return mechanisms::renewed_without_work;
    }
    const auto refreshes = starts(Renewed::Why::new_leader);
    for (const Event* refresh : refreshes)
      inquiry_.tell(*refresh, timer_start_text(inquiry_, *refresh), Rank::essential);
    if (!refreshes.empty()) tell_service_faults(Rank::supporting);
    inquiry_.tell(*timer->start, timer_start_text(inquiry_, *timer->start), Rank::essential);
    if (timer->ran_slow()) {
      for (std::size_t i = 0; i < plan_.server_count(); ++i) {
        if (sim::node_id(i) == server || inquiry_.is(Structure::independent))
          inquiry_.tell_clock_faults(sim::node_id(i), timer->start->at, violation_.at, Rank::essential);
      }
      inquiry_.tell(violation_.at, last_,
                    fmt::format("{} is {} old, but by {}'s {} it has {} of its {} left", lease,
                                rounded_text(timer->elapsed), name(server), timer->clock,
                                rounded_text(timer->ttl - timer->counted), rounded_text(timer->ttl)),
                    Rank::essential);
      return mechanisms::slow_server_clock;
    }
    if (timer->counted < timer->ttl) {
      inquiry_.tell(violation_.at, last_,
                    fmt::format("{} has {} still to run", lease, rounded_text(timer->ttl - timer->counted)),
                    Rank::essential);
    } else {
      inquiry_.tell(
          violation_.at, last_,
          fmt::format("the {} of {} were up {} ago, but {} has not yet removed it", rounded_text(timer->ttl),
                      lease, rounded_text(timer->counted - timer->ttl), name(server)),
          Rank::essential);
      tell_service_faults(Rank::supporting);
    }
    return refreshes.empty() ? mechanisms::long_lease : mechanisms::refreshed_lease;
  }

  Mechanism tell_blocker() {
    const NodeId blocker = violation_.clients.back();
    const auto [server, claim] = standing_claim(blocker);
    const auto is_it = [&, wanted = claim](const Event&, const facts::ClaimAdded& fact) {
      return wanted != nullptr && fact.client == blocker && fact.lock == wanted->lock &&
             fact.lease == wanted->lease && fact.order == wanted->order;
    };
    const Event* added = graph_.first<facts::ClaimAdded>(EventId::none, moment_, is_it);
    tell_blocker_state(blocker, added);
    if (claim == nullptr) return mechanisms::long_lease;
    const bool orphan = violation_.cause == "orphan_node", missed = violation_.cause == "missed_wake_up";
    const auto section = inquiry_.section(blocker, moment_);
    if (added != nullptr && (!section || section->granted->id < added->id)) {
      inquiry_.tell(
          *added, fmt::format("{} creates {}'s {}", name(added->node), name(blocker), inquiry_.claim_noun()),
          Rank::essential);
    }
    if (orphan || missed) {
      inquiry_.tell(violation_.at, last_,
                    fmt::format("{}'s {} is first in line, but {} {}", name(blocker), inquiry_.claim_noun(),
                                name(blocker), missed ? "has not been woken" : "does not count on it"),
                    Rank::essential);
    }
    if (missed) return mechanisms::missed_wake_up;
    const Mechanism why_standing = tell_timer(server, *claim);
    return orphan && why_standing.name != mechanisms::slow_server_clock.name ? mechanisms::orphan_claim
                                                                             : why_standing;
  }

  // Those in force as the bound passes matter most.
  void tell_service_faults(Rank rank) {
    for (const Fault& fault : inquiry_.recording.faults) {
      const auto bears = [&](NodeId node) {
        return plan_.is_server(node) || std::ranges::count(violation_.clients, node) > 0;
      };
      const bool on_clock = fault.kind == FaultKind::clock_step || fault.kind == FaultKind::clock_drift ||
                            fault.kind == FaultKind::hang;
      if (on_clock || std::ranges::none_of(fault.targets, bears) ||
          !fault.during(violation_.since, violation_.at))
        continue;
      inquiry_.tell(fault, fault.during(violation_.at, violation_.at) ? rank : Rank::supporting);
    }
  }

  void tell_attempts() {
    std::map<std::string_view, std::vector<const Event*>> by_reason;
    for (const Event* failure : graph_.all<facts::AttemptFailed>(
             violation_.event, moment_,
             [&](const Event& event, const auto&) { return event.node == waiter_; })) {
      by_reason[failure->as<facts::AttemptFailed>().why].push_back(failure);
    }
    for (const auto& [why, failures] : by_reason) {
      const std::string more =
          failures.size() > 1 ? fmt::format(" (the first of {} such attempts)", failures.size()) : "";
      inquiry_.tell(*failures.front(), record_text(plan_, *failures.front()) + more, Rank::essential);
    }
  }

  Mechanism tell_service() {
    tell_service_faults(Rank::essential);
    tell_attempts();
    const std::string servers = names_text(plan_, violation_.servers);
    const std::string_view cause = violation_.cause;
    const auto conclude = [&](const Mechanism& mechanism, std::string text) {
      inquiry_.tell(violation_.at, last_, std::move(text), Rank::essential);
      return mechanism;
    };
    if (cause == "no_quorum") {
      const std::size_t able = static_cast<std::size_t>(plan_.cluster.servers) - violation_.servers.size();
      if (inquiry_.is(Structure::consensus)) {
        return conclude(mechanisms::no_quorum,
                        fmt::format("no running server is in touch with a quorum, {} of {}",
                                    plan_.cluster.quorum, plan_.cluster.servers));
      }
      return conclude(mechanisms::no_quorum, fmt::format("without {}, {} left: too few", servers,
                                                         counted(able, "server is", "servers are")));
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
    if (cause == "no_leader")
      return conclude(mechanisms::no_leader,
                      "enough servers are running and in touch, but none of them leads");
    if (cause == "contention")
      return conclude(mechanisms::contention, fmt::format("{} all keep trying, and none wins",
                                                          names_text(plan_, violation_.clients)));
    return conclude(mechanisms::slow_service,
                    fmt::format("{} can reach the service, and no claim stands in its way", name(waiter_)));
  }

  Inquiry& inquiry_;
  const Plan& plan_;
  const CausalGraph& graph_;
  const Violation& violation_;
  NodeId waiter_;
  EventId moment_;  // Just after the bound.
  const Event& last_;
};

}  // namespace

Explanation explain_stall(Inquiry& inquiry) {
  const Mechanism mechanism = Stall(inquiry).tell();
  const std::uint64_t lost = inquiry.recording.lost_updates;
  return inquiry.finish(mechanism,
                        lost == 0 ? "The data is unharmed."
                                  : fmt::format("A stall does no harm to the data, but the run also has {}.",
                                                counted(lost, "lost update")));
}

}  // namespace locksim::explaining
