#include "analysis/debug/explain/claim.hpp"

#include <fmt/core.h>

#include "analysis/debug/explain/lease_timer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

using Why = facts::ClaimRemoved::Why;

// In order of blame.
enum class Fate : std::uint8_t {
  removed,
  evicted,
  deleted,
  released,
  forgotten,
  disconnected,
  expired_early,
  expired
};

// Copies that met the same fate at about the same time.
struct Loss {
  Fate fate = Fate::expired;
  const Event* event = nullptr;  // The first. For an expiry, its LeaseExpired.
  std::vector<NodeId> servers;
  std::optional<LeaseTimer> timer;
};

Loss loss_of(const Explainer& explainer, const Claim& claim, const Claim::Copy& copy) {
  const auto* removed = copy.lost->payload.get_if<facts::ClaimRemoved>();
  if (removed == nullptr) return {Fate::forgotten, copy.lost, {copy.server}};
  if (removed->why == Why::deleted_by_operator) return {Fate::removed, copy.lost, {copy.server}};
  if (removed->why == Why::evicted) return {Fate::evicted, copy.lost, {copy.server}};
  if (removed->why != Why::lease_ended) {
    return {removed->why == Why::released ? Fate::released : Fate::deleted, copy.lost, {copy.server}};
  }
  const Expiry expiry_by = explainer.semantics.expiry;
  const Event* expiry =
      explainer.graph.last<facts::LeaseExpired>(copy.lost->id, [&](const Event& event, const auto& fact) {
        const bool by_keeper = expiry_by == Expiry::each_server ? event.node == copy.server
                               : expiry_by == Expiry::rivals
                                   ? removed->by == NodeId::none || event.node == removed->by
                                   : true;
        return fact.client == removed->client && fact.lease == claim.lease && by_keeper;
      });
  if (expiry_by == Expiry::connection)
    return {Fate::disconnected, expiry != nullptr ? expiry : copy.lost, {copy.server}};
  // The client itself closed the session or revoked the lease.
  if (expiry == nullptr) return {Fate::released, copy.lost, {copy.server}};
  const auto timer = lease_timer(explainer, expiry->node, removed->client, claim.lease, expiry->id,
                                 expiry->at, expiry->stated->clocks);
  const bool early = timer && timer->ran_fast() && timer->elapsed < timer->ttl;
  return {early ? Fate::expired_early : Fate::expired, expiry, {expiry->node}, timer};
}

std::vector<Loss> grouped_losses(const Explainer& explainer, const Claim& claim,
                                 std::vector<Claim::Copy> lost) {
  std::ranges::sort(lost, {}, [](const Claim::Copy& copy) { return copy.lost->id; });
  std::vector<Loss> losses;
  for (const Claim::Copy& copy : lost) {
    Loss loss = loss_of(explainer, claim, copy);
    const auto group = std::ranges::find_if(losses, [&](const Loss& other) {
      return other.fate == loss.fate && loss.event->at - other.event->at < 500ms;
    });
    if (group == losses.end()) {
      losses.push_back(std::move(loss));
    } else {
      group->servers.insert(std::ranges::upper_bound(group->servers, copy.server), copy.server);
    }
  }
  return losses;
}

// Where rivals end each other's leases, a client's request changes the one record and leaves it in place.
std::string_view removal_verb(const Explainer& explainer) {
  return explainer.semantics.expiry == Expiry::rivals ? "overwrites" : "deletes";
}

std::string loss_text(const Explainer& explainer, const Claim& claim, const Loss& loss) {
  const std::string& client = explainer.name(claim.section.client());
  const std::string who =
      (loss.servers.size() > 1 ? "each of " : "") + names_text(explainer.plan, loss.servers);
  const std::string key = fmt::format("{}'s {}", client, explainer.claim_noun());
  const std::string lease = fmt::format("{}'s {}", client, explainer.lease_noun());
  switch (loss.fate) {
    case Fate::removed:
      return fmt::format("{} deletes {} at the operator's request", who, key);
    case Fate::evicted:
      return fmt::format("{} evicts {}", who, key);
    case Fate::deleted:
      return fmt::format("{} {} {} at the request of {}", who, removal_verb(explainer), key,
                         field_text(explainer.plan, loss.event->as<facts::ClaimRemoved>().by));
    case Fate::released:
      return fmt::format("{} {} {}, on an earlier request of {}'s own", who, removal_verb(explainer), key,
                         client);
    case Fate::forgotten:
      return loss.event->kind == RecordKind::start
                 ? fmt::format("{} restarts without {}", who, key)
                 : fmt::format("{} replaces its data with a copy that lacks {}", who, key);
    case Fate::disconnected:
      return fmt::format("{} {}, and frees its {}", who,
                         loss.event->payload.is<facts::LeaseExpired>() ? "gives up on " + lease
                                                                       : "finds " + lease + " closed",
                         explainer.claim_noun());
    case Fate::expired_early:
      return fmt::format("{} expires {} after only {} of its {}: by its {}, {} have passed", who, lease,
                         rounded_text(loss.timer->elapsed), rounded_text(loss.timer->ttl), loss.timer->clock,
                         rounded_text(loss.timer->counted));
    case Fate::expired:
      break;
  }
  if (!loss.timer) return fmt::format("{} expires {}", who, lease);
  if (!renews(explainer, claim.section.client())) {
    return fmt::format("{} expires {}: its {} are up, and this library does not renew", who, lease,
                       rounded_text(loss.timer->ttl));
  }
  return fmt::format("{} expires {}, having {} no renewal for {}", who, lease,
                     explainer.semantics.expiry == Expiry::rivals ? "seen" : "had",
                     rounded_text(loss.timer->elapsed));
}

Mechanism tell_expiry(Explainer& explainer, const Claim& claim, const Loss& loss, const Event& moment) {
  if (!renews(explainer, claim.section.client())) {
    // A session may be older than the grant.
    if (loss.timer && explainer.semantics.sessions)
      explainer.tell(*loss.timer->start, timer_start_text(explainer, *loss.timer->start), Rank::essential);
    return tell_overstay(explainer, claim.section, moment);
  }
  if (!loss.timer) return mechanisms::renewal_missed;
  const Event& start = *loss.timer->start;
  const bool renewed = start.as<facts::LeaseRenewed>().why == facts::LeaseRenewed::Why::renewed;
  explainer.tell(start, timer_start_text(explainer, start) + (renewed ? ", for the last time" : ""),
                 Rank::essential);
  const Mechanism why_not_renewed = tell_missed_renewal(explainer, start, *loss.event);
  if (claim.new_lease == nullptr || claim.new_lease->id > loss.event->id) return why_not_renewed;
  explainer.tell(
      *claim.new_lease,
      fmt::format("{} opens a new {}, and leaves the old one, with its {}, to expire",
                  explainer.name(claim.section.client()), explainer.lease_noun(), explainer.claim_noun()),
      Rank::essential);
  return claim.new_lease->id < claim.section.granted->id ? mechanisms::abandoned_session : why_not_renewed;
}

void tell_latest(Explainer& explainer, NodeId node, FaultKind kind, TrueTime by) {
  const std::vector<const Fault*> faults = explainer.faults_on(node, {kind}, TrueTime(), by);
  if (!faults.empty()) explainer.tell(*faults.back(), Rank::essential);
}

Mechanism fast_clock(const Explainer& explainer) {
  return explainer.semantics.expiry == Expiry::rivals ? mechanisms::rival_clock : mechanisms::server_clock;
}

// A lease that ended early may have ended before a renewal was due, so the time after it counts too.
Mechanism tell_early_expiry(Explainer& explainer, const Claim& claim, const Loss& loss, const Event& moment) {
  const Mechanism until_expiry = tell_expiry(explainer, claim, loss, moment);
  if (until_expiry.name != mechanisms::renewal_missed.name) return until_expiry;
  const NodeId client = claim.section.client();
  const TrueTime start = loss.timer->start->at, due = std::min(start + loss.timer->ttl, moment.at);
  if (2 * explainer.time_under(client, FaultKind::pause, start, due) > loss.timer->ttl) {
    for (const Fault* fault : explainer.faults_on(client, {FaultKind::pause}, start, due))
      explainer.tell(*fault, Rank::essential);
    return mechanisms::paused_holder;
  }
  const bool tried =
      std::ranges::any_of(explainer.graph.between(loss.event->id, moment.id), [&](const Event& event) {
        return event.node == client && event.kind == RecordKind::send && is_renewal(event) && event.at < due;
      });
  return tried ? fast_clock(explainer) : until_expiry;
}

Mechanism tell_cause(Explainer& explainer, const Claim& claim, const Loss& loss, const Event& moment,
                     bool overstayed) {
  const TrueTime at = loss.event->at;
  switch (loss.fate) {
    case Fate::removed:
      tell_latest(explainer, claim.section.client(), FaultKind::delete_lock, at);
      return mechanisms::deleted_claim;
    case Fate::evicted:
      for (const NodeId server : loss.servers) tell_latest(explainer, server, FaultKind::evict, at);
      return mechanisms::evicted_claim;
    case Fate::deleted:
    case Fate::released:
      explainer.tell_late_request(*loss.event);
      return loss.fate == Fate::deleted ? mechanisms::foreign_release : mechanisms::late_release;
    case Fate::forgotten:
      for (const NodeId server : loss.servers) {
        const auto kinds = {FaultKind::crash, FaultKind::stop, FaultKind::power_loss, FaultKind::disk_loss,
                            FaultKind::restore};
        const auto copy = std::ranges::find(claim.copies, server, &Claim::Copy::server);
        for (const Fault* fault : explainer.faults_on(server, kinds, copy->added->at, copy->lost->at))
          explainer.tell(*fault, Rank::essential);
      }
      return mechanisms::forgotten_claim;
    case Fate::disconnected:
      return tell_closed_connection(
          explainer, claim.section.client(),
          *std::ranges::find(claim.copies, loss.servers.front(), &Claim::Copy::server)->added, *loss.event);
    case Fate::expired_early:
      for (const NodeId server : loss.servers)
        explainer.tell_clock_faults(server, loss.timer->start->at, at, Rank::essential);
      // A replica's constant offset counts too, against a deadline that its primary set.
      if (loss.timer->start->node != loss.event->node) {
        for (const NodeId server : {loss.timer->start->node, loss.event->node})
          explainer.tell_clock_faults(server, TrueTime(), at, Rank::essential);
      }
      // If the client stayed past its own deadline, more than the clock may be to blame.
      if (overstayed) return tell_early_expiry(explainer, claim, loss, moment);
      if (explainer.semantics.sessions) tell_expiry(explainer, claim, loss, moment);
      return fast_clock(explainer);
    case Fate::expired:
      break;
  }
  return tell_expiry(explainer, claim, loss, moment);
}

// The latest, unless that was an old primary which came back for a while and has since given way again.
const Event* deciding_election(const Explainer& explainer, const Event& moment) {
  const EventId end = next(moment.id);
  const Event* latest =
      explainer.graph.last<facts::LeaderElected>(end, [](const Event&, const auto&) { return true; });
  if (latest == nullptr || !explainer.semantics.by_primary()) return latest;
  const Event* gave_way = explainer.graph.first<facts::LeaderSteppedDown>(
      latest->id, end, [latest](const Event& event, const auto&) { return event.node == latest->node; });
  const Event* higher =
      explainer.graph.last<facts::LeaderElected>(end, [latest](const Event&, const auto& fact) {
        return fact.term > latest->as<facts::LeaderElected>().term;
      });
  return gave_way != nullptr && higher != nullptr ? higher : latest;
}

// The latest leader never had the claim, or has lost it without a removal.
std::optional<Mechanism> tell_failover(Explainer& explainer, const Claim& claim, const Event& moment) {
  const Event* election = deciding_election(explainer, moment);
  const std::vector<NodeId> having = claim.servers_at(moment.id);
  if (election == nullptr || claim.copies.empty() || std::ranges::count(having, election->node) > 0)
    return std::nullopt;
  const Event* first_copy =
      std::ranges::min(claim.copies, {}, [](const Claim::Copy& copy) { return copy.added->id; }).added;
  // A leader may apply an entry a moment after a follower has. A primary always has it before its replicas.
  if (!explainer.semantics.by_primary() && first_copy->id > election->id && claim.section.granted == &moment)
    return std::nullopt;
  const std::string text = fmt::format("{}{} {}'s {}", record_text(explainer.plan, *election),
                                       first_copy->id < election->id ? ", without" : ", and never hears of",
                                       explainer.name(claim.section.client()), explainer.claim_noun());
  explainer.tell(*election, text, Rank::essential);
  // A primary that an operator has had replaced goes on granting.
  if (explainer.semantics.by_primary() && first_copy->id > election->id) {
    for (const Fault* fault : explainer.faults_on(first_copy->node, {FaultKind::transfer_leader},
                                                  election->at - explainer.plan.effective_ttl, election->at))
      explainer.tell(*fault, Rank::essential);
  }
  bool disk_lost = false;
  for (const Fault& fault : explainer.recording.faults) {
    const bool on_server = explainer.plan.is_server(fault.targets.front()) ||
                           (!fault.from.empty() && explainer.plan.is_server(fault.from.front()));
    const bool on_clock = fault.kind == FaultKind::clock_step || fault.kind == FaultKind::clock_drift;
    if (!on_server || on_clock || !fault.during(first_copy->at, std::max(first_copy->at, election->at)))
      continue;
    explainer.tell(fault, Rank::essential);
    disk_lost |= fault.kind == FaultKind::disk_loss || fault.kind == FaultKind::restore;
  }
  const protocols::Cluster& cluster = explainer.plan.cluster;
  if (explainer.semantics.consensus && 2 * cluster.quorum <= cluster.servers)
    return mechanisms::disjoint_quorums;
  const bool had_it = std::ranges::count(claim.copies, election->node, &Claim::Copy::server) > 0;
  if (disk_lost && explainer.semantics.consensus) return mechanisms::lost_disk;
  return had_it ? mechanisms::forgotten_claim : mechanisms::unreplicated_claim;
}

// The copies whose loss made the service let go.
std::vector<Claim::Copy> decisive_copies(const Explainer& explainer, const Claim& claim,
                                         const Event& moment) {
  std::vector<Claim::Copy> lost = claim.copies;
  std::erase_if(lost, [](const Claim::Copy& copy) { return copy.lost == nullptr; });
  if (explainer.semantics.by_quorum()) {
    return std::ssize(claim.servers_at(moment.id)) < explainer.plan.cluster.quorum
               ? lost
               : std::vector<Claim::Copy>();
  }
  // Followers remove what the leader has, and one that forgets a claim is told of it again.
  const Event* election = deciding_election(explainer, moment);
  std::erase_if(lost, [&](const Claim::Copy& copy) {
    if (explainer.semantics.consensus) return !copy.lost->payload.is<facts::ClaimRemoved>();
    return election == nullptr || copy.server != election->node;
  });
  if (lost.empty()) return lost;
  return {std::ranges::min(lost, {}, [](const Claim::Copy& copy) { return copy.lost->id; })};
}

// Whether it is the wait for the grant that outlasted a claim which was gone by then.
bool outwaited(const Claim& claim, const Loss& loss, bool overstayed) {
  if (loss.fate != Fate::expired_early) return loss.fate == Fate::expired || loss.fate == Fate::disconnected;
  // A fast clock is no excuse for a grant that came a whole TTL late.
  TrueTime first = loss.timer->start->at;
  for (const Claim::Copy& copy : claim.copies) first = std::min(first, copy.added->at);
  return overstayed && claim.section.granted->at - first >= loss.timer->ttl;
}

}  // namespace

bool renews(const Explainer& explainer, NodeId client) {
  return explainer.plan.service->features().renewal &&
         explainer.plan.nodes[sim::index(client)].workload->policy.renew;
}

Mechanism tell_overstay(Explainer& explainer, const Section& section, const Event& moment) {
  const NodeId client = section.client();
  const TrueTime first = (section.requested != nullptr ? section.requested : section.granted)->at;
  const TrueTime began =
      std::max(first, std::min(section.granted->at, moment.at - explainer.plan.effective_ttl));
  for (const Fault* fault :
       explainer.faults_on(client, {FaultKind::pause, FaultKind::hang}, began, moment.at)) {
    explainer.tell(*fault, Rank::essential);
  }
  for (const Event& event : explainer.graph.between(section.granted->id, moment.id)) {
    if (std::minmax(event.node, event.peer) != std::minmax(client, explainer.plan.resource)) continue;
    if (const auto obstacle = explainer.obstacle(event, moment))
      explainer.tell(event, *obstacle, Rank::supporting);
  }
  const Duration paused = explainer.time_under(client, FaultKind::pause, began, moment.at);
  const bool pause_decides = paused > 0s && moment.at - began - paused < explainer.plan.effective_ttl &&
                             paused >= explainer.time_under(client, FaultKind::hang, began, moment.at);
  return pause_decides ? mechanisms::paused_holder : mechanisms::long_work;
}

Claim::Claim(const Explainer& explainer, const Section& of_section, EventId before)
    : section(of_section), lease(section.grant().grant.lease.value_or(0)) {
  const auto own = [&](const auto& fact) {
    return fact.client == section.client() && fact.lock == explainer.violation.lock;
  };
  // A session outlasts its rounds, and a recipe may take the lock on a node of an earlier session.
  if (explainer.semantics.sessions) {
    const auto added = explainer.graph.all<facts::ClaimAdded>(
        EventId::none, section.granted->id, [&](const Event&, const auto& fact) {
          return own(fact) && fact.mode == section.grant().mode && !fact.recovered;
        });
    const auto order_of = [](const Event* event) { return event->as<facts::ClaimAdded>().order; };
    if (added.empty()) return;
    // A lagging server may add an older one later.
    const auto recent = std::ranges::find_if(added, [&](const Event* event) {
      return section.requested != nullptr && event->id > section.requested->id;
    });
    const Event* newest =
        *std::ranges::max_element(recent == added.end() ? added.begin() : recent, added.end(), {}, order_of);
    order = order_of(newest);
    lease = newest->as<facts::ClaimAdded>().lease;
    new_lease =
        explainer.graph.first<facts::LeaseRenewed>(newest->id, before, [&](const Event&, const auto& fact) {
          return fact.client == section.client() && fact.lease != lease &&
                 fact.why == facts::LeaseRenewed::Why::granted;
        });
  }
  std::map<NodeId, Copy> by_server;
  const auto same = [&](const auto* fact) {
    return fact != nullptr && own(*fact) && fact->lease == lease && fact->order == order;
  };
  for (const Event& event : explainer.graph.between(EventId::none, before)) {
    if (same(event.payload.get_if<facts::ClaimAdded>())) by_server[event.node] = {event.node, &event};
    const auto copy = by_server.find(event.node);
    if (copy == by_server.end() || copy->second.lost != nullptr) continue;
    const bool wiped = event.kind == RecordKind::start || event.payload.is<facts::ClaimsCleared>();
    if (wiped || same(event.payload.get_if<facts::ClaimRemoved>())) copy->second.lost = &event;
  }
  for (const auto& [server, copy] : by_server) copies.push_back(copy);
}

std::vector<NodeId> Claim::servers_at(EventId event) const {
  std::vector<NodeId> servers;
  for (const Copy& copy : copies) {
    const bool there = copy.added->id < event || copy.added->as<facts::ClaimAdded>().recovered;
    if (there && (copy.lost == nullptr || copy.lost->id > event)) servers.push_back(copy.server);
  }
  return servers;
}

std::optional<Mechanism> tell_loss(Explainer& explainer, const Claim& claim, const Event& moment,
                                   bool overstayed) {
  const std::vector<Claim::Copy> lost = decisive_copies(explainer, claim, moment);
  if (lost.empty())
    return explainer.semantics.by_quorum() ? std::nullopt : tell_failover(explainer, claim, moment);
  std::vector<Loss> losses = grouped_losses(explainer, claim, lost);
  const Expiry expiry_by = explainer.semantics.expiry;
  if ((expiry_by == Expiry::leader || expiry_by == Expiry::rivals) &&
      losses.front().event != lost.front().lost) {
    const std::string how = expiry_by == Expiry::rivals
                                ? "at the request of " + explainer.name(losses.front().event->node)
                                : fmt::format("along with the {}", explainer.lease_noun());
    explainer.tell(
        *lost.front().lost,
        fmt::format("{} {} {}'s {} {}", explainer.name(lost.front().server), removal_verb(explainer),
                    explainer.name(claim.section.client()), explainer.claim_noun(), how),
        lost.front().lost->at - losses.front().event->at > 1s ? Rank::essential : Rank::supporting);
  }
  explainer.show_messages(moment, losses.back().event->cause);

  // If enough keys ran their full time to break the quorum, those that went early made no difference.
  std::ptrdiff_t without_early_losses = std::ssize(claim.copies);
  for (const Loss& loss : losses)
    without_early_losses -= loss.fate == Fate::expired ? std::ssize(loss.servers) : 0;
  const bool ran_out =
      explainer.semantics.by_quorum() && (without_early_losses < explainer.plan.cluster.quorum ||
                                          (overstayed && !renews(explainer, claim.section.client())));
  std::ranges::stable_sort(losses, {}, [&](const Loss& loss) {
    return std::pair(ran_out && loss.fate != Fate::expired, loss.fate);
  });
  std::optional<Mechanism> mechanism;
  for (const Loss& loss : losses) {
    explainer.tell(*loss.event, loss_text(explainer, claim, loss), Rank::essential);
    const Mechanism cause = tell_cause(explainer, claim, loss, moment, overstayed);
    if (!mechanism) mechanism = cause;
  }
  // Past its validity the client had no promise left, however its keys went.
  if (overstayed && !renews(explainer, claim.section.client()))
    mechanism = tell_overstay(explainer, claim.section, moment);
  const Event* decisive = losses.front().event;
  const bool gone_before_grant =
      explainer.semantics.by_quorum()
          ? std::ssize(claim.servers_at(claim.section.granted->id)) < explainer.plan.cluster.quorum
          : decisive->id < claim.section.granted->id;
  if (!gone_before_grant || !outwaited(claim, losses.front(), overstayed)) return mechanism;
  for (const Fault* fault : explainer.faults_on(claim.section.client(), {FaultKind::pause, FaultKind::hang},
                                                decisive->at, claim.section.granted->at)) {
    explainer.tell(*fault, Rank::essential);
  }
  return mechanisms::late_grant;
}

}  // namespace locksim::explaining
