// Who waited, on what, and why nothing freed it.

#include <fmt/core.h>

#include <set>
#include <utility>

#include "analysis/debug/explain/lease_timer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

using Renewed = facts::LeaseRenewed;

class Stall {
 public:
  explicit Stall(Explainer& explainer)
      : explainer_(explainer),
        plan_(explainer.plan),
        semantics_(explainer.semantics),
        graph_(explainer.graph),
        violation_(explainer.violation),
        waiter_(violation_.clients.front()),
        moment_(next(explainer.recording.moment)),
        last_(graph_.between(EventId::none, moment_).back()) {}

  Mechanism tell() {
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

 private:
  const std::string& name(NodeId node) const { return explainer_.name(node); }
  template <class Fact>
  const Event* last_by(NodeId node) const {
    return graph_.last<Fact>(moment_, [node](const Event& event, const auto&) { return event.node == node; });
  }

  void tell_bound_and_end() {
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

  Mechanism tell_deadlock() {
    for (const NodeId client : violation_.clients) {
      const Event* request = last_by<facts::Requested>(client);
      if (request == nullptr) continue;
      const Event* round = last_by<facts::RoundEnded>(client);
      for (const Event* grant : graph_.all<facts::Granted>(
               round != nullptr ? round->id : EventId::none, moment_,
               [&](const Event& event, const auto&) { return event.node == client; })) {
        explainer_.tell(*grant, Rank::essential);
      }
      explainer_.tell(*request, Rank::essential);
      const Event* asked = last_by<facts::Asked>(client);
      const NodeId watched = asked != nullptr ? asked->as<facts::Asked>().watched : NodeId::none;
      if (watched != NodeId::none)
        explainer_.tell(
            *asked, fmt::format("{} watches {}'s {}", name(client), name(watched), explainer_.claim_noun()),
            Rank::supporting);
    }
    const auto renewals =
        graph_.all<Renewed>(violation_.event, moment_, [&](const Event&, const Renewed& fact) {
          return fact.why == Renewed::Why::renewed && std::ranges::count(violation_.clients, fact.client) > 0;
        });
    if (!renewals.empty()) {
      explainer_.tell(
          *renewals.back(),
          fmt::format("their libraries go on renewing, so no {} expires", explainer_.lease_noun()),
          Rank::essential);
    }
    const NodeId twice = tell_queue();
    if (twice == NodeId::none) return mechanisms::deadlock;
    const auto [server, claim] = standing_claim(twice);
    tell_origin(twice, first_added(server, *claim));
    return mechanisms::orphan_claim;
  }

  // Tells the order of the claims, and returns a client that has two of one mode, if there is any.
  NodeId tell_queue() {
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
    explainer_.tell(
        violation_.at, last_,
        fmt::format("the queue for {} is {}", lock_text(plan_, violation_.lock), list_text(queue)),
        Rank::essential);
    return twice;
  }

  // Without a leader each server's key has a history of its own.
  const Event* first_added(NodeId server, const ServiceView::Claim& claim) const {
    return graph_.first<facts::ClaimAdded>(
        EventId::none, moment_, [&](const Event& event, const facts::ClaimAdded& fact) {
          return (event.node == server || semantics_.leader) && fact.client == claim.client &&
                 fact.lock == claim.lock && fact.lease == claim.lease && fact.order == claim.order;
        });
  }

  // How a claim that never led to a grant came to be left behind.
  void tell_origin(NodeId client, const Event* added) {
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

  // The blocker's claim that stands first, and a server that has it. Without a leader, the one that began
  // last.
  std::pair<NodeId, const ServiceView::Claim*> standing_claim(NodeId blocker) const {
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
               .faults_on(server,
                          {FaultKind::crash, FaultKind::stop, FaultKind::power_loss, FaultKind::pause},
                          violation_.at, violation_.at)
               .empty();
      if (claim != claims.end() && (found.second == nullptr || !down)) found = {server, &*claim};
    }
    return found;
  }

  // What the blocker did, and what stopped it.
  void tell_blocker_state(NodeId blocker, const Event* added) {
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

  // The first of its messages that a fault held up: to the resource if it is blocked, or else to the service.
  void tell_blocker_obstacle(NodeId blocker, EventId after, EventId before) {
    const bool on_resource = violation_.cause == "blocked_holder";
    for (const Event& event : graph_.between(after, before)) {
      if (event.peer == NodeId::none || (event.node != blocker && event.peer != blocker)) continue;
      if (on_resource != (event.node == plan_.resource || event.peer == plan_.resource)) continue;
      const std::optional<Obstacle> obstacle = explainer_.obstacle(event, last_);
      if (obstacle && obstacle->fault != nullptr) return explainer_.tell(event, *obstacle, Rank::essential);
    }
  }

  // Why the lease has not ended.
  Mechanism tell_timer(NodeId server, const ServiceView::Claim& claim) {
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
    const bool stopped =
        by_rival && (violation_.cause == "dead_holder" || violation_.cause == "paused_holder");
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

  // Why a claim with no deadline still stands.
  Mechanism tell_connection(NodeId server, NodeId client) {
    const bool gone = violation_.cause == "dead_holder";
    const std::string lease = fmt::format("{}'s {}", name(client), explainer_.lease_noun());
    explainer_.tell(violation_.at, last_,
                    gone ? fmt::format("nothing has told {} that {} is dead, so its {} stands", name(server),
                                       lease, explainer_.claim_noun())
                         : fmt::format("{} still has {} open, and its {} has no deadline", name(server),
                                       lease, explainer_.claim_noun()),
                    Rank::essential);
    if (gone) tell_service_faults(Rank::supporting, violation_.since);
    return gone ? mechanisms::vanished_holder : mechanisms::open_connection;
  }

  Mechanism tell_stranded(NodeId client, const Event* added) {
    if (added != nullptr) explainer_.tell_context(added->at, last_, false);
    explainer_.tell(violation_.at, last_,
                    fmt::format("{}'s {} belongs to a {} of the {}'s, which is still open", name(client),
                                explainer_.claim_noun(), explainer_.lease_noun(), semantics_.words.observer),
                    Rank::essential);
    return mechanisms::stranded_claim;
  }

  // A waiter without a claim, beside a free lock.
  Mechanism tell_sleeper() {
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

  // Says whether the client's last release ran, and yet left holds on the claim.
  bool tell_surplus_holds(const ServiceView::Claim& claim) {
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
    explainer_.tell(*raised, record_text(plan_, *raised) + ", since an acquire has run again",
                    Rank::essential);
    explainer_.tell(*left_over,
                    fmt::format("{}: the release takes off only one hold", record_text(plan_, *left_over)),
                    Rank::essential);
    return true;
  }

  Mechanism tell_blocker() {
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

  // Those in force as the bound passes matter most, and brief ones least.
  void tell_service_faults(Rank rank, TrueTime first) {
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
      explainer_.tell(*failures.front(), record_text(plan_, *failures.front()) + more, Rank::essential);
    }
  }

  void tell_hanging_call(TrueTime first) {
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

  Mechanism tell_refusals() {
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

  Mechanism tell_service() {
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
      return conclude(mechanisms::silent_server,
                      fmt::format("the service works, but {} hears nothing from {}",
                                  name(violation_.clients.back()), servers));
    }
    if (cause == "client_ahead") return tell_refusals();
    if (cause == "no_leader")
      return conclude(mechanisms::no_leader,
                      "enough servers are running and in touch, but none of them leads");
    if (cause == "contention")
      return conclude(mechanisms::contention, fmt::format("{} all keep trying, and none wins",
                                                          names_text(plan_, violation_.clients)));
    return conclude(mechanisms::slow_service,
                    fmt::format("{} can reach the service, and no claim stands in its way", name(waiter_)));
  }

  Explainer& explainer_;
  const Plan& plan_;
  const protocols::Semantics& semantics_;
  const CausalGraph& graph_;
  const Violation& violation_;
  NodeId waiter_;
  EventId moment_;  // Just after the bound.
  const Event& last_;
};

}  // namespace

Explanation explain_stall(Explainer& explainer) {
  const Mechanism mechanism = Stall(explainer).tell();
  const std::uint64_t lost = explainer.recording.lost_updates;
  return explainer.finish(
      mechanism, lost == 0 ? "The data is unharmed."
                           : fmt::format("A stall does no harm to the data, but the run also has {}.",
                                         counted(lost, "lost update")));
}

}  // namespace locksim::explaining
