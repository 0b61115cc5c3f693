// Applies committed entries to the store, and tells everyone who waits on them.

#include <algorithm>

#include "protocols/etcd/facts.hpp"
#include "protocols/etcd/server.hpp"

namespace locksim::etcd {
namespace {

using Removal = facts::ClaimRemoved::Why;

// etcd would keep them until its next snapshot, but then a run's memory would grow for hours of simulated
// time.
constexpr raft::Index most_unneeded_entries = 2048;

facts::ClaimAdded added(const Store::Key& key, bool recovered) {
  return {key.name.lock, key.client, key.name.lease, key.created, key.mode, recovered};
}

facts::ClaimRemoved removed(const Store::Key& key, Mode mode, Removal why, NodeId by = NodeId::none) {
  return {.lock = key.name.lock,
          .client = key.client,
          .lease = key.name.lease,
          .order = key.created,
          .mode = mode,
          .why = why,
          .by = why == Removal::released ? key.client : by};
}

}  // namespace

void Server::apply_committed(sim::Context& context) {
  if (defrags_ > 0) return;
  const raft::Log& log = member_.raft.log();
  // A snapshot that came during the sync has replaced these entries. The next Ready brings it.
  for (raft::Index index = member_.store.applied().index + 1;
       index <= ready_.hard.commit && index > log.compacted().index; ++index) {
    const raft::Entry entry = log.at(index);
    apply(context, entry);
  }
  const raft::Index applied = member_.store.applied().index;
  member_.reads.on_applied(context, member_.raft, applied);
  if (applied - snapshot_index_ > member_.config.snapshot_count) {
    snapshot_index_ = applied;
    member_.raft.compact(applied - member_.config.catch_up_entries);
  }
  const raft::Index unneeded = std::min(applied, member_.raft.everywhere());
  if (unneeded - log.compacted().index >= most_unneeded_entries) member_.raft.compact(unneeded);
}

void Server::apply(sim::Context& context, const raft::Entry& entry) {
  changes_.clear();
  const Response response = member_.store.apply(entry, changes_);
  state_committed(context);
  for (const Store::Change& change : changes_) publish(context, change);

  const Command command = Command::decode(entry.command);
  if (command.op == Command::Op::empty) {
    member_.reads.on_first_commit(context, member_.raft);
    if (member_.leads()) member_.lessor.promote(context, member_.config.election_timeout());
    return;
  }
  if (command.op == Command::Op::grant) {
    member_.lessor.grant(context, command.lease, member_.store.leases().at(command.lease));
  } else if (command.op == Command::Op::revoke || command.op == Command::Op::remove_lease) {
    member_.lessor.revoke(command.lease);
    renewals_.on_lease_changed(context, member_, command.lease);
  } else if (command.op == Command::Op::checkpoint) {
    member_.lessor.checkpoint(context, command.lease, std::chrono::seconds(command.argument));
  }
  if (const auto caller = member_.proposals.applied(command)) answer(context, command, *caller, response);
}

void Server::publish(sim::Context& context, const Store::Change& change) {
  const Store::Key& key = change.key;
  switch (change.kind) {
    case Store::Change::Kind::created:
      context.emit(added(key, false));
      return;
    case Store::Change::Kind::counted:
      context.emit(facts::ClaimUpdated{key.name.lock, key.client, key.count, key.version});
      return;
    case Store::Change::Kind::deleted:
      context.emit(removed(key, key.mode, Removal::released));
      break;
    case Store::Change::Kind::revoked:
      context.emit(removed(key, key.mode, Removal::lease_ended));
      break;
    case Store::Change::Kind::removed:
      context.emit(removed(key, key.mode, Removal::deleted_by_operator));
      break;
    case Store::Change::Kind::taken_over:
      return context.emit(removed(key, key.mode, Removal::lease_ended, change.by));
    case Store::Change::Kind::cleared:
      return context.emit(removed(key, key.mode, Removal::deleted_by_another, change.by));
    case Store::Change::Kind::downgraded:
      context.emit(added(key, false));
      context.emit(removed(key, Mode::write, Removal::released));
      break;
  }
  watches_.notify(context, change, member_.store.revision());
}

void Server::load(sim::Context& context, Store store) {
  member_.store = std::move(store);
  member_.lessor.recover(context, member_.store);
  state_committed(context);
  for (const std::vector<Store::Key>& queue : member_.store.queues()) {
    for (const Store::Key& key : queue) context.emit(added(key, true));
  }
  for (const auto& [lock, record] : member_.store.records()) {
    if (record.holder != 0) context.emit(added(Store::claim_of(lock, record), true));
  }
}

void Server::state_committed(sim::Context& context) const {
  const raft::Position applied = member_.store.applied();
  context.emit(facts::Committed{applied.index, applied.term, ready_.hard.term, member_.store.history()});
}

}  // namespace locksim::etcd
