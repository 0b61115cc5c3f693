// What a backend does with each statement, at the isolation level READ COMMITTED.

#include <algorithm>

#include "protocols/postgres/server.hpp"

namespace locksim::postgres {
namespace {

struct UnlockIgnored {
  static constexpr std::string_view kind = "UnlockIgnored";
  static constexpr std::string_view text =
      "ignores {client}'s unlock, since backend {backend} does not own {lock}";
  static constexpr bool notable = true;
  NodeId client = NodeId::none;
  LockId lock{};
  LeaseId backend = 0;
  void describe(Fields& out) const { out.add("client", client).add("lock", lock).add("backend", backend); }
};

Change without_lease(LockId lock, const Row& row, facts::ClaimRemoved::Why why) {
  return {.lock = lock, .row = {.token = row.token, .counter = row.counter}, .why = why};
}

}  // namespace

void Server::execute(Context& context, Backend& backend) {
  // A copy, since the statement's end clears it.
  const sim::Payload statement = backend.statement;
  const bool known =
      statement.view().visit<Lock, Unlock, Commit, Ping, Insert, TakeLease, RenewLease, DropLease, Access>(
          [&](const auto& each) { execute(context, backend, each); });
  LOCKSIM_ASSERT(known);
}

void Server::execute(Context& context, Backend& backend, const Ping& /*statement*/) {
  finish(context, backend, Status::yes);
}

void Server::execute(Context& context, Backend& backend, const Insert& /*statement*/) {
  commit(context, backend);
}

// ---- Locks ----

void Server::execute(Context& context, Backend& backend, const Lock& statement) {
  if (config_->locks_in_transaction() && !std::exchange(backend.in_transaction, true))
    set_limit(context, backend, Limit::transaction, config_->transaction_timeout);
  if (locks_.request(context, backend.connection, backend.id, statement))
    return finish(context, backend, Status::yes);
  if (statement.try_only) return finish(context, backend, Status::no);
  backend.waits_for_lock = true;
  set_limit(context, backend, Limit::lock, config_->lock_timeout);
  // One that holds nothing cannot be the last to join a ring.
  if (locks_.count(backend.connection) > 1)
    set_limit(context, backend, Limit::deadlock, config_->deadlock_timeout);
}

void Server::execute(Context& context, Backend& backend, const Unlock& statement) {
  const bool owned = locks_.unlock(context, backend.connection, statement);
  if (!owned) context.emit(UnlockIgnored{statement.client, statement.lock, backend.id});
  finish(context, backend, owned ? Status::yes : Status::no);
}

// ---- Lease rows ----

// An UPDATE waits for a transaction that has changed its row, and then tests its condition again.
bool Server::waits_for_row(const Backend& backend, LockId lock) {
  if (!storage_.busy(lock)) return false;
  waiting_for_rows_.push_back(backend.connection);
  return true;
}

void Server::execute(Context& context, Backend& backend, const TakeLease& statement) {
  Row row = storage_.row(statement.lock);
  const bool another_has_it = row.owner != NodeId::none && row.lease != statement.lease;
  if (another_has_it && row.expires >= context.wall()) return finish(context, backend, Status::no);
  if (waits_for_row(backend, statement.lock)) return;
  if (another_has_it) context.emit(facts::LeaseExpired{.client = row.owner, .lease = row.lease});
  context.emit(facts::LeaseRenewed{.client = statement.client,
                                   .why = facts::LeaseRenewed::Why::granted,
                                   .lease = statement.lease,
                                   .ttl = statement.ttl});
  row = {statement.client, statement.lease, context.wall() + statement.ttl, row.token + 1, row.counter};
  backend.token = row.token;
  backend.changes.push_back({statement.lock, row, Why::lease_ended});
  commit(context, backend);
}

void Server::execute(Context& context, Backend& backend, const RenewLease& statement) {
  Row row = storage_.row(statement.lock);
  if (row.lease != statement.lease) return finish(context, backend, Status::no);
  if (waits_for_row(backend, statement.lock)) return;
  context.emit(facts::LeaseRenewed{.client = row.owner, .lease = row.lease, .ttl = statement.ttl});
  row.expires = context.wall() + statement.ttl;
  backend.changes.push_back({statement.lock, row});
  commit(context, backend);
}

void Server::execute(Context& context, Backend& backend, const DropLease& statement) {
  const Row row = storage_.row(statement.lock);
  if (row.lease != statement.lease) return finish(context, backend, Status::no);
  if (waits_for_row(backend, statement.lock)) return;
  backend.changes.push_back(without_lease(statement.lock, row, Why::released));
  commit(context, backend);
}

void Server::delete_leases(Context& context) {
  for (const auto& [lock, lease] : std::exchange(to_delete_, {})) {
    if (storage_.busy(lock)) {
      to_delete_.emplace_back(lock, lease);
    } else if (const Row row = storage_.row(lock); row.lease == lease) {
      storage_.append(context, {decider(), {without_lease(lock, row, Why::deleted_by_operator)}});
    }
  }
}

// ---- The resource ----

void Server::execute(Context& context, Backend& backend, const Access& statement) {
  if (waits_for_row(backend, statement.lock)) return;
  const Row row = storage_.row(statement.lock);
  if (config_->style == Style::lease && row.lease != statement.lease)
    return finish(context, backend, Status::no);
  auto change = std::ranges::find(backend.changes, statement.lock, &Change::lock);
  if (change == backend.changes.end()) {
    if (statement.access == Mode::read) {
      backend.reply = storage_.read(context, statement);
      return finish(context, backend, Status::yes);
    }
    change = backend.changes.insert(change, Change{statement.lock, row});
  }
  backend.reply = storage_.draft(context, *change, statement);
  if (backend.in_transaction) return finish(context, backend, Status::yes);
  commit(context, backend);
}

// ---- Commits ----

// A row lock is written into its row, so its transaction has a commit to flush. An advisory lock is not.
void Server::execute(Context& context, Backend& backend, const Commit& /*statement*/) {
  const bool locked_rows = config_->style == Style::row && locks_.count(backend.connection) > 0;
  if (backend.changes.empty() && !locked_rows) return committed(context, backend);
  commit(context, backend);
}

void Server::commit(Context& context, Backend& backend) {
  const std::int64_t position = storage_.append(context, {decider(), std::exchange(backend.changes, {})});
  committing_.emplace_back(position, backend.connection);
}

// The locks go only now, so the next holder sees what this one wrote.
void Server::committed(Context& context, Backend& backend) {
  if (std::exchange(backend.in_transaction, false)) {
    locks_.release_all(context, backend.connection, Why::released);
    set_limit(context, backend, Limit::transaction, 0s);
  }
  finish(context, backend, Status::yes);
}

void Server::apply_log(Context& context) {
  const bool replays = role_ == Role::standby || role_ == Role::promoting;
  storage_.apply(context, replays ? INT64_MAX : confirmed_);
  for (const auto& [position, connection] : std::exchange(committing_, {})) {
    const auto found = backends_.find(connection);
    if (found == backends_.end()) continue;
    if (position <= storage_.applied()) {
      committed(context, found->second);
    } else {
      committing_.emplace_back(position, connection);
    }
  }
  delete_leases(context);
  for (const ConnectionId connection : std::exchange(waiting_for_rows_, {})) {
    if (const auto found = backends_.find(connection); found != backends_.end())
      execute(context, found->second);
  }
}

}  // namespace locksim::postgres
