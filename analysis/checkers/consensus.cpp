#include "analysis/checkers/consensus.hpp"

namespace locksim::checkers {
namespace {

constexpr std::size_t remembered_entries = 1024;
constexpr std::size_t remembered_terms = 256;

}  // namespace

void Consensus::report(const sim::Record& record, std::string_view cause, std::vector<NodeId> servers) {
  findings_.add({.property = Property::consensus,
                 .cause = cause,
                 .at = record.at,
                 .since = record.at,
                 .until = record.at,
                 .servers = std::move(servers),
                 .event = record.id});
}

void Consensus::on_commit(const sim::Record& record, const facts::Committed& commit) {
  const auto place = static_cast<std::size_t>(commit.index) % remembered_entries;
  if (place >= recent_.size()) recent_.resize(place + 1);
  Commit& known = recent_[place];
  if (known.entry.index == commit.index && known.server != NodeId::none) {
    if (known.entry.history != commit.history)
      report(record, "state_machine_safety", {known.server, record.node});
    return;
  }
  if (known.entry.index > commit.index) return;
  known = {commit, record.node};
  if (!furthest_.empty() && commit.index <= furthest_.rbegin()->second.entry.index) return;
  furthest_[commit.current_term] = known;
  if (furthest_.size() > remembered_terms) furthest_.erase(furthest_.begin());
}

void Consensus::on_election(const sim::Record& record, const facts::LeaderElected& election) {
  const auto [first, is_new] = leaders_.try_emplace(election.term, record.node);
  if (!is_new && first->second != record.node)
    report(record, "election_safety", {first->second, record.node});
  if (leaders_.size() > remembered_terms) leaders_.erase(leaders_.begin());

  // Late votes can elect a leader for a term that is already over. It need hold only what came before it.
  const auto later_terms = furthest_.lower_bound(election.term);
  if (later_terms == furthest_.begin()) return;
  const Commit& needed = std::prev(later_terms)->second;
  if (election.last_index < needed.entry.index || election.last_term < needed.entry.term) {
    report(record, "leader_completeness", {needed.server, record.node});
  }
}

void Consensus::on_panic(const sim::Record& record, const facts::InvariantBroken& broken) {
  report(record, broken.name, {record.node});
}

}  // namespace locksim::checkers
