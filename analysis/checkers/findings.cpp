#include "analysis/checkers/findings.hpp"

#include <algorithm>

namespace locksim {

std::span<const std::string_view> causes(Property property) {
  static constexpr std::array<std::string_view, 3> overlap{"stale_holder", "unaware_holder", "double_grant"};
  static constexpr std::array<std::string_view, 3> integrity{"lost_update", "duplicate_job", "missed_job"};
  static constexpr std::array<std::string_view, 14> stall{
      "deadlock",       "hung_holder", "no_quorum",    "cut_off",     "paused_holder",
      "blocked_holder", "no_leader",   "dead_holder",  "orphan_node", "silent_server",
      "missed_wake_up", "contention",  "slow_service", "client_ahead"};
  static constexpr std::array<std::string_view, 6> consensus{
      "election_safety",         "leader_completeness", "state_machine_safety",
      "committed_entry_dropped", "commit_beyond_log",   "commit_out_of_order"};
  static constexpr std::array<std::string_view, 5> loss{"given_up", "lease_expired", "connection_closed",
                                                        "claim_removed", "claim_forgotten"};
  constexpr std::array<std::span<const std::string_view>, finding_kinds.size()> all{overlap, integrity, stall,
                                                                                    consensus, loss};
  return all.at(index(property));
}

checkers::Findings::Handle checkers::Findings::add(Violation violation) {
  const auto known = causes(violation.property);
  LOCKSIM_ASSERT(std::find(known.begin(), known.end(), violation.cause) != known.end());
  const bool loss = violation.property == Property::lost_locks;
  if (!loss) result_.verdicts[index(violation.property)] = Verdict::violated;
  const bool new_cause =
      std::find(causes_seen_.begin(), causes_seen_.end(), violation.cause) == causes_seen_.end();
  if (new_cause) causes_seen_.push_back(violation.cause);
  // One broken invariant of consensus repeats with every later entry.
  const bool room = counts_[index(violation.property)]++ < most_ && violation.property != Property::consensus;
  if (!new_cause && !room) return std::nullopt;
  (loss ? result_.losses : result_.violations).push_back(std::move(violation));
  return loss ? Handle() : result_.violations.size() - 1;
}

}  // namespace locksim
