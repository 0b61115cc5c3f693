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

// A server that got the client's renewals could not pass them on.
bool tell_relays(Inquiry& inquiry, NodeId client, EventId since, const Event& expiry) {
  std::map<NodeId, std::vector<const Event*>> received;
  for (const Event& event : inquiry.graph.between(since, expiry.id)) {
    if (event.kind == RecordKind::deliver && event.peer == client && is_renewal(event))
      received[event.node].push_back(&event);
  }
  bool blocked = false;
  for (const auto& [relay, renewals] : received) {
    const NodeId server = relay;
    // ZooKeeper's followers report their clients only in answer to the leader's ping.
    const bool held_up = tell_obstacles(inquiry, since, expiry, [&](const Event& event) {
      if (event.kind != RecordKind::send || !inquiry.plan.is_server(event.peer)) return false;
      const bool ping =
          event.payload.type().traffic == sim::Traffic::heartbeat && inquiry.lease_noun() == "session";
      return (event.node == server && is_renewal(event)) ||
             (ping && event.node == expiry.node && event.peer == server);
    });
    blocked |= held_up;
    if (!held_up && server == expiry.node) continue;
    inquiry.tell(
        *renewals.back(),
        fmt::format("{} has had {} from {}, but only the leader keeps the {}'s timer", inquiry.name(server),
                    counted(renewals.size(), renewals.front()->payload.type().kind), inquiry.name(client),
                    inquiry.lease_noun()),
        held_up ? Rank::essential : Rank::supporting);
  }
  return blocked;
}

// Two servers took themselves for the leader, and the client's renewals went to the other one.
std::optional<Mechanism> tell_other_timer(Inquiry& inquiry, const Event& start, const Event& expiry) {
  const auto& expired = expiry.as<facts::LeaseExpired>();
  const Event* renewal =
      inquiry.graph.last<facts::LeaseRenewed>(expiry.id, [&](const Event& event, const auto& fact) {
        return event.id > start.id && fact.client == expired.client && fact.lease == expired.lease;
      });
  if (renewal == nullptr || expiry.at - renewal->at >= renewal->as<facts::LeaseRenewed>().ttl)
    return std::nullopt;
  const auto term_of = [&](NodeId server) {
    const Event* election = inquiry.graph.last<facts::LeaderElected>(
        expiry.id, [&](const Event& event, const auto&) { return event.node == server; });
    return election != nullptr ? election->as<facts::LeaderElected>().term : 0;
  };
  const bool deposed = term_of(expiry.node) < term_of(renewal->node);
  const Event& stale = deposed ? expiry : *renewal;
  inquiry.tell(*renewal,
               fmt::format("{}, {}, restarts its own timer for {}'s {}; {} does not hear of it",
                           inquiry.name(renewal->node),
                           deposed ? "the new leader" : "which still thinks that it leads",
                           inquiry.name(expired.client), expired.noun, inquiry.name(expiry.node)),
               Rank::essential);
  for (const Fault* fault : inquiry.faults_on(
           stale.node, {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition}, start.at, stale.at)) {
    inquiry.tell(*fault, Rank::essential);
  }
  return deposed ? mechanisms::deposed_leader : mechanisms::renewal_not_relayed;
}

// The trouble began no later than the last renewal that went both ways. A new leader restarts the timer
// unasked, and so may a renewal that arrives after the library has given up.
const Event* last_contact(const Inquiry& inquiry, const Event& start) {
  const auto& lease = start.as<facts::LeaseRenewed>();
  if (!inquiry.is(protocols::Structure::consensus)) return &start;
  const Event* asked =
      inquiry.graph.last<facts::LeaseRenewed>(next(start.id), [&](const Event&, const auto& fact) {
        return fact.client == lease.client && fact.lease == lease.lease &&
               fact.why != facts::LeaseRenewed::Why::new_leader;
      });
  if (asked == nullptr) return &start;
  const Event* heard =
      inquiry.graph.last<facts::DeadlineMoved>(end_of_run, [&](const Event& event, const auto& fact) {
        return event.node == lease.client && fact.lease == lease.lease;
      });
  return heard != nullptr && heard->id < asked->id ? heard : asked;
}

// The library's last word on the lease, if it sent no renewal after that.
void tell_giving_up(Inquiry& inquiry, NodeId client, EventId since, const Event& expiry) {
  const Event* last_word = nullptr;
  for (const Event& event : inquiry.graph.between(since, expiry.id)) {
    if (event.node != client) continue;
    if (event.payload.is<facts::SessionChanged>()) last_word = &event;
    if (event.kind == RecordKind::send && is_renewal(event)) last_word = nullptr;
  }
  if (last_word != nullptr)
    inquiry.tell(*last_word, record_text(inquiry.plan, *last_word) + ", and sends no renewal from then on",
                 Rank::supporting);
}

void tell_faults(Inquiry& inquiry, NodeId node, std::initializer_list<FaultKind> kinds, TrueTime first,
                 TrueTime last, Rank rank) {
  for (const Fault* fault : inquiry.faults_on(node, kinds, first, last)) inquiry.tell(*fault, rank);
}

}  // namespace

Mechanism tell_missed_renewal(Inquiry& inquiry, const Event& start, const Event& expiry) {
  const NodeId client = expiry.as<facts::LeaseExpired>().client;
  const Event& contact = *last_contact(inquiry, start);
  const TrueTime first = contact.at;
  const Duration paused = inquiry.time_under(client, FaultKind::pause, first, expiry.at);
  const bool mostly_paused = 2 * paused > start.as<facts::LeaseRenewed>().ttl;
  tell_faults(inquiry, client, {FaultKind::pause}, first, expiry.at,
              mostly_paused ? Rank::essential : Rank::supporting);

  const bool replicated = inquiry.is(protocols::Structure::consensus);
  if (const auto two_leaders = replicated ? tell_other_timer(inquiry, start, expiry) : std::nullopt)
    return *two_leaders;
  tell_giving_up(inquiry, client, contact.id, expiry);
  const bool cut_off = tell_obstacles(inquiry, contact.id, expiry, [&](const Event& event) {
    const auto serves = [&](NodeId node) {
      return inquiry.is(protocols::Structure::independent) ? node == expiry.node
                                                           : inquiry.plan.is_server(node);
    };
    if (event.kind != RecordKind::send) return event.node == client && serves(event.peer);
    // A library that gets no answer gives the lease up.
    return is_renewal(event) &&
           ((event.node == client && serves(event.peer)) || (event.peer == client && serves(event.node)));
  });
  if (mostly_paused) return mechanisms::paused_holder;
  if (cut_off) return mechanisms::holder_cut_off;
  if (replicated && tell_relays(inquiry, client, contact.id, expiry)) return mechanisms::renewal_not_relayed;

  // No message was held up, so the client or the server was busy with something else.
  for (const NodeId node : {client, expiry.node}) {
    tell_faults(inquiry, node,
                {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition, FaultKind::delay,
                 FaultKind::clock_drift},
                first, expiry.at, Rank::supporting);
  }
  // A write that does not commit holds up a ZooKeeper client's pings, and an election every renewal.
  for (std::size_t i = 0; replicated && i < inquiry.plan.server_count(); ++i) {
    tell_faults(inquiry, sim::node_id(i),
                {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition, FaultKind::crash,
                 FaultKind::power_loss},
                first, expiry.at, Rank::supporting);
  }
  const bool paused_at_expiry = !inquiry.faults_on(client, {FaultKind::pause}, expiry.at, expiry.at).empty();
  return paused_at_expiry ? mechanisms::paused_holder : mechanisms::renewal_missed;
}

}  // namespace locksim::explaining
