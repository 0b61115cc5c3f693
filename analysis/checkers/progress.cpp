#include "analysis/checkers/progress.hpp"

#include <algorithm>

namespace locksim::checkers {

Progress::Progress(const Plan& plan, const Ledger& ledger, const ServiceView& service, Findings& findings)
    : plan_(plan),
      ledger_(ledger),
      service_(service),
      findings_(findings),
      locks_(plan.locks.size()),
      clients_(plan.nodes.size()) {}

std::optional<TrueTime> Progress::Lock::stalled_since() const {
  if (workers > 0 || waiters.empty()) return std::nullopt;
  return std::max(idle_since, waiters.front().since);
}

template <class Edit>
void Progress::edit(LockId id, TrueTime now, const Edit& change) {
  Lock& lock = locks_[sim::index(id)];
  if (const auto since = lock.stalled_since()) {
    findings_.metrics().longest_stall = std::max(findings_.metrics().longest_stall, now - *since);
  }
  change(lock);
  const std::optional<TrueTime> since = lock.stalled_since();
  if (lock.violation && (!since || now - *since <= plan_.max_stall))
    findings_.end(*std::exchange(lock.violation, std::nullopt), now);
  if (!since || lock.violation) return;
  next_check_ = std::min(next_check_, *since + plan_.max_stall);
  if (!std::exchange(lock.listed, true)) watched_.push_back(id);
}

void Progress::stop_waiting(TrueTime now, const Ledger::Change& change) {
  Client& client = clients_[sim::index(change.client)];
  const Ledger::Wait* interrupted = ledger_.node(change.client).held_up_by();
  edit(*std::exchange(client.waits_for, std::nullopt), now, [&](Lock& lock) {
    const auto waiter = std::find_if(lock.waiters.begin(), lock.waiters.end(),
                                     [&](const Waiter& w) { return w.client == change.client; });
    if (interrupted != nullptr && lock.workers == 0) {
      client.interruption = {interrupted->event, now, now - std::max(lock.idle_since, waiter->since),
                             lock.violation};
    }
    lock.waiters.erase(waiter);
  });
}

void Progress::start_waiting(TrueTime now, NodeId id, const Ledger::Wait& wait) {
  Client& client = clients_[sim::index(id)];
  client.waits_for = wait.lock;
  edit(wait.lock, now, [&](Lock& lock) {
    TrueTime since = now;
    const std::optional<Interruption> earlier = std::exchange(client.interruption, std::nullopt);
    if (earlier && earlier->wait == wait.event && lock.workers == 0 && lock.idle_since <= earlier->at) {
      since -= earlier->stalled;
      if (earlier->stalled > plan_.max_stall && !lock.violation && earlier->violation) {
        lock.violation = earlier->violation;
        findings_.end(*lock.violation, std::nullopt);
      }
    }
    const auto later = std::partition_point(lock.waiters.begin(), lock.waiters.end(),
                                            [since](const Waiter& w) { return w.since <= since; });
    lock.waiters.insert(later, {id, since});
  });
}

void Progress::on_change(TrueTime now, const Ledger::Change& change) {
  const Ledger::Node& node = ledger_.node(change.client);
  Client& client = clients_[sim::index(change.client)];

  const Ledger::Wait* wait = node.running() ? node.held_up_by() : nullptr;
  if (client.waits_for && (wait == nullptr || wait->lock != *client.waits_for)) stop_waiting(now, change);
  if (wait != nullptr && !client.waits_for) start_waiting(now, change.client, *wait);

  const std::size_t before = client.works_under.size();
  if (node.working()) {
    for (const Ledger::Hold& hold : node.holds) {
      edit(hold.lock, now, [](Lock& lock) { ++lock.workers; });
      client.works_under.push_back(hold.lock);
    }
  }
  for (std::size_t i = 0; i < before; ++i) {
    edit(client.works_under[i], now, [now](Lock& lock) {
      if (--lock.workers == 0) lock.idle_since = now;
    });
  }
  client.works_under.erase(client.works_under.begin(),
                           client.works_under.begin() + static_cast<std::ptrdiff_t>(before));
}

void Progress::report_overdue(const sim::World& world, TrueTime now) {
  next_check_ = TrueTime::max();
  std::erase_if(watched_, [&](LockId id) {
    Lock& lock = locks_[sim::index(id)];
    const std::optional<TrueTime> since = lock.stalled_since();
    if (since && now <= *since + plan_.max_stall) {
      next_check_ = std::min(next_check_, *since + plan_.max_stall);
      return false;
    }
    lock.listed = false;
    if (!since || lock.violation) return true;
    const NodeId waiter = lock.waiters.front().client;
    StallCause found = find_stall_cause({plan_, world, ledger_, service_, *since + plan_.max_stall}, waiter);
    ++findings_.metrics().stalls;
    lock.violation = findings_.add({.property = Property::progress,
                                    .cause = found.name,
                                    .at = *since + plan_.max_stall,
                                    .since = *since,
                                    .lock = id,
                                    .clients = std::move(found.clients),
                                    .servers = std::move(found.servers),
                                    .event = ledger_.node(waiter).held_up_by()->event});
    return true;
  });
}

void Progress::on_end(const sim::World& world, TrueTime end) {
  advance(world, end);
  Metrics& metrics = findings_.metrics();
  for (const Lock& lock : locks_) {
    if (const auto since = lock.stalled_since())
      metrics.longest_stall = std::max(metrics.longest_stall, end - *since);
  }
}

}  // namespace locksim::checkers
