#pragma once

// Who waited, on what, and why nothing freed it.

#include <string>
#include <utility>

#include "analysis/debug/explain/explainer.hpp"

namespace locksim::explaining {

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

  Mechanism tell();

 private:
  using Renewed = facts::LeaseRenewed;

  const std::string& name(NodeId node) const { return explainer_.name(node); }
  template <class Fact>
  const Event* last_by(NodeId node) const {
    return graph_.last<Fact>(moment_, [node](const Event& event, const auto&) { return event.node == node; });
  }

  // ---- What all kinds share (stall.cpp) ----

  void tell_bound_and_end();
  // Tells the order of the claims, and returns a client that has two of one mode, if there is any.
  NodeId tell_queue();
  // Without a leader each server's key has a history of its own.
  const Event* first_added(NodeId server, const ServiceView::Claim& claim) const;
  // How a claim that never led to a grant came to be left behind.
  void tell_origin(NodeId client, const Event* added);
  // The blocker's claim that stands first, and a server that has it. Without a leader, the one that began
  // last.
  std::pair<NodeId, const ServiceView::Claim*> standing_claim(NodeId blocker) const;
  // The first of its messages that a fault held up: to the resource if it is blocked, or else to the service.
  void tell_blocker_obstacle(NodeId blocker, EventId after, EventId before);
  // Those in force as the bound passes matter most, and brief ones least.
  void tell_service_faults(Rank rank, TrueTime first);

  // ---- Clients that wait for each other (deadlock.cpp) ----

  Mechanism tell_deadlock();

  // ---- A waiter behind a claim, or asleep beside a free lock (blocker.cpp) ----

  Mechanism tell_blocker();
  // What the blocker did, and what stopped it.
  void tell_blocker_state(NodeId blocker, const Event* added);
  // Says whether the client's last release ran, and yet left holds on the claim.
  bool tell_surplus_holds(const ServiceView::Claim& claim);
  // A waiter without a claim, beside a free lock.
  Mechanism tell_sleeper();

  // ---- Why the claim in the way has not ended (lease.cpp) ----

  // Why the lease has not ended.
  Mechanism tell_timer(NodeId server, const ServiceView::Claim& claim);
  // Why a claim with no deadline still stands.
  Mechanism tell_connection(NodeId server, NodeId client);
  Mechanism tell_stranded(NodeId client, const Event* added);

  // ---- Stalls for which no claim is to blame (service.cpp) ----

  Mechanism tell_service();
  void tell_attempts();
  void tell_hanging_call(TrueTime first);
  Mechanism tell_refusals();

  Explainer& explainer_;
  const Plan& plan_;
  const protocols::Semantics& semantics_;
  const CausalGraph& graph_;
  const Violation& violation_;
  NodeId waiter_;
  EventId moment_;  // Just after the bound.
  const Event& last_;
};

}  // namespace locksim::explaining
