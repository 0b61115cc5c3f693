// An expiry is caused by a renewal that did not come. This finds what kept it away.

#include <fmt/core.h>

#include <set>

#include "analysis/debug/explain/explainer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

constexpr std::size_t most_obstacles = 3;

// A server that got the client's renewals could not pass them on.
bool tell_relays(Explainer& explainer, NodeId client, EventId since, const Event& expiry) {
  std::map<NodeId, std::vector<const Event*>> received;
  for (const Event& event : explainer.graph.between(since, expiry.id)) {
    if (event.kind == RecordKind::deliver && event.peer == client && is_renewal(event))
      received[event.node].push_back(&event);
  }
  bool blocked = false;
  for (const auto& [relay, renewals] : received) {
    const NodeId server = relay;
    const bool held_up = tell_obstacles(explainer, since, expiry, [&](const Event& event) {
      if (event.kind != RecordKind::send || !explainer.plan.is_server(event.peer)) return false;
      const bool ping =
          event.payload.type().traffic == sim::Traffic::heartbeat && explainer.semantics.relay_on_heartbeat;
      return (event.node == server && is_renewal(event)) ||
             (ping && event.node == expiry.node && event.peer == server);
    });
    blocked |= held_up;
    if (!held_up && server == expiry.node) continue;
    explainer.tell(
        *renewals.back(),
        fmt::format("{} has had {} from {}, but only the leader keeps the {}'s timer", explainer.name(server),
                    counted(renewals.size(), renewals.front()->payload.type().kind), explainer.name(client),
                    explainer.lease_noun()),
        held_up ? Rank::essential : Rank::supporting);
  }
  return blocked;
}

// Two servers took themselves for the leader, and the client's renewals went to the other one.
std::optional<Mechanism> tell_other_timer(Explainer& explainer, const Event& start, const Event& expiry) {
  const auto& expired = expiry.as<facts::LeaseExpired>();
  const Event* renewal =
      explainer.graph.last<facts::LeaseRenewed>(expiry.id, [&](const Event& event, const auto& fact) {
        return event.id > start.id && fact.client == expired.client && fact.lease == expired.lease;
      });
  if (renewal == nullptr || expiry.at - renewal->at >= renewal->as<facts::LeaseRenewed>().ttl)
    return std::nullopt;
  const auto term_of = [&](NodeId server) {
    const Event* election = explainer.graph.last<facts::LeaderElected>(
        expiry.id, [&](const Event& event, const auto&) { return event.node == server; });
    return election != nullptr ? election->as<facts::LeaderElected>().term : 0;
  };
  const bool deposed = term_of(expiry.node) < term_of(renewal->node);
  const Event& stale = deposed ? expiry : *renewal;
  explainer.tell(*renewal,
                 fmt::format("{}, {}, restarts its own timer for {}'s {}; {} does not hear of it",
                             explainer.name(renewal->node),
                             deposed ? "the new leader" : "which still thinks that it leads",
                             explainer.name(expired.client), expired.noun, explainer.name(expiry.node)),
                 Rank::essential);
  for (const Fault* fault : explainer.faults_on(
           stale.node, {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition}, start.at, stale.at)) {
    explainer.tell(*fault, Rank::essential);
  }
  return deposed ? mechanisms::deposed_leader : mechanisms::renewal_not_relayed;
}

// The trouble began no later than the last renewal that went both ways. A new leader restarts the timer
// unasked, and so may a renewal that arrives after the library has given up.
const Event* last_contact(const Explainer& explainer, const Event& start) {
  const auto& lease = start.as<facts::LeaseRenewed>();
  if (explainer.semantics.expiry == Expiry::rivals) {
    // A rival sees a renewal only when it next looks.
    const Event* heard =
        explainer.graph.last<facts::DeadlineMoved>(start.id, [&](const Event& event, const auto& fact) {
          return event.node == lease.client && fact.lease == lease.lease;
        });
    const std::optional<Section> section = explainer.section(lease.client, start.id);
    if (section && (heard == nullptr || heard->id < section->granted->id)) return section->granted;
    return heard != nullptr ? heard : &start;
  }
  if (explainer.semantics.expiry != Expiry::leader) return &start;
  const Event* asked =
      explainer.graph.last<facts::LeaseRenewed>(next(start.id), [&](const Event&, const auto& fact) {
        return fact.client == lease.client && fact.lease == lease.lease &&
               fact.why != facts::LeaseRenewed::Why::new_leader;
      });
  if (asked == nullptr) return &start;
  const Event* heard =
      explainer.graph.last<facts::DeadlineMoved>(end_of_run, [&](const Event& event, const auto& fact) {
        return event.node == lease.client && fact.lease == lease.lease;
      });
  return heard != nullptr && heard->id < asked->id ? heard : asked;
}

// The library's last word on the lease, if it sent no renewal after that.
void tell_giving_up(Explainer& explainer, NodeId client, EventId since, const Event& expiry) {
  const Event* last_word = nullptr;
  for (const Event& event : explainer.graph.between(since, expiry.id)) {
    if (event.node != client) continue;
    if (event.payload.is<facts::SessionChanged>()) last_word = &event;
    if (event.kind == RecordKind::send && is_renewal(event)) last_word = nullptr;
  }
  if (last_word != nullptr)
    explainer.tell(*last_word,
                   record_text(explainer.plan, *last_word) + ", and sends no renewal from then on",
                   Rank::supporting);
}

void tell_faults(Explainer& explainer, NodeId node, std::initializer_list<FaultKind> kinds, TrueTime first,
                 TrueTime last, Rank rank) {
  for (const Fault* fault : explainer.faults_on(node, kinds, first, last)) explainer.tell(*fault, rank);
}

// Whether a server that was sent the client's renewals, or was to time them, was blocked for most of the TTL.
bool tell_blocked_storage(Explainer& explainer, const Event& start, const Event& contact,
                          const Event& expiry) {
  if (!explainer.plan.has_effect(FaultKind::defrag)) return false;
  const auto& lease = start.as<facts::LeaseRenewed>();
  const auto blocked = [&](NodeId server) {
    return 2 * explainer.time_under(server, FaultKind::defrag, contact.at, expiry.at) > lease.ttl;
  };
  std::set<NodeId> senders{lease.client};
  for (const Event& event : explainer.graph.between(contact.id, expiry.id)) {
    if (!senders.contains(event.node) || event.kind != RecordKind::send || !is_renewal(event)) continue;
    // A gateway has no storage, and passes the renewal on.
    if (explainer.semantics.gateways && event.node == lease.client) {
      senders.insert(event.peer);
      continue;
    }
    const NodeId server = blocked(event.peer) ? event.peer : expiry.node;
    if (!blocked(server) || explainer.obstacle(event, expiry)) continue;
    tell_faults(explainer, server, {FaultKind::defrag}, contact.at, expiry.at, Rank::essential);
    explainer.tell(
        event,
        fmt::format("{} sends a renewal to {}, but the storage of {} is blocked", explainer.name(event.node),
                    explainer.name(event.peer), explainer.name(server)),
        Rank::essential);
    return true;
  }
  return false;
}

// Whether the network or a server held up the events that pass the test. Absent if neither did, as when an
// answer only waited for the paused client.
std::optional<Mechanism> blame_for_obstacles(Explainer& explainer, NodeId client, const Event& contact,
                                             const Event& expiry,
                                             const std::function<bool(const Event&)>& test) {
  const auto length = [&](const Fault& fault) {
    return std::min(fault.until.value_or(expiry.at), expiry.at) - std::max(fault.at, contact.at);
  };
  std::optional<Duration> network;  // Its longest fault.
  const Fault* server = nullptr;
  const auto on_server = [&](const Fault* fault) {
    if (server == nullptr || length(*fault) > length(*server)) server = fault;
  };
  for (const Event& event : explainer.graph.between(contact.id, expiry.id)) {
    if (event.peer == NodeId::none || !test(event)) continue;
    const std::optional<Obstacle> obstacle = explainer.obstacle(event, expiry);
    if (!obstacle) continue;
    const Fault* fault = obstacle->fault;
    const bool brief = fault == nullptr || fault->kind == FaultKind::disconnect;
    const bool on_link = brief || fault->kind == FaultKind::partition || fault->kind == FaultKind::delay;
    if (on_link) network = std::max(network.value_or(0s), brief ? 0s : length(*fault));
    if (event.peer == client) continue;
    if (!on_link) {
      on_server(fault);
    } else if (!brief) {
      // What the network lets through at last may find its server paused.
      for (const Fault* pause : explainer.faults_on(event.peer, {FaultKind::pause}, event.at, expiry.at))
        on_server(pause);
    }
  }
  // A client can often turn to another server, so the network keeps the blame unless its fault was far
  // shorter.
  if (server != nullptr && length(*server) >= 2 * network.value_or(0s)) {
    explainer.tell(*server, Rank::essential);
    return mechanisms::server_unavailable;
  }
  if (network) return mechanisms::holder_cut_off;
  return std::nullopt;
}

}  // namespace

bool is_renewal(const Event& event) {
  return event.payload && event.payload.type().traffic == sim::Traffic::renewal;
}

bool tell_obstacles(Explainer& explainer, EventId since, const Event& by,
                    const std::function<bool(const Event&)>& test) {
  std::set<const Fault*> told;
  for (const Event& event : explainer.graph.between(since, by.id)) {
    if (event.peer == NodeId::none || !test(event)) continue;
    const std::optional<Obstacle> obstacle = explainer.obstacle(event, by);
    if (!obstacle || (obstacle->fault == nullptr && !told.empty()) || !told.insert(obstacle->fault).second)
      continue;
    explainer.tell(event, *obstacle, told.size() <= most_obstacles ? Rank::essential : Rank::context);
  }
  return !told.empty();
}

Mechanism tell_missed_renewal(Explainer& explainer, const Event& start, const Event& expiry) {
  const NodeId client = expiry.as<facts::LeaseExpired>().client;
  explainer.note_unrenewed(start, expiry);
  const Event& contact = *last_contact(explainer, start);
  const TrueTime first = contact.at;
  const Duration paused = explainer.time_under(client, FaultKind::pause, first, expiry.at);
  const bool mostly_paused = 2 * paused > start.as<facts::LeaseRenewed>().ttl;
  tell_faults(explainer, client, {FaultKind::pause}, first, expiry.at,
              mostly_paused ? Rank::essential : Rank::supporting);

  const bool relayed = explainer.semantics.expiry == Expiry::leader;
  if (const auto two_leaders = relayed ? tell_other_timer(explainer, start, expiry) : std::nullopt)
    return *two_leaders;
  tell_giving_up(explainer, client, contact.id, expiry);
  if (!mostly_paused && tell_blocked_storage(explainer, start, contact, expiry))
    return mechanisms::blocked_storage;
  const auto for_renewal = [&](const Event& event) {
    const auto serves = [&](NodeId node) {
      return explainer.semantics.by_quorum() ? node == expiry.node : explainer.plan.is_server(node);
    };
    if (event.kind != RecordKind::send) return event.node == client && serves(event.peer);
    // A gateway only passes the client's own request on.
    if (explainer.semantics.gateways && serves(event.node) && serves(event.peer)) return is_renewal(event);
    // A library that gets no answer gives the lease up.
    return is_renewal(event) &&
           ((event.node == client && serves(event.peer)) || (event.peer == client && serves(event.node)));
  };
  const bool held_up = tell_obstacles(explainer, contact.id, expiry, for_renewal);
  const Event* stopped =
      explainer.graph.last<facts::RenewalStopped>(expiry.id, [&](const Event& event, const auto& fact) {
        return event.node == client && fact.lease == expiry.as<facts::LeaseExpired>().lease;
      });
  if (stopped != nullptr) {
    explainer.tell(*stopped, Rank::essential);
    if (relayed && !held_up) tell_relays(explainer, client, contact.id, expiry);
    return mechanisms::renewal_stopped;
  }
  if (mostly_paused) return mechanisms::paused_holder;
  if (const auto blamed = blame_for_obstacles(explainer, client, contact, expiry, for_renewal))
    return *blamed;
  if (relayed && tell_relays(explainer, client, contact.id, expiry)) return mechanisms::renewal_not_relayed;

  // No message was held up, so the client or the server was busy with something else.
  for (const NodeId node : {client, expiry.node}) {
    tell_faults(explainer, node,
                {FaultKind::pause, FaultKind::slow_disk, FaultKind::partition, FaultKind::delay,
                 FaultKind::clock_drift},
                first, expiry.at, Rank::supporting);
  }
  // A write that does not commit can hold up a client's pings, and an election every renewal.
  for (std::size_t i = 0; (relayed || explainer.semantics.consensus) && i < explainer.plan.server_count();
       ++i) {
    tell_faults(explainer, sim::node_id(i),
                {FaultKind::pause, FaultKind::slow_disk, FaultKind::defrag, FaultKind::partition,
                 FaultKind::crash, FaultKind::stop, FaultKind::power_loss},
                first, expiry.at, Rank::supporting);
  }
  const bool paused_at_expiry =
      !explainer.faults_on(client, {FaultKind::pause}, expiry.at, expiry.at).empty();
  return paused_at_expiry ? mechanisms::paused_holder : mechanisms::renewal_missed;
}

Mechanism tell_closed_connection(Explainer& explainer, NodeId client, const Event& added, const Event& end) {
  const auto between_them = [&](const Event& event) {
    return std::minmax(event.node, event.peer) == std::minmax(client, end.node);
  };
  tell_obstacles(explainer, added.id, end, between_them);
  for (const NodeId node : {client, end.node})
    tell_faults(explainer, node, {FaultKind::disconnect, FaultKind::partition}, added.at, end.at,
                Rank::essential);
  // Behind a gateway, it is the gateway's connection that holds the claim.
  for (auto i = static_cast<std::size_t>(explainer.plan.cluster.servers);
       explainer.semantics.gateways && i < explainer.plan.server_count(); ++i) {
    tell_faults(explainer, sim::node_id(i),
                {FaultKind::crash, FaultKind::stop, FaultKind::power_loss, FaultKind::disconnect,
                 FaultKind::partition},
                added.at, end.at, Rank::essential);
  }
  // A paused process's kernel keeps its connections up, so only a timeout of the server's own ends one.
  const std::vector<const Fault*> pauses = explainer.faults_on(client, {FaultKind::pause}, end.at, end.at);
  for (const Fault* pause : pauses) explainer.tell(*pause, Rank::essential);
  const bool severed = std::ranges::any_of(explainer.recording.faults, [&](const Fault& fault) {
    if (fault.kind == FaultKind::partition)
      return fault.during(end.at, end.at) &&
             (explainer.separates(fault, client, end.node) || explainer.separates(fault, end.node, client));
    return fault.kind == FaultKind::disconnect && fault.during(added.at, end.at) &&
           (fault.hits(client) || fault.hits(end.node));
  });
  const bool timed_out = end.payload.is<facts::LeaseExpired>() && !severed;
  return timed_out && !pauses.empty() ? mechanisms::paused_holder : mechanisms::connection_lost;
}

}  // namespace locksim::explaining
