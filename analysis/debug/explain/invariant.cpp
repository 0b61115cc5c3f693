// How an invariant of Raft or Zab broke.

#include <fmt/core.h>

#include "analysis/debug/explain/explainer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

using facts::Committed;
using facts::LeaderElected;

// Tells the breaking event and the earlier one that it contradicts, and returns that one if there is any.
const Event* tell_contradiction(Explainer& explainer, const Event& event) {
  const NodeId other = explainer.violation.servers.front();
  const std::string text = record_text(explainer.plan, event);
  const auto* commit = event.payload.get_if<Committed>();
  const auto* election = event.payload.get_if<LeaderElected>();
  if (election != nullptr && explainer.violation.cause == "election_safety") {
    explainer.tell(event, fmt::format("{}, as {} did", text, explainer.name(other)), Rank::violation);
    const Event* rival =
        explainer.graph.last<LeaderElected>(event.id, [&](const Event& earlier, const auto& fact) {
          return earlier.node == other && fact.term == election->term;
        });
    if (rival != nullptr) explainer.tell(*rival, Rank::essential);
    return rival;
  }

  const auto commits = explainer.graph.all<Committed>(
      EventId::none, event.id, [&](const Event& earlier, const Committed& fact) {
        if (commit != nullptr)
          return earlier.node == other && fact.index == commit->index && fact.history != commit->history;
        return earlier.node == other && (election == nullptr || fact.current_term < election->term);
      });
  if (commit != nullptr) {
    explainer.tell(
        event, fmt::format("{}, but its history up to there differs from {}'s", text, explainer.name(other)),
        Rank::violation);
  } else if (election != nullptr) {
    explainer.tell(event,
                   fmt::format("{}, though its log ends at entry {} of {} {} and lacks what was committed",
                               text, election->last_index, election->noun, election->last_term),
                   Rank::violation);
  } else {
    explainer.tell(event, Rank::violation);
  }
  if (commits.empty()) return nullptr;
  const Event* furthest =
      std::ranges::max(commits, {}, [](const Event* earlier) { return earlier->as<Committed>().index; });
  explainer.tell(*furthest, Rank::essential);
  return furthest;
}

}  // namespace

Explanation explain_invariant(Explainer& explainer) {
  const Plan& plan = explainer.plan;
  const Event& event = *explainer.graph.find(explainer.violation.event);
  const Event* contradicted = tell_contradiction(explainer, event);
  const Event& first = contradicted != nullptr ? *contradicted : event;

  // The story starts with the leader under whom the earlier event came about.
  const Event* leader =
      explainer.graph.last<LeaderElected>(first.id, [](const Event&, const auto&) { return true; });
  const Event& start = leader != nullptr ? *leader : first;
  for (const Event* election : explainer.graph.all<LeaderElected>(
           start.cause, event.id, [](const Event&, const auto&) { return true; })) {
    if (election == contradicted) continue;
    const bool in_boot = election->at < TrueTime();
    explainer.tell(std::max(election->at, TrueTime()), *election,
                   record_text(plan, *election) + (in_boot ? " (before the run)" : ""), Rank::essential);
  }
  explainer.tell_context(start.at, event, true);
  explainer.show_messages(event, start.id);

  bool disk_lost = false;
  for (const Fault& fault : explainer.recording.faults) {
    const bool on_disk = fault.kind == FaultKind::disk_loss || fault.kind == FaultKind::restore;
    const bool on_servers = plan.is_server(fault.targets.front()) && fault.kind != FaultKind::clock_step;
    if (on_disk || (on_servers && fault.during(start.at, event.at)))
      explainer.tell(fault, on_disk ? Rank::essential : Rank::supporting);
    disk_lost |= on_disk;
  }
  const Mechanism mechanism = 2 * plan.cluster.quorum <= plan.cluster.servers ? mechanisms::disjoint_quorums
                              : disk_lost                                     ? mechanisms::lost_disk
                                                                              : mechanisms::faulty_consensus;
  const std::uint64_t lost = explainer.recording.lost_updates;
  return explainer.finish(mechanism, lost == 0
                                         ? "The resource loses no update in this run."
                                         : fmt::format("The run also has {}.", counted(lost, "lost update")));
}

}  // namespace locksim::explaining
