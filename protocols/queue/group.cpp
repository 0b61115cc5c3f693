#include "protocols/queue/group.hpp"

#include <algorithm>
#include <bit>

#include "protocols/facts.hpp"
#include "protocols/shown_rows.hpp"

namespace locksim::queue {

bool Group::apply(sim::Context& context, raft::Term term, const Change& change) {
  applied_ = {term, applied_.index + 1};
  history_ = sim::fold(history_, static_cast<std::uint64_t>(term));
  for (const std::uint64_t word : std::bit_cast<raft::Command>(change)) history_ = sim::fold(history_, word);

  const LockId id = change.partition();
  const Partition before = partition(id);
  switch (change.kind) {
    case Change::Kind::join:
      return members_.emplace(change.member, Member{sim::node_id(change.subject), Duration(change.amount)})
          .second;
    case Change::Kind::remove:
      for (const auto& [each, state] : partitions_) {
        if (state.owner == change.member) take_away(context, each, false);
      }
      return members_.erase(change.member) > 0;
    case Change::Kind::assign:
      if (before.owner != 0 || !members_.contains(change.member)) return false;
      partitions_[id] = {change.member, before.epoch + 1, before.committed, applied_.index};
      context.emit(facts::ClaimAdded{id, members_.at(change.member).client, change.member, applied_.index});
      return true;
    case Change::Kind::yield:
      if (before.owner == 0 || before.epoch != change.epoch) return false;
      take_away(context, id, true);
      return true;
    case Change::Kind::commit:
      if (before.owner != change.member || before.epoch != change.epoch) return false;
      partitions_[id].committed = std::max(before.committed, change.amount);
      context.emit(facts::JobMarked{id, members_.at(change.member).client, change.amount});
      return true;
    case Change::Kind::none:
    case Change::Kind::produce:
      break;
  }
  return true;
}

void Group::take_away(sim::Context& context, LockId id, bool yielded) {
  using Why = facts::ClaimRemoved::Why;
  Partition& state = partitions_.at(id);
  const NodeId client = members_.at(state.owner).client;
  context.emit(facts::ClaimRemoved{.lock = id,
                                   .client = client,
                                   .lease = state.owner,
                                   .order = state.assigned,
                                   .why = yielded ? Why::released : Why::lease_ended,
                                   .by = yielded ? client : NodeId::none});
  state.owner = 0;
}

void Group::emit_claims(sim::Context& context) const {
  for (const auto& [id, state] : partitions_) {
    if (state.owner == 0) continue;
    context.emit(facts::ClaimAdded{id, members_.at(state.owner).client, state.owner, state.assigned,
                                   Mode::write, true});
  }
}

Group::Partition Group::partition(LockId id) const {
  const auto found = partitions_.find(id);
  return found == partitions_.end() ? Partition() : found->second;
}

void Group::describe(Fields& out) const {
  out.add("members", members_.size());
  std::size_t rows = 0;
  for (const auto& [id, state] : partitions_) {
    if (rows++ == shown_rows) break;
    out.row("partitions")
        .add("partition", id)
        .add("owner", state.owner == 0 ? NodeId::none : members_.at(state.owner).client)
        .add("epoch", state.epoch)
        .add("committed offset", state.committed);
  }
  count_the_rest(out, "partitions", partitions_.size());
}

}  // namespace locksim::queue
