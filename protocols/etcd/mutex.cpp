// Mutex.Lock. The key is the lock's name and the session's lease id, and the fencing token is its create
// revision.
//
//   1. In one Txn, create the key unless it exists, and see whether an earlier key is in the way. If none
//      is, the lock is held. (TryLock, if one is: delete the key, and fail.)
//   2. Read the newest earlier key that is in the way. If there is none, go to 4.
//   3. Watch that key until it is gone, and go to 2.
//   4. From 3.5 only: read the own key. If the lease has taken it, fail with ErrSessionExpired.
//
// If its deadline passes in steps 2 to 4, Lock deletes the key, and waits for that with no deadline at all.
//
// Any earlier key is in a writer's way, and only a writer's is in a reader's. To downgrade, a writer does
// step 4 alone, and on releasing the write lock turns its key into a reader's.

#include <algorithm>

#include "protocols/etcd/client.hpp"
#include "protocols/facts.hpp"

namespace locksim::etcd {

using Operation = facts::Asked::Operation;

void Client::acquire(sim::Context& context, const protocols::Request& request) {
  LOCKSIM_ASSERT(!attempt_);
  attempt_.emplace(Attempt{.request = request});
  failures_ = 0;
  left_behind_ = false;
  if (request.mode == Mode::read && holds(context, request.lock, Mode::write)) {
    const Held& held = *find_held(request.lock, Mode::write);
    attempt_->key = held.key;
    attempt_->created = held.created;
    attempt_->downgrade = true;
    confirm(context, 0s);
  } else {
    enqueue(context, 0s);
  }
  if (hears_nothing_ || (!channel_.any_ready() && channel_.all_failed())) report_unavailable();
}

void Client::abandon(sim::Context& context, LockId lock, bool clean_up) {
  if (!attempt_ || attempt_->request.lock != lock) return;
  withdraw(context, clean_up);
  close_unused_session(context);
}

void Client::withdraw(sim::Context& context, bool clean_up) {
  const Attempt attempt = *std::exchange(attempt_, std::nullopt);
  left_behind_ = !clean_up && (attempt.key_may_exist || std::holds_alternative<Enqueuing>(attempt.step));
  const Held own{attempt.key, attempt.request.mode, attempt.created};
  if (clean_up && std::holds_alternative<Enqueuing>(attempt.step) && channel_.was_sent(attempt.call)) {
    background_calls_.push_back({.held = own, .behind_txn = true, .call = attempt.call});
    return;
  }
  if (const auto* watching = std::get_if<Watching>(&attempt.step)) {
    channel_.cancel_watch(context, attempt.call, watching->watch.key);
  } else {
    channel_.finish(attempt.call);
  }
  if (clean_up && attempt.key_may_exist) add_background_call(context, {.held = own});
}

bool Client::time_out(sim::Context& context, LockId lock, bool clean_up) {
  LOCKSIM_ASSERT(attempt_ && attempt_->request.lock == lock);
  const Attempt attempt = *attempt_;
  const bool queued = std::holds_alternative<Looking>(attempt.step) ||
                      std::holds_alternative<Watching>(attempt.step) ||
                      std::holds_alternative<Confirming>(attempt.step);
  if (!queued || !clean_up || !attempt.key_may_exist) {
    abandon(context, lock, clean_up);
    return true;
  }
  withdraw(context, clean_up);
  attempt_.emplace(Attempt{.request = attempt.request, .step = Withdrawing{}, .key = attempt.key});
  return false;
}

// Counts an error. If that is one too many, the acquire is over.
bool Client::may_retry(sim::Context& context) {
  if (!policy_.retries || ++failures_ <= *policy_.retries) return true;
  const protocols::Request request = attempt_->request;
  withdraw(context, request.clean_up);
  report(Kind::failed, request.lock, request.mode);
  return false;
}

void Client::on_attempt_response(sim::Context& context, const Response& response) {
  std::visit(
      [&](const auto step) {  // A copy, since the handler moves on to another step.
        if constexpr (requires { this->on_step(context, step, response); }) on_step(context, step, response);
      },
      attempt_->step);
}

// Step 1.
void Client::enqueue(sim::Context& context, Duration delay) {
  Attempt& attempt = *attempt_;
  const KeyName key{attempt.request.lock, session_.lease()};
  attempt = {
      .request = attempt.request, .key = key, .key_may_exist = attempt.key_may_exist && attempt.key == key};
  if (key.lease == 0) {
    if (grant_call_ == CallId::none) request_lease(context, 0s);
    return;
  }
  if (std::any_of(background_calls_.begin(), background_calls_.end(), [key](const BackgroundCall& pending) {
        return pending.held.key == key && !pending.detached;
      })) {
    return;
  }
  attempt.step = Enqueuing{};
  attempt.call = channel_.call(context, LockTxn{.key = key, .mode = attempt.request.mode}, delay);
  context.emit(facts::Asked{key.lock, Operation::write});
}

void Client::on_step(sim::Context& context, const Enqueuing& /*step*/, const Response& response) {
  Attempt& attempt = *attempt_;
  if (response.error == Error::lease_not_found) {
    context.emit(facts::AttemptFailed{attempt.key.lock, text(response.error)});
    attempt.step = Preparing{};
    const bool current = attempt.key.lease == session_.lease();
    const bool again = may_retry(context);
    if (current) {
      end_session(context);
    } else if (again) {
      enqueue(context, 0s);
    }
    return;
  }
  attempt.key_may_exist = true;
  if (response.error != Error::none) {
    // Lock returns without cleaning up. If the key exists after all, calling Lock again adopts it.
    context.emit(facts::AttemptFailed{attempt.key.lock, text(response.error)});
    report_unavailable();
    if (may_retry(context)) enqueue(context, application_retry_pause);
    return;
  }

  attempt.created = response.created;
  const bool adoptable = response.mode == attempt.request.mode;
  if (adoptable && response.succeeded) {
    succeed();
  } else if (adoptable && !attempt.request.try_only) {
    look(context, 0s);
  } else if (adoptable && !attempt.request.clean_up) {
    report(Kind::busy, attempt.key.lock, attempt.request.mode);
    attempt_.reset();
    left_behind_ = true;
  } else {
    // A key left behind in the other mode cannot be adopted: others have been let in on the strength of it.
    attempt.step = Preparing{};
    if (adoptable) attempt.step = Withdrawing{};
    attempt.key_may_exist = false;
    add_background_call(context, {.held = {attempt.key, response.mode, attempt.created}});
  }
}

// Step 2.
void Client::look(sim::Context& context, Duration delay) {
  Attempt& attempt = *attempt_;
  attempt.step = Looking{};
  const Range range{.key = attempt.key, .before = attempt.created, .mode = attempt.request.mode};
  attempt.call = channel_.call(context, range, delay);
  context.emit(facts::Asked{attempt.key.lock, Operation::read});
}

void Client::on_step(sim::Context& context, const Looking& /*step*/, const Response& response) {
  if (response.error != Error::none) {
    if (response.error == Error::timeout) report_unavailable();
    if (may_retry(context)) look(context, backoff(context));
  } else if (response.created != 0) {
    const WatchCreate request{.key = {attempt_->key.lock, response.lease},
                              .created = response.created,
                              .start = response.revision,
                              .mode = attempt_->request.mode};
    watch(context, {request, response.owner});
  } else if (version_ == Version::v3_4) {
    succeed();
  } else {
    confirm(context, 0s);
  }
}

// Step 3.
void Client::watch(sim::Context& context, const Watching& step) {
  attempt_->step = step;
  attempt_->call = channel_.call(context, step.watch);
  context.emit(facts::Asked{step.watch.key.lock, Operation::watch, step.owner});
}

void Client::on_step(sim::Context& context, const Watching& step, const Response& response) {
  if (response.error != Error::none) {
    watch(context, step);  // From the same revision, so nothing is missed.
    return;
  }
  context.emit(facts::Woken{attempt_->key.lock});
  look(context, 0s);
}

// Step 4.
void Client::confirm(sim::Context& context, Duration delay) {
  attempt_->step = Confirming{};
  attempt_->call = channel_.call(context, Range{.key = attempt_->key}, delay);
  context.emit(facts::Asked{attempt_->key.lock, Operation::read});
}

void Client::on_step(sim::Context& context, const Confirming& /*step*/, const Response& response) {
  if (response.error != Error::none) {
    if (response.error == Error::timeout) report_unavailable();
    if (may_retry(context)) confirm(context, backoff(context));
    return;
  }
  const bool let_go = attempt_->downgrade && find_held(attempt_->key.lock, Mode::write) == nullptr;
  if (response.created != 0 && !let_go) {
    succeed();
    return;
  }
  context.emit(facts::AttemptFailed{attempt_->key.lock, "session is expired"});
  attempt_->key_may_exist = false;
  if (may_retry(context)) enqueue(context, 0s);
}

void Client::succeed() {
  const Attempt& attempt = *attempt_;
  const Mode mode = attempt.request.mode;
  const bool alive = attempt.key.lease == session_.lease();
  held_.push_back({attempt.key, mode, attempt.created});
  report(Kind::acquired, attempt.key.lock, mode,
         {attempt.created, attempt.key.lease, alive ? session_.deadline() : attempt.deadline});
  if (!alive) report(Kind::lost, attempt.key.lock, mode);
  attempt_.reset();
}

}  // namespace locksim::etcd
