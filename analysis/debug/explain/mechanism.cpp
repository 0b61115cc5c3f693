#include "analysis/debug/explain/mechanism.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

namespace locksim {
namespace {

std::string in_own_words(const Plan& plan, std::string_view sentence) {
  std::string text(sentence);
  boost::replace_all(text, " lease", fmt::format(" {}", plan.semantics.words.lease));
  boost::replace_all(text, " claim", fmt::format(" {}", plan.semantics.words.claim));
  return text;
}

}  // namespace

std::span<const explaining::Mechanism> all_mechanisms() {
  using namespace explaining::mechanisms;
  static constexpr std::array all{
      no_lock, cached_grant, paused_holder, long_work, late_grant, dead_lease_grant, abandoned_session,
      client_clock, server_clock, holder_cut_off, server_unavailable, renewal_not_relayed, deposed_leader,
      renewal_missed, renewal_stopped, slow_to_stop, forgotten_claim, unreplicated_claim, foreign_release,
      late_release, deleted_claim, evicted_claim, blocked_storage, disjoint_quorums, short_of_quorum,
      out_of_turn, counter_overflow, rival_clock, connection_lost, shared_connection, late_write,
      undone_write,
      // Of jobs.
      unmarked_job, effect_without_mark, forgotten_mark, mark_without_effect, skipped_job,
      // Of lost locks, stalls and consensus.
      quick_to_give_up, renewal_unanswered, dropped_connection, deadlock, renewed_without_work, orphan_claim,
      surplus_hold, missed_wake_up, slow_server_clock, refreshed_lease, long_lease, slow_rival_clock,
      open_connection, vanished_holder, stranded_claim, client_ahead, no_quorum, no_leader, waiter_cut_off,
      silent_server, contention, slow_service, lost_disk, faulty_consensus};
  return all;
}

const explaining::Mechanism& find_mechanism(std::string_view name) {
  const auto all = all_mechanisms();
  const auto found = std::ranges::find(all, name, &explaining::Mechanism::name);
  if (found == all.end()) throw Bug(fmt::format("no mechanism is named \"{}\"", name));
  return *found;
}

std::string finding_text(const Plan& plan, const explaining::Mechanism& mechanism) {
  return in_own_words(plan, mechanism.finding);
}

std::string assumption_text(const Plan& plan, const explaining::Mechanism& mechanism) {
  std::string text = in_own_words(plan, mechanism.assumption);
  if (mechanism.name == explaining::mechanisms::faulty_consensus.name)
    return text.substr(text.find(". ") + 2);
  text.front() = static_cast<char>(std::tolower(text.front()));
  return "That breaks the assumption that " + text;
}

std::vector<std::vector<std::string>> declared_remedies(const Plan& plan, std::string_view mechanism) {
  std::vector<std::vector<std::string>> found;
  for (const protocols::Semantics::Remedy& remedy : plan.semantics.remedies) {
    if (std::ranges::count(remedy.against, mechanism) == 0) continue;
    std::vector<std::string>& changes = found.emplace_back();
    for (const auto& [setting, value] : remedy.set)
      changes.push_back(fmt::format("{}={}", setting->key, value));
  }
  return found;
}

}  // namespace locksim
