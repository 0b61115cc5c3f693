// An expiry is caused by a renewal that did not come. This finds what kept it away.

#include <fmt/core.h>

#include <set>

#include "analysis/explain/inquiry.hpp"
#include "analysis/narration.hpp"

namespace locksim::explaining {
namespace {

constexpr std::size_t most_obstacles = 3;

bool is_renewal(const Event& event) {
  return event.payload && event.payload.type().traffic == sim::Traffic::renewal;
}

// Tells the first event that each obstacle held up, among those that pass the test. Says whether there was
// one.
template <class Test>
bool tell_obstacles(Inquiry& inquiry, EventId since, const Event& expiry, const Test& test) {
  std::set<const Fault*> told;
  for (const Event& event : inquiry.graph.between(since, expiry.id)) {
    if (event.peer == NodeId::none || !test(event)) continue;
    const std::optional<Obstacle> obstacle = inquiry.obstacle(event, expiry);
    if (!obstacle || (obstacle->fault == nullptr && !told.empty()) || !told.insert(obstacle->fault).second)
      continue;
    inquiry.tell(event, *obstacle, told.size() <= most_obstacles ? Rank::essential : Rank::context);
  }
  return !told.empty();
}

// The servers other than the timer's own that got a renewal from the client.
bool tell_relays(Inquiry& inquiry, NodeId client, EventId since, const Event& expiry) {
  std::map<NodeId, std::vector<const Event*>> received;
  for (const Event& event : inquiry.graph.between(since, expiry.id)) {
    const bool relayed =
        event.kind == RecordKind::deliver && event.peer == client && event.node != expiry.node;
    if (relayed && is_renewal(event)) received[event.node].push_back(&event);
  }
  bool blocked = false;
  for (const auto& [relay, renewals] : received) {
    const NodeId server = relay;
    const bool held_up = tell_obstacles(inquiry, since, expiry, [&](const Event& event) {
      return std::minmax(event.node, event.peer) == std::minmax(server, expiry.node);
    });
    if (!held_up) continue;
    blocked = true;
    inquiry.tell(
        *renewals.front(),
        fmt::format("{} gets {} from {}{}, but the {}'s timer is on {}", inquiry.name(server),
                    renewals.front()->payload.type().kind, inquiry.name(client),
                    renewals.size() > 1 ? fmt::format(" (and {} more later)", renewals.size() - 1) : "",
                    inquiry.lease_noun(), inquiry.name(expiry.node)),
        Rank::essential);
  }
  return blocked;
}

// A later leader had been renewing the lease all along.
bool tell_other_timer(Inquiry& inquiry, EventId since, const Event& expiry) {
  const auto& expired = expiry.as<facts::LeaseExpired>();
  const Event* renewal =
      inquiry.graph.last<facts::LeaseRenewed>(expiry.id, [&](const Event& event, const auto& fact) {
        return event.id > since && fact.client == expired.client && fact.lease == expired.lease;
      });
  if (renewal == nullptr || renewal->node == expiry.node) return false;
  if (expiry.at - renewal->at >= renewal->as<facts::LeaseRenewed>().ttl) return false;
  inquiry.tell(*renewal,
               fmt::format("{} now keeps {}'s {} alive, which the old timer on {} does not reflect",
                           inquiry.name(renewal->node), inquiry.name(expired.client), expired.noun,
                           inquiry.name(expiry.node)),
               Rank::essential);
  return true;
}

void tell_faults(Inquiry& inquiry, NodeId node, std::initializer_list<FaultKind> kinds, TrueTime first,
                 TrueTime last, Rank rank) {
  for (const Fault* fault : inquiry.faults_on(node, kinds, first, last)) inquiry.tell(*fault, rank);
}

}  // namespace

Mechanism tell_missed_renewal(Inquiry& inquiry, NodeId client, EventId since, const Event& expiry) {
  const std::span<const Event> meanwhile = inquiry.graph.between(since, next(expiry.id));
  const TrueTime first = meanwhile.front().at;
  const Duration paused = inquiry.time_under(client, FaultKind::pause, first, expiry.at);
  const bool mostly_paused = 2 * paused > expiry.at - first;
  tell_faults(inquiry, client, {FaultKind::pause}, first, expiry.at,
              mostly_paused ? Rank::essential : Rank::supporting);

  const bool replicated = inquiry.is(protocols::Structure::consensus);
  if (replicated && tell_other_timer(inquiry, since, expiry)) {
    tell_faults(inquiry, expiry.node, {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition}, first,
                expiry.at, Rank::essential);
    return mechanisms::deposed_leader;
  }
  const bool cut_off = tell_obstacles(inquiry, since, expiry, [&](const Event& event) {
    const bool to_service = replicated ? inquiry.plan.is_server(event.peer) : event.peer == expiry.node;
    return event.node == client && to_service && (event.kind != RecordKind::send || is_renewal(event));
  });
  const bool not_relayed = replicated && tell_relays(inquiry, client, since, expiry);
  if (mostly_paused) return mechanisms::paused_holder;
  if (not_relayed) return mechanisms::renewal_not_relayed;
  if (cut_off) return mechanisms::holder_cut_off;

  // No message was held up, so the client or the server was busy with something else.
  for (const NodeId node : {client, expiry.node}) {
    tell_faults(inquiry, node,
                {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition, FaultKind::delay,
                 FaultKind::clock_drift},
                first, expiry.at, Rank::supporting);
  }
  const bool paused_at_expiry = !inquiry.faults_on(client, {FaultKind::pause}, expiry.at, expiry.at).empty();
  return paused_at_expiry ? mechanisms::paused_holder : mechanisms::renewal_missed;
}

}  // namespace locksim::explaining
