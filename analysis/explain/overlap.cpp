// How two clients came to hold one lock.

#include <fmt/core.h>

#include <set>

#include "analysis/explain/claim.hpp"
#include "analysis/narration.hpp"

namespace locksim::explaining {
namespace {

using protocols::Structure;

// Without a leader it matters which servers a holder has, and what kept it from the others.
std::string where_granted(Inquiry& inquiry, const Claim& claim) {
  const Section& section = claim.section;
  if (!inquiry.is(Structure::independent) || claim.copies.empty()) return "";
  std::vector<NodeId> servers;
  for (const Claim::Copy& copy : claim.copies) servers.push_back(copy.server);
  if (servers.size() == inquiry.plan.server_count())
    return servers.size() > 1 ? fmt::format(" on all {} servers", servers.size()) : "";
  for (const Fault& fault : inquiry.recording.faults) {
    if (!fault.during(section.granted->at, section.granted->at)) continue;
    for (std::size_t i = 0; i < inquiry.plan.server_count(); ++i) {
      const NodeId server = sim::node_id(i);
      const bool on_link = fault.kind == FaultKind::partition || fault.kind == FaultKind::delay;
      const bool stops = fault.kind == FaultKind::pause || fault.kind == FaultKind::crash ||
                         fault.kind == FaultKind::power_loss;
      const bool keeps_away =
          on_link ? inquiry.separates(fault, section.client(), server) : stops && fault.hits(server);
      if (keeps_away && std::ranges::count(servers, server) == 0) inquiry.tell(fault, Rank::supporting);
    }
  }
  return " on " + names_text(inquiry.plan, servers);
}

// What the holder's own clock says at the moment. Says whether that clock has fallen behind and misleads it.
bool tell_belief(Inquiry& inquiry, const Section& section, const Event& moment) {
  const NodeId client = section.client();
  const protocols::Grant& grant = section.grant().grant;
  if (!grant.deadline) return false;
  const Event* moved =
      inquiry.graph.last<facts::DeadlineMoved>(moment.id, [&](const Event& event, const auto& fact) {
        return event.node == client && fact.lease == grant.lease && event.id > section.granted->id;
      });
  const Deadline deadline = moved != nullptr ? moved->as<facts::DeadlineMoved>().deadline : *grant.deadline;
  const Clocks& now = moment.stated->rivals.at(client);
  const auto* wall = std::get_if<WallTime>(&deadline);
  const Duration left =
      wall != nullptr ? *wall - now.wall : std::get<MonotonicTime>(deadline) - now.monotonic;

  // The library read its clock as it asked, which may be long before it had the answer.
  const Event* asked = inquiry.graph.last<facts::Asked>(
      section.granted->id, [&](const Event& event, const auto&) { return event.node == client; });
  const Event& reckoned = moved != nullptr                                         ? *moved
                          : asked != nullptr && inquiry.is(Structure::independent) ? *asked
                                                                                   : *section.granted;
  const Clocks& then = reckoned.stated->clocks;
  const Duration lost =
      wall != nullptr ? then.wall_error - now.wall_error : then.monotonic_error - now.monotonic_error;
  const bool misled = left > 0s && lost >= left;
  if (misled) inquiry.tell_clock_faults(client, reckoned.at, moment.at, Rank::essential);

  std::string state;
  if (!inquiry.faults_on(client, {FaultKind::pause}, moment.at, moment.at).empty() &&
      section.granted != &moment) {
    state = " is paused, and cannot see that";
  }
  const std::string clock = wall != nullptr ? "wall clock" : "monotonic clock";
  const std::string subject = fmt::format("{}{}", inquiry.name(client), state);
  std::string text;
  if (left <= 0s) {
    text = state.empty() ? fmt::format("by {}'s own {}, its {} ran out {} ago", subject, clock,
                                       inquiry.lease_noun(), rounded_text(-left))
                         : fmt::format("{} by its own {} its {} ran out {} ago", subject, clock,
                                       inquiry.lease_noun(), rounded_text(-left));
  } else {
    text = fmt::format("by {}'s own {}, its {} has {} left", inquiry.name(client), clock,
                       inquiry.lease_noun(), rounded_text(left));
    if (misled) text += fmt::format(", because that clock has fallen {} behind", rounded_text(lost));
  }
  inquiry.tell(moment, text, Rank::essential);
  return misled;
}

void tell_warning(Inquiry& inquiry, const Section& section, const Event& moment) {
  const Event* told = inquiry.graph.first<facts::LossReported>(
      section.granted->id, moment.id, [&](const Event& event, const auto& fact) {
        return event.node == section.client() && fact.lock == inquiry.violation.lock;
      });
  if (told == nullptr) return;
  const bool heeds = inquiry.plan.nodes[sim::index(section.client())].workload->stop_on_loss;
  inquiry.tell(*told,
               record_text(inquiry.plan, *told) +
                   (heeds ? ", but is already past its last check" : ", and carries on (on_loss = ignore)"),
               Rank::essential);
}

// The service honours both claims.
Mechanism tell_both_standing(Inquiry& inquiry, const Claim& earlier, const Claim& later,
                             const Event& moment) {
  const protocols::Cluster& cluster = inquiry.plan.cluster;
  if (inquiry.is(Structure::independent)) {
    inquiry.tell(
        moment, fmt::format("both have a quorum, which is {} of {} servers", cluster.quorum, cluster.servers),
        Rank::essential);
    return mechanisms::disjoint_quorums;
  }
  const auto& [first, second] =
      earlier.order <= later.order ? std::tie(earlier, later) : std::tie(later, earlier);
  inquiry.tell(
      moment,
      fmt::format("the service still has both {}s, and {}'s stands before {}'s", inquiry.claim_noun(),
                  inquiry.name(first.section.client()), inquiry.name(second.section.client())),
      Rank::essential);
  return 2 * cluster.quorum <= cluster.servers && inquiry.is(Structure::consensus)
             ? mechanisms::disjoint_quorums
             : mechanisms::out_of_turn;
}

// The faults that kept a client with a cached grant from the service.
Mechanism tell_cached(Inquiry& inquiry, const Section& section) {
  for (const Fault& fault : inquiry.recording.faults) {
    const bool near = fault.hits(section.client()) || inquiry.plan.is_server(fault.targets.front());
    if (near && fault.during(section.granted->at, section.granted->at)) inquiry.tell(fault, Rank::essential);
  }
  return mechanisms::cached_grant;
}

}  // namespace

Mechanism tell_overlap(Inquiry& inquiry, const Section& earlier, const Section& later) {
  const Event& moment = *later.granted;
  const std::array claims{Claim(inquiry, earlier, moment.id), Claim(inquiry, later, moment.id)};
  inquiry.tell(*earlier.granted,
               record_text(inquiry.plan, *earlier.granted) + where_granted(inquiry, claims[0]),
               Rank::essential);
  inquiry.tell(
      moment,
      fmt::format("{}{}, while {} is still in its critical section", record_text(inquiry.plan, moment),
                  where_granted(inquiry, claims[1]), inquiry.name(earlier.client())),
      Rank::violation);
  if (inquiry.is(Structure::serverless)) return mechanisms::no_lock;
  for (const Section& section : {later, earlier}) {
    if (section.grant().cached) return tell_cached(inquiry, section);
  }

  std::optional<Mechanism> mechanism;
  EventId first = earlier.granted->id;
  for (const Claim& claim : claims) {
    std::optional<Mechanism> cause = tell_loss(inquiry, claim, moment);
    if (!cause) continue;
    tell_warning(inquiry, claim.section, moment);
    const bool ran_out = cause->name == mechanisms::long_work.name ||
                         cause->name == mechanisms::late_grant.name ||
                         cause->name == mechanisms::renewal_missed.name;
    if (tell_belief(inquiry, claim.section, moment) && ran_out) cause = mechanisms::client_clock;
    if (!mechanism) mechanism = cause;
    if (cause->name == mechanisms::late_grant.name && claim.section.requested != nullptr) {
      inquiry.tell(*claim.section.requested, Rank::supporting);
      first = std::min(first, claim.section.requested->id);
    }
  }
  inquiry.tell_context(first, moment);
  return mechanism ? *mechanism : tell_both_standing(inquiry, claims[0], claims[1], moment);
}

}  // namespace locksim::explaining
