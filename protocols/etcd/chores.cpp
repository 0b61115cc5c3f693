// Unlock, and the other writes to a key that the client already has.

#include <algorithm>

#include "protocols/etcd/client.hpp"

namespace locksim::etcd {

void Client::release(sim::Context& context, LockId lock, Mode mode) {
  const Held* found = find_held(lock, mode);
  if (found == nullptr) {
    report(Kind::released, lock, mode);
    return;
  }
  const Held held = *found;
  held_.erase(held_.begin() + (found - held_.data()));
  std::erase_if(chores_, [&](const Chore& chore) {
    return chore.task == Chore::Task::store_count && chore.held.key == held.key &&
           channel_.finish(chore.call);
  });

  // During a downgrade both modes rest on one key.
  const Held* other = find_held(lock, mode == Mode::write ? Mode::read : Mode::write);
  if (other == nullptr || other->key != held.key) {
    add_chore(context, {.task = Chore::Task::unlock, .held = held, .owes_outcome = true});
  } else if (mode == Mode::write) {
    add_chore(context, {.task = Chore::Task::downgrade, .held = held, .owes_outcome = true});
  } else {
    report(Kind::released, lock, mode);
  }
}

void Client::store_count(sim::Context& context, LockId lock, Mode mode, int count) {
  if (!holds(context, lock, mode)) {
    report(Kind::not_counted, lock, mode);
    return;
  }
  add_chore(context, {Chore::Task::store_count, *find_held(lock, mode), count, true});
}

void Client::add_chore(sim::Context& context, Chore chore) {
  send_chore(context, chore, 0s);
  // The application does not wait on a service that is known to be out of reach.
  if (chore.task != Chore::Task::store_count && (!channel_.any_ready() || hears_nothing_)) {
    report_chore(chore, false);
  }
  chores_.push_back(chore);
}

void Client::send_chore(sim::Context& context, Chore& chore, Duration delay) {
  if (chore.task == Chore::Task::unlock) {
    // By name alone, as Mutex.Unlock does. It can touch no other session's key.
    chore.call = channel_.call(context, DeleteRange{.key = chore.held.key}, delay);
    return;
  }
  OwnerTxn txn{.key = chore.held.key, .created = chore.held.created};
  if (chore.task == Chore::Task::store_count) txn.count = chore.count;
  chore.call = channel_.call(context, txn, delay);
}

void Client::on_chore_response(sim::Context& context, std::size_t index, const Response& response) {
  Chore& chore = chores_[index];
  if (std::exchange(chore.behind_txn, false)) {
    send_chore(context, chore, 0s);
    return;
  }
  // Once the session has ended, its key goes with the lease.
  const bool again = response.error != Error::none && chore.held.key.lease == session_.lease();
  if (!again || chore.task != Chore::Task::store_count) report_chore(chore, response.succeeded);
  const bool concerns_attempt = attempt_ && attempt_->key == chore.held.key;
  if (again) {
    send_chore(context, chore, application_retry_pause);
  } else {
    chores_.erase(chores_.begin() + static_cast<std::ptrdiff_t>(index));
  }

  if (!concerns_attempt) return;
  if (std::holds_alternative<Withdrawing>(attempt_->step)) {
    report(Kind::busy, attempt_->request.lock, attempt_->request.mode);
    attempt_.reset();
  } else if (std::holds_alternative<Preparing>(attempt_->step)) {
    if (response.error == Error::timeout) report_unavailable();
    enqueue(context, 0s);
  }
}

void Client::report_chore(Chore& chore, bool succeeded) {
  if (!std::exchange(chore.owes_outcome, false)) return;
  const Kind counted = succeeded ? Kind::counted : Kind::not_counted;
  report(chore.task == Chore::Task::store_count ? counted : Kind::released, chore.held.key.lock,
         chore.held.mode);
}

}  // namespace locksim::etcd
