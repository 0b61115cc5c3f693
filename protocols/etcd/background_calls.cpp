// Unlock, Session.Close, and the other writes to a key that the client already has.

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
  std::erase_if(background_calls_, [&](const BackgroundCall& pending) {
    return pending.task == BackgroundCall::Task::store_count && pending.held.key == held.key &&
           channel_.finish(pending.call);
  });

  if (close_unused_session(context, &held)) return;

  // During a downgrade both modes rest on one key.
  const Held* other = find_held(lock, mode == Mode::write ? Mode::read : Mode::write);
  if (other == nullptr || other->key != held.key) {
    add_background_call(context, {.task = BackgroundCall::Task::unlock, .held = held, .owes_outcome = true});
  } else if (mode == Mode::write) {
    add_background_call(context,
                        {.task = BackgroundCall::Task::downgrade, .held = held, .owes_outcome = true});
  } else {
    report(Kind::released, lock, mode);
  }
}

// With a lease for each acquire, Close takes the place of the round's last Unlock. It stops the renewals
// first, and waits for the revoke no longer than the lease could last.
bool Client::close_unused_session(sim::Context& context, const Held* released) {
  const LeaseId lease = session_.lease();
  if (!policy_.lease_per_acquire || lease == 0 || attempt_ || left_behind_) return false;
  if (std::ranges::any_of(held_, [lease](const Held& held) { return held.key.lease == lease; })) return false;
  session_.orphan(context);
  for (BackgroundCall& pending : background_calls_) report_background_call(pending, false);
  const bool releases = released != nullptr && released->key.lease == lease;
  add_background_call(context, {.task = BackgroundCall::Task::revoke,
                                .held = releases ? *released : Held{.key = {LockId::none, lease}},
                                .owes_outcome = releases,
                                .timeout = context.set_timer(granted_ttl_, CloseTimeout{lease})});
  return releases;
}

void Client::abandon_close(LeaseId lease) {
  const auto pending = std::ranges::find_if(background_calls_, [lease](const BackgroundCall& one) {
    return one.task == BackgroundCall::Task::revoke && one.held.key.lease == lease;
  });
  LOCKSIM_ASSERT(pending != background_calls_.end());
  channel_.finish(pending->call);
  report_background_call(*pending, false);
  background_calls_.erase(pending);
}

void Client::store_count(sim::Context& context, LockId lock, Mode mode, int count) {
  if (!holds(context, lock, mode)) {
    report(Kind::not_counted, lock, mode);
    return;
  }
  add_background_call(context, {BackgroundCall::Task::store_count, *find_held(lock, mode), count, true});
}

void Client::add_background_call(sim::Context& context, BackgroundCall pending) {
  send_background_call(context, pending, 0s);
  // The application does not wait on a service that is known to be out of reach.
  if (pending.task != BackgroundCall::Task::store_count && (!channel_.any_ready() || hears_nothing_)) {
    report_background_call(pending, false);
  }
  background_calls_.push_back(pending);
}

void Client::send_background_call(sim::Context& context, BackgroundCall& pending, Duration delay) {
  const Held& held = pending.held;
  if (pending.task == BackgroundCall::Task::revoke) {
    pending.call = channel_.call(context, LeaseRevoke{.lease = held.key.lease}, delay);
  } else if (pending.task != BackgroundCall::Task::unlock) {
    OwnerTxn txn{.key = held.key, .created = held.created};
    if (pending.task == BackgroundCall::Task::store_count) txn.count = pending.count;
    pending.call = channel_.call(context, txn, delay);
  } else if (policy_.unlock == Unlock::guarded && held.created != 0) {
    pending.call = channel_.call(context, DeleteTxn{.key = held.key, .created = held.created}, delay);
  } else {
    // By name alone, as Mutex.Unlock does. It can touch no other session's key.
    pending.call = channel_.call(context, DeleteRange{.key = held.key}, delay);
  }
}

void Client::on_background_call_response(sim::Context& context, std::size_t index, const Response& response) {
  BackgroundCall& pending = background_calls_[index];
  if (std::exchange(pending.behind_txn, false)) {
    send_background_call(context, pending, 0s);
    return;
  }
  // Once the session has ended, its key goes with the lease.
  const bool revokes = pending.task == BackgroundCall::Task::revoke;
  const bool unlocks = revokes || pending.task == BackgroundCall::Task::unlock;
  const bool again = response.error != Error::none && (!unlocks || policy_.unlock != Unlock::once) &&
                     (revokes || pending.held.key.lease == session_.lease());
  if (!again || pending.task != BackgroundCall::Task::store_count)
    report_background_call(pending, response.succeeded);
  const bool concerns_attempt = attempt_ && attempt_->key == pending.held.key && !pending.detached;
  if (again) {
    // Without a revision there is nothing to guard by, so the next Lock waits.
    pending.detached = unlocks && (policy_.unlock == Unlock::retried ||
                                   (policy_.unlock == Unlock::guarded && pending.held.created != 0));
    send_background_call(context, pending, application_retry_pause);
  } else {
    context.cancel(pending.timeout);
    background_calls_.erase(background_calls_.begin() + static_cast<std::ptrdiff_t>(index));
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

void Client::report_background_call(BackgroundCall& pending, bool succeeded) {
  if (!std::exchange(pending.owes_outcome, false)) return;
  const Kind counted = succeeded ? Kind::counted : Kind::not_counted;
  report(pending.task == BackgroundCall::Task::store_count ? counted : Kind::released, pending.held.key.lock,
         pending.held.mode);
}

}  // namespace locksim::etcd
