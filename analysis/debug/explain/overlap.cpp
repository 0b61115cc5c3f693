// How two clients came to hold one lock.

#include <fmt/core.h>

#include <set>

#include "analysis/debug/explain/claim.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

// Without a leader it matters which servers a holder has, and what kept it from the others.
std::string where_granted(Explainer& explainer, const Claim& claim) {
  const Section& section = claim.section;
  if (!explainer.semantics.by_quorum() || claim.copies.empty() || section.grant().cached) return "";
  const int quorum = explainer.plan.cluster.quorum;
  if (std::ssize(claim.copies) >= quorum && std::ssize(claim.servers_at(section.granted->id)) < quorum) {
    const Event& first = *claim.copies.front().added;
    explainer.tell(first,
                   fmt::format("{}'s {} is set on {}", explainer.name(section.client()),
                               explainer.claim_noun(), counted(claim.copies.size(), "server")),
                   Rank::essential);
    return fmt::format(" on replies that are {} old", rounded_text(section.granted->at - first.at));
  }
  std::vector<NodeId> servers;
  servers.reserve(claim.copies.size());
  for (const Claim::Copy& copy : claim.copies) servers.push_back(copy.server);
  if (servers.size() == explainer.plan.server_count())
    return servers.size() > 1 ? fmt::format(" on all {} servers", servers.size()) : "";
  for (const Fault& fault : explainer.recording.faults) {
    if (!fault.during(section.granted->at, section.granted->at)) continue;
    for (std::size_t i = 0; i < explainer.plan.server_count(); ++i) {
      const NodeId server = sim::node_id(i);
      const bool on_link = fault.kind == FaultKind::partition || fault.kind == FaultKind::delay;
      const bool stops = fault.kind == FaultKind::pause || fault.kind == FaultKind::crash ||
                         fault.kind == FaultKind::stop || fault.kind == FaultKind::power_loss;
      const bool keeps_away =
          on_link ? explainer.separates(fault, section.client(), server) : stops && fault.hits(server);
      if (keeps_away && std::ranges::count(servers, server) == 0) explainer.tell(fault, Rank::supporting);
    }
  }
  return " on " + names_text(explainer.plan, servers);
}

// What a holder's own clock says of its lease at one moment.
struct Belief {
  std::string_view clock;
  Duration left{};
  TrueTime reckoned;  // When the library worked that out.
  Duration behind{};  // How much the clock has lost since.

  bool misled() const { return left > 0s && behind >= left; }
};

// Absent if the client has no deadline.
std::optional<Belief> belief_at(const Explainer& explainer, const Section& section, const Event& moment) {
  const NodeId client = section.client();
  const protocols::Grant& grant = section.grant().grant;
  const Event* moved =
      explainer.graph.last<facts::DeadlineMoved>(moment.id, [&](const Event& event, const auto& fact) {
        return event.node == client && fact.lease == grant.lease && event.id > section.granted->id;
      });
  if (moved == nullptr && !grant.deadline) return std::nullopt;
  const Deadline deadline = moved != nullptr ? moved->as<facts::DeadlineMoved>().deadline : *grant.deadline;
  // Without a session a client reads its clock as it asks, which may be long before it has the answer.
  const Event* asked = explainer.graph.last<facts::Asked>(
      section.granted->id, [&](const Event& event, const auto&) { return event.node == client; });
  const Event& reckoned = moved != nullptr                                    ? *moved
                          : asked != nullptr && !explainer.semantics.sessions ? *asked
                                                                              : *section.granted;
  const Clocks &then = reckoned.stated->clocks, &now = moment.stated->rivals.at(client);
  if (const auto* wall = std::get_if<WallTime>(&deadline))
    return Belief{"wall clock", *wall - now.wall, reckoned.at, then.wall_error - now.wall_error};
  return Belief{"monotonic clock", std::get<MonotonicTime>(deadline) - now.monotonic, reckoned.at,
                then.monotonic_error - now.monotonic_error};
}

void tell_belief(Explainer& explainer, const Claim& claim, const Belief& belief, const Event& moment) {
  const NodeId client = claim.section.client();
  const bool is_new = claim.new_lease != nullptr && claim.new_lease->id < claim.section.granted->id;
  std::string text = fmt::format("by {}'s own {}, its {}{} ", explainer.name(client), belief.clock,
                                 is_new ? "new " : "", explainer.semantics.words.validity);
  if (belief.left <= 0s) {
    text += fmt::format("ran out {} ago", rounded_text(-belief.left));
    if (!explainer.faults_on(client, {FaultKind::pause}, moment.at, moment.at).empty() &&
        claim.section.granted != &moment)
      text += ", but it is paused";
  } else {
    text += fmt::format("has {} left", rounded_text(belief.left));
  }
  if (belief.misled()) {
    text += fmt::format(", because that clock has fallen {} behind", rounded_text(belief.behind));
    explainer.tell_clock_faults(client, belief.reckoned, moment.at, Rank::essential);
  }
  explainer.tell(moment, text, Rank::essential);
}

enum class Warning : std::uint8_t {
  other,
  with_grant,  // The library reported the loss along with the grant itself.
  in_time,     // A program that stops at once would have been out.
};

Warning tell_warning(Explainer& explainer, const Section& section, const Event& moment) {
  const Event* told = explainer.graph.first<facts::LossReported>(
      section.granted->id, moment.id, [&](const Event& event, const auto& fact) {
        return event.node == section.client() && fact.lock == explainer.violation.lock;
      });
  if (told == nullptr) return Warning::other;
  const Workload& work = *explainer.plan.nodes[sim::index(section.client())].workload;
  const bool slow = work.stop_on_loss && work.stop_takes.highest() > 0s;
  const char* reaction = slow                ? ", but its work takes time to stop (stop_takes)"
                         : work.stop_on_loss ? ", but is already past its last check"
                                             : ", and carries on (on_loss = ignore)";
  explainer.tell(*told, record_text(explainer.plan, *told) + reaction, Rank::essential);
  if (told->at == section.granted->at) return Warning::with_grant;
  const bool held_up =
      !explainer.faults_on(section.client(), {FaultKind::pause, FaultKind::hang}, moment.at, moment.at)
           .empty();
  return slow && !held_up ? Warning::in_time : Warning::other;
}

// How one of the two lost its claim, if it did, and what it knew of that.
std::optional<Mechanism> tell_holder(Explainer& explainer, const Claim& claim, const Event& moment) {
  if (explainer.semantics.by_quorum() && std::ssize(claim.copies) < explainer.plan.cluster.quorum) {
    explainer.tell(moment,
                   fmt::format("{} never had a quorum, which is {} servers",
                               explainer.name(claim.section.client()), explainer.plan.cluster.quorum),
                   Rank::essential);
    return mechanisms::short_of_quorum;
  }
  const std::optional<Belief> belief = belief_at(explainer, claim.section, moment);
  const std::optional<Mechanism> cause = tell_loss(explainer, claim, moment, belief && belief->left <= 0s);
  if (!cause) return std::nullopt;
  const auto is = [&](const Mechanism& other) { return cause->name == other.name; };
  const Warning warning = tell_warning(explainer, claim.section, moment);
  if (belief) tell_belief(explainer, claim, *belief, moment);
  if (is(mechanisms::late_grant) && claim.section.requested != nullptr)
    explainer.tell(*claim.section.requested, Rank::supporting);
  if (belief && belief->misled() &&
      (is(mechanisms::long_work) || is(mechanisms::late_grant) || is(mechanisms::renewal_missed)))
    return mechanisms::client_clock;
  if (warning == Warning::in_time) return mechanisms::slow_to_stop;
  return warning == Warning::with_grant && explainer.semantics.sessions && !is(mechanisms::late_grant)
             ? mechanisms::dead_lease_grant
             : cause;
}

// Says whether an overflow gave the claim its number.
bool tell_overflow(Explainer& explainer, const Section& section) {
  const Event* numbered = explainer.graph.last<facts::CounterOverflowed>(
      section.granted->id, [&](const Event&, const auto& fact) {
        return fact.client == section.client() && fact.lock == explainer.violation.lock;
      });
  if (numbered == nullptr || (section.requested != nullptr && numbered->id < section.requested->id))
    return false;
  explainer.tell(*numbered, Rank::essential);
  return true;
}

// The service honours both claims.
Mechanism tell_both_standing(Explainer& explainer, const Claim& earlier, const Claim& later,
                             const Event& moment) {
  const protocols::Cluster& cluster = explainer.plan.cluster;
  if (explainer.semantics.by_quorum()) {
    explainer.tell(
        moment, fmt::format("both have a quorum, which is {} of {} servers", cluster.quorum, cluster.servers),
        Rank::essential);
    return mechanisms::disjoint_quorums;
  }
  if (explainer.semantics.shared_connections && earlier.lease == later.lease) {
    explainer.tell(
        moment,
        fmt::format("the {} has lent {} the {} that holds {}'s {}, so the server sees only one holder",
                    explainer.semantics.words.observer, explainer.name(later.section.client()),
                    explainer.lease_noun(), explainer.name(earlier.section.client()), explainer.claim_noun()),
        Rank::essential);
    return mechanisms::shared_connection;
  }
  const auto& [first, second] =
      earlier.order <= later.order ? std::tie(earlier, later) : std::tie(later, earlier);
  explainer.tell(
      moment,
      fmt::format("the service still has both {}s, and {}'s stands before {}'s", explainer.claim_noun(),
                  explainer.name(first.section.client()), explainer.name(second.section.client())),
      Rank::essential);
  const bool first_overflowed = tell_overflow(explainer, first.section);
  if (tell_overflow(explainer, second.section) || first_overflowed) return mechanisms::counter_overflow;
  return 2 * cluster.quorum <= cluster.servers && explainer.semantics.consensus ? mechanisms::disjoint_quorums
                                                                                : mechanisms::out_of_turn;
}

// A holder whose lease was still good as the overlap began may lose it too before it is done.
void tell_later_expiry(Explainer& explainer, const Claim& claim, const Event& moment) {
  const NodeId client = claim.section.client();
  const auto expiries = explainer.graph.all<facts::LeaseExpired>(
      EventId::none, claim.section.ended != nullptr ? claim.section.ended->id : end_of_run,
      [&](const Event& event, const auto& fact) {
        return fact.client == client && fact.lease == claim.lease && event.id > claim.section.granted->id;
      });
  if (expiries.empty() || expiries.front()->id < moment.id) return;
  const Event& first = *expiries.front();
  std::set<NodeId> keepers;
  for (const Event* expiry : expiries) keepers.insert(expiry->node);
  explainer.tell(first,
                 fmt::format("{}{} expires {}'s {} too, while {} is still in its critical section",
                             keepers.size() > 1 ? "each of " : "",
                             names_text(explainer.plan, std::vector(keepers.begin(), keepers.end())),
                             explainer.name(client), explainer.lease_noun(), explainer.name(client)),
                 Rank::essential);
  for (const auto* faults : {&explainer.recording.faults, &explainer.recording.later_faults}) {
    for (const Fault& fault : *faults) {
      if (fault.hits(client) && fault.at >= moment.at && fault.during(first.at, first.at))
        explainer.tell(fault, Rank::supporting);
    }
  }
}

// The faults that kept a client with a cached grant from the service.
Mechanism tell_cached(Explainer& explainer, const Section& section) {
  for (const Fault& fault : explainer.recording.faults) {
    const bool near = fault.hits(section.client()) || explainer.plan.is_server(fault.targets.front());
    if (near && fault.during(section.granted->at, section.granted->at))
      explainer.tell(fault, Rank::essential);
  }
  return mechanisms::cached_grant;
}

}  // namespace

Mechanism tell_overlap(Explainer& explainer, const Section& earlier, const Section& later) {
  const Event& moment = *later.granted;
  const std::array claims{Claim(explainer, earlier, moment.id), Claim(explainer, later, moment.id)};
  explainer.tell(*earlier.granted,
                 record_text(explainer.plan, *earlier.granted) + where_granted(explainer, claims[0]),
                 Rank::essential);
  explainer.tell(
      moment,
      fmt::format("{}{}, while {} is still in its critical section", record_text(explainer.plan, moment),
                  where_granted(explainer, claims[1]), explainer.name(earlier.client())),
      Rank::violation);
  if (!explainer.semantics.servers) return mechanisms::no_lock;
  for (const Section& section : {later, earlier}) {
    if (section.grant().cached) return tell_cached(explainer, section);
  }

  std::optional<Mechanism> mechanism;
  TrueTime first = earlier.granted->at;
  for (const Claim& claim : claims) {
    const std::optional<Mechanism> cause = tell_holder(explainer, claim, moment);
    if (!cause || mechanism) continue;
    mechanism = cause;
    if (claim.section.requested != nullptr) first = std::min(first, claim.section.requested->at);
    // If the other has lost its claim too, that is an aside.
    explainer.limit_rank(Rank::context);
  }
  explainer.limit_rank(Rank::violation);
  for (const Claim& claim : claims) tell_later_expiry(explainer, claim, moment);
  explainer.tell_context(first, moment, true);
  return mechanism ? *mechanism : tell_both_standing(explainer, claims[0], claims[1], moment);
}

}  // namespace locksim::explaining
