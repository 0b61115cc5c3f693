#include "protocols/postgres/lock_table.hpp"

#include <algorithm>

#include "protocols/shown_rows.hpp"

namespace locksim::postgres {

bool LockTable::held_against(const Queue& queue, const Entry& wanted) {
  const auto waiters = std::ranges::find(queue, false, &Entry::granted);
  return std::any_of(queue.begin(), waiters, [&](const Entry& holder) { return clash(holder, wanted); });
}

bool LockTable::request(Context& context, ConnectionId connection, LeaseId backend, const Lock& statement) {
  const Queue& queue = queues_[statement.lock];
  Entry entry{connection, backend, statement.client, statement.mode};
  // A backend goes before those that wait for a lock which it holds.
  const bool overtakes = (readers_overtake_ && entry.mode == Mode::read && !held_against(queue, entry)) ||
                         std::ranges::count(queue, connection, &Entry::connection) > 0;
  entry.granted = overtakes
                      ? !held_against(queue, entry)
                      : std::ranges::none_of(queue, [&](const Entry& other) { return clash(other, entry); });
  if (entry.granted || !statement.try_only) add(context, statement.lock, entry, overtakes);
  return entry.granted;
}

void LockTable::add(Context& context, LockId lock, Entry entry, bool before_waiters) {
  Queue& queue = queues_[lock];
  const auto place = before_waiters ? std::ranges::find(queue, false, &Entry::granted) : queue.end();
  // The first waiter is never at the head, so one that goes before it can share the order of a holder.
  entry.order = place == queue.end() ? ++last_order_ : std::prev(place)->order;
  queue.insert(place, entry);
  locks_of_[entry.connection].push_back(lock);
  context.emit(facts::ClaimAdded{lock, entry.client, entry.backend, entry.order, entry.mode});
}

void LockTable::remove(Context& context, LockId lock, Queue::const_iterator entry, Why why, NodeId by) {
  context.emit(facts::ClaimRemoved{lock, entry->client, entry->backend, entry->order, entry->mode, why, by});
  std::vector<LockId>& locks = locks_of_.at(entry->connection);
  locks.erase(std::prev(std::find(locks.rbegin(), locks.rend(), lock).base()));
  if (locks.empty()) locks_of_.erase(entry->connection);
  queues_.at(lock).erase(entry);
}

void LockTable::wake(LockId lock) {
  Queue& queue = queues_.at(lock);
  for (Entry& entry : queue) {
    if (entry.granted) continue;
    if (held_against(queue, entry)) return;
    entry.granted = true;
    woken_.push_back(entry.connection);
  }
}

bool LockTable::unlock(Context& context, ConnectionId connection, const Unlock& statement) {
  const Queue& queue = queues_[statement.lock];
  // The backend only counts its holds. Behind a pooler, the one that goes may be another client's.
  auto found = queue.end();
  for (auto entry = queue.begin(); entry != queue.end() && entry->granted; ++entry) {
    if (entry->connection != connection || entry->mode != statement.mode) continue;
    if (found == queue.end() || entry->client == statement.client) found = entry;
  }
  if (found == queue.end()) return false;
  const Why why = found->client == statement.client ? Why::released : Why::deleted_by_another;
  remove(context, statement.lock, found, why, statement.client);
  wake(statement.lock);
  return true;
}

void LockTable::stop_waiting(Context& context, ConnectionId connection) {
  const Wait wait = wait_of(connection).value();
  remove(context, wait.lock, wait.entry, Why::released, wait.entry->client);
  wake(wait.lock);
}

void LockTable::release_all(Context& context, ConnectionId connection, Why why) {
  if (!locks_of_.contains(connection)) return;
  const std::vector<LockId> locks = locks_of_.at(connection);
  for (const LockId lock : locks)
    remove(context, lock, std::ranges::find(queues_.at(lock), connection, &Entry::connection), why);
  for (const LockId lock : locks) wake(lock);
}

std::optional<LockTable::Wait> LockTable::wait_of(ConnectionId connection) const {
  const auto locks = locks_of_.find(connection);
  if (locks == locks_of_.end()) return std::nullopt;
  const Queue& queue = queues_.at(locks->second.back());
  const auto entry = std::ranges::find_if(
      queue, [connection](const Entry& e) { return e.connection == connection && !e.granted; });
  return entry == queue.end() ? std::nullopt : std::optional(Wait{locks->second.back(), entry});
}

// Empty if there is none. A backend waits for holders and, `by_queue_order`, for the waiters ahead of it.
std::vector<ConnectionId> LockTable::ring_through(ConnectionId start, bool by_queue_order) const {
  std::map<ConnectionId, ConnectionId> awaited_by;
  for (std::vector<ConnectionId> pending{start}; !pending.empty() && !awaited_by.contains(start);) {
    const ConnectionId waiter = pending.back();
    pending.pop_back();
    const std::optional<Wait> wait = wait_of(waiter);
    if (!wait) continue;
    const Queue& queue = queues_.at(wait->lock);
    const bool only_queued = by_queue_order && !held_against(queue, *wait->entry);
    for (auto ahead = queue.begin(); ahead != wait->entry && (ahead->granted || only_queued); ++ahead) {
      if (clash(*ahead, *wait->entry) && awaited_by.emplace(ahead->connection, waiter).second)
        pending.push_back(ahead->connection);
    }
  }
  if (!awaited_by.contains(start)) return {};
  std::vector<ConnectionId> ring{start};
  while (awaited_by.at(ring.back()) != start) ring.push_back(awaited_by.at(ring.back()));
  return ring;
}

bool LockTable::deadlocked(Context& context, ConnectionId connection) {
  if (!ring_through(connection, false).empty()) return true;
  const std::vector<ConnectionId> ring = ring_through(connection, true);
  if (ring.empty()) return false;
  // It has a reader that only a waiting writer keeps from the other readers, and that one goes ahead.
  for (const ConnectionId member : ring) {
    const Wait wait = wait_of(member).value();
    if (held_against(queues_.at(wait.lock), *wait.entry)) continue;
    Entry reader = *wait.entry;
    reader.granted = true;
    remove(context, wait.lock, wait.entry, Why::released, reader.client);
    add(context, wait.lock, reader, true);
    woken_.push_back(member);
    break;
  }
  return deadlocked(context, connection);
}

std::size_t LockTable::count(ConnectionId connection) const {
  const auto locks = locks_of_.find(connection);
  return locks == locks_of_.end() ? 0 : locks->second.size();
}

std::vector<NodeId> LockTable::clients(ConnectionId connection) const {
  std::vector<NodeId> found;
  if (!locks_of_.contains(connection)) return found;
  for (const LockId lock : locks_of_.at(connection)) {
    for (const Entry& entry : queues_.at(lock)) {
      if (entry.connection == connection && std::ranges::count(found, entry.client) == 0)
        found.push_back(entry.client);
    }
  }
  return found;
}

void LockTable::describe(Fields& out) const {
  std::size_t all = 0;
  for (const auto& [lock, queue] : queues_) {
    for (const Entry& entry : queue) {
      if (++all > shown_rows) continue;
      out.row("pg_locks")
          .add("lock", lock)
          .add("backend", entry.backend)
          .add("for", entry.client)
          .add("mode", name(entry.mode))
          .add("granted", entry.granted);
    }
  }
  count_the_rest(out, "pg_locks", all);
}

}  // namespace locksim::postgres
