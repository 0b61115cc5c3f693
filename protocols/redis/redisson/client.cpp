#include "protocols/redis/redisson/client.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace locksim::redis::redisson {
namespace {

using UnlockPolicy = protocols::Policy::Unlock;

// Timers count milliseconds, so a try never follows another in the same instant.
constexpr Duration shortest_sleep = 1ms;

struct AttemptTimer {
  static constexpr std::string_view kind = "LockTimer";
};

struct RenewalTask {
  static constexpr std::string_view kind = "RenewalTask";
  LockId lock{};
  void describe(Fields& out) const { out.add("lock", lock); }
};

struct UnlockAgain {
  static constexpr std::string_view kind = "UnlockAgain";
  std::uint64_t request = 0;
};

struct RenewalFailed {
  static constexpr std::string_view kind = "RenewalFailed";
  static constexpr std::string_view text = "logs an error in renewing {lock}: {why}";
  static constexpr bool notable = true;
  LockId lock{};
  const char* why = "";
  void describe(Fields& out) const { out.add("lock", lock).add("why", why); }
};

struct WatchdogEnded {
  static constexpr std::string_view kind = "WatchdogEnded";
  static constexpr std::string_view text = "has its watchdog find {lock} gone, and is not told";
  static constexpr bool notable = true;
  LockId lock{};
  void describe(Fields& out) const { out.add("lock", lock); }
};

// 48 bits stay exact in JSON.
std::uint64_t new_id(sim::Context& context) { return context.random()() >> 16U; }

template <class T>
std::optional<T> extract_call(std::vector<T>& all, Executor::CallId call) {
  const auto found = std::ranges::find(all, call, &T::call);
  if (found == all.end()) return std::nullopt;
  std::optional<T> taken = *found;
  all.erase(found);
  return taken;
}

}  // namespace

// ---- The application's calls ----

void Client::acquire(sim::Context& context, const protocols::Request& request) {
  LOCKSIM_ASSERT(request.mode == Mode::write && !attempt_);
  // As when a pool of threads runs the rounds.
  if (policy_.lease_per_acquire) owner_ = new_id(context);
  attempt_ = Attempt{request.lock, owner_, request.try_only};
  try_lock(context);
}

void Client::abandon(sim::Context& context, LockId lock, bool clean_up) {
  if (!attempt_ || attempt_->lock != lock) return;
  if (clean_up && attempt_->step == Attempt::Step::trying)
    abandoned_.push_back({attempt_->call, lock, attempt_->owner});
  end_attempt(context, std::nullopt);
}

// tryLock(wait) cuts a sleep short, but not a command. So it may return late, and with the lock.
bool Client::time_out(sim::Context& context, LockId lock, bool clean_up) {
  using Step = Attempt::Step;
  if (attempt_ && (attempt_->step == Step::trying || attempt_->step == Step::undoing ||
                   attempt_->step == Step::backing_off)) {
    attempt_->try_only = attempt_->out_of_time = true;
    return false;
  }
  abandon(context, lock, clean_up);
  return true;
}

void Client::release(sim::Context& context, LockId lock, Mode mode) {
  Hold* hold = find(lock);
  if (hold == nullptr || mode != Mode::write) return report(Kind::released, lock, mode);
  // The round may end in the middle of a re-entry.
  abandon(context, lock, true);
  for (Unlocking& other : unlocks_) {
    if (other.purpose == Unlocking::For::leaving_reentry) other.purpose = Unlocking::For::nobody;
  }
  stop_timers(context, *hold);
  unlock(context,
         {Unlocking::For::release, unlock_script(context, lock, hold->owner, hold->lease), hold->depth - 1});
  holds_.erase(holds_.begin() + (hold - holds_.data()));
}

bool Client::holds(const sim::Context& context, LockId lock, Mode mode) const {
  const auto hold = std::ranges::find(holds_, lock, &Hold::lock);
  return hold != holds_.end() && mode == Mode::write && !hold->lost && !hold->give_up.passed(context);
}

// The server keeps the count, so going in is tryLock() and coming out is unlock().
void Client::store_count(sim::Context& context, LockId lock, Mode /*mode*/, int count) {
  Hold* hold = find(lock);
  LOCKSIM_ASSERT(hold != nullptr && !attempt_);
  if (count > hold->depth) {
    attempt_ = Attempt{.lock = lock, .owner = hold->owner, .try_only = true, .reentry = true};
    return try_lock(context);
  }
  --hold->depth;
  unlock(context, {Unlocking::For::leaving_reentry, unlock_script(context, lock, hold->owner, hold->lease)});
}

void Client::background_write(sim::Context& context) { executor_.write_other(context); }

// ---- Acquiring ----

void Client::try_lock(sim::Context& context) {
  Attempt& attempt = *attempt_;
  context.cancel(attempt.timer);
  if (!attempt.reentry) context.emit(facts::Asked{attempt.lock});
  attempt.step = Attempt::Step::trying;
  const TryLock script{.lock = attempt.lock, .owner = attempt.owner, .ttl = ttl_, .fenced = config_->fenced};
  attempt.call = executor_.execute(context, script, config_->resends_scripts());
}

void Client::on_tried(sim::Context& context, const Result& result) {
  if (result.kind == Result::Kind::done) return on_acquired(context, result);
  if (result.kind == Result::Kind::refused) return on_refused(context, *result.reply.integer * 1ms);
  // lockAndGetToken neither undoes its try nor repeats it.
  if (result.kind == Result::Kind::error || config_->fenced) return fail_call(context, result.error);
  attempt_->step = Attempt::Step::undoing;
  unlock(context,
         {Unlocking::For::undo, unlock_script(context, attempt_->lock, attempt_->owner, std::nullopt)});
  attempt_->call = unlocks_.back().call;
}

void Client::on_acquired(sim::Context& context, const Result& result) {
  const LeaseId lease = result.reply.lease;
  if (attempt_->reentry) {
    // If the key had gone, this has made it anew, and nothing says so.
    Hold& hold = *find(attempt_->lock);
    ++hold.depth;
    hold.lease = lease;
    if (!hold.lost && hold.watchdog == sim::TimerId::none && hold.renewal == 0)
      schedule_renewal(context, hold);
    return end_attempt(context, Kind::counted);
  }
  Hold& hold = holds_.emplace_back(
      Hold{attempt_->lock, attempt_->owner, lease, protocols::GiveUpTimer(policy_.give_up_after)});
  hold.give_up.renewed(context, result.began);
  schedule_renewal(context, hold);
  protocols::Grant grant{.token = result.reply.integer, .lease = lease};
  if (const auto deadline = hold.give_up.deadline()) grant.deadline = *deadline;
  end_attempt(context, Kind::acquired, grant);
}

void Client::on_refused(sim::Context& context, Duration left) {
  Attempt& attempt = *attempt_;
  if (attempt.try_only) return end_attempt(context, attempt.reentry ? Kind::not_counted : Kind::busy);
  context.emit(facts::AttemptFailed{attempt.lock, "the key is taken"});
  attempt.unsynced = 0;
  if (!attempt.subscribed) {
    context.emit(facts::Asked{attempt.lock, facts::Asked::Operation::watch});
    executor_.pool().subscribe(context, attempt.lock);
    enter(context, Attempt::Step::subscribing, subscription_timeout);
  } else if (attempt.permits > 0) {
    --attempt.permits;
    try_lock(context);
  } else {
    context.emit(facts::AwaitsRelease{attempt.lock, left});
    enter(context, Attempt::Step::sleeping, left);
  }
}

// ServiceManager.execute
void Client::on_undone(sim::Context& context) {
  if (attempt_->unsynced == config_->retry_attempts) return fail_call(context, "no replica has acknowledged");
  enter(context, Attempt::Step::backing_off, config_->retry_delay(context.random(), ++attempt_->unsynced));
}

// An exception. A try that did run stays on the server, with no watchdog, and the next one adds to it.
void Client::fail_call(sim::Context& context, const char* error) {
  const Attempt& attempt = *attempt_;
  if (attempt.reentry) return end_attempt(context, Kind::not_counted);
  context.emit(facts::AttemptFailed{attempt.lock, error});
  if (attempt.out_of_time) return end_attempt(context, Kind::busy);
  if (policy_.retries == attempt.exceptions) return end_attempt(context, Kind::failed);
  report(Kind::unavailable, attempt.lock);
  context.cancel(attempt_->timer);
  executor_.pool().unsubscribe(context);
  attempt_ = Attempt{attempt.lock, attempt.owner, attempt.try_only, false, attempt.exceptions + 1};
  enter(context, Attempt::Step::calling_again, config_->call_again.draw(context.random()));
}

void Client::on_published(sim::Context& context, LockId lock) {
  if (!attempt_ || attempt_->lock != lock || !attempt_->subscribed) return;
  context.emit(facts::Woken{lock});
  if (attempt_->step == Attempt::Step::sleeping) return try_lock(context);
  ++attempt_->permits;
}

void Client::enter(sim::Context& context, Attempt::Step step, Duration delay) {
  attempt_->step = step;
  attempt_->timer = context.set_timer(std::max(delay, shortest_sleep), AttemptTimer{});
}

void Client::end_attempt(sim::Context& context, std::optional<Kind> outcome, const protocols::Grant& grant) {
  if (outcome) report(*outcome, attempt_->lock, Mode::write, grant);
  context.cancel(attempt_->timer);
  executor_.pool().unsubscribe(context);
  attempt_.reset();
}

// ---- The watchdog ----

// The period counts from the end of the last renewal. With a leaseTime there is no watchdog.
void Client::schedule_renewal(sim::Context& context, Hold& hold) const {
  if (!policy_.renew) return;
  const Duration period = std::max(policy_.renew_every.value_or(ttl_ / 3), shortest_sleep);
  hold.watchdog = context.set_timer(period, RenewalTask{hold.lock});
}

void Client::on_renewed(sim::Context& context, Hold& hold, const Result& result) {
  hold.renewal = 0;
  if (result.kind == Result::Kind::refused) return context.emit(WatchdogEnded{hold.lock});
  if (result.kind != Result::Kind::done) {
    context.emit(RenewalFailed{hold.lock, result.error});
    if (!policy_.renew_after_error.value_or(config_->renews_after_error))
      return context.emit(facts::RenewalStopped{hold.lease});
  } else if (hold.give_up.deadline() && !hold.give_up.passed(context)) {
    hold.give_up.renewed(context, result.began);
    context.emit(facts::DeadlineMoved{hold.lease, *hold.give_up.deadline()});
  }
  schedule_renewal(context, hold);
}

void Client::stop_timers(sim::Context& context, Hold& hold) {
  context.cancel(hold.watchdog);
  hold.renewal = 0;
  hold.give_up.stop(context);
}

// ---- Unlocking ----

Unlock Client::unlock_script(sim::Context& context, LockId lock, std::uint64_t owner,
                             std::optional<LeaseId> lease) const {
  Unlock script{lock, owner, ttl_, new_id(context)};
  if (policy_.unlock == UnlockPolicy::guarded) script.only_lease = lease;
  // `retried` is the script as it was before 3.24.1.
  if (policy_.unlock == UnlockPolicy::retried) return script;
  const std::int64_t attempts = config_->retry_attempts;
  const Duration each = config_->timeout + config_->retry_delay(context.random(), attempts);
  script.latch_ttl = attempts == 0 ? 1ms : std::min(each, max_duration / attempts) * attempts;
  return script;
}

void Client::unlock(sim::Context& context, Unlocking unlocking) {
  const bool may_repeat = policy_.unlock == UnlockPolicy::library ? config_->resends_scripts()
                                                                  : policy_.unlock != UnlockPolicy::once;
  unlocking.call = executor_.execute(context, unlocking.script, may_repeat);
  unlocks_.push_back(unlocking);
}

void Client::on_unlocked(sim::Context& context, Unlocking unlocking, const Result& result) {
  using For = Unlocking::For;
  const Unlock script = unlocking.script;
  const bool answered = result.kind == Result::Kind::done || result.kind == Result::Kind::refused;
  if (answered && script.latch_ttl > 0s)
    executor_.execute(context, DropLatch{script.lock, script.request}, true);
  if (unlocking.purpose == For::undo) {
    if (attempt_ && attempt_->call == result.call) on_undone(context);
  } else if (result.kind == Result::Kind::not_synced && unlocking.unsynced < config_->retry_attempts &&
             policy_.unlock != UnlockPolicy::once) {
    context.set_timer(config_->retry_delay(context.random(), ++unlocking.unsynced),
                      UnlockAgain{script.request});
    unlocks_.push_back(unlocking);
  } else if (unlocking.further > 0) {
    unlock(context, {unlocking.purpose, unlock_script(context, script.lock, script.owner, script.only_lease),
                     unlocking.further - 1});
  } else if (unlocking.purpose == For::release) {
    report(Kind::released, script.lock);
  } else if (unlocking.purpose == For::leaving_reentry) {
    report(result.kind == Result::Kind::done ? Kind::counted : Kind::not_counted, script.lock);
  }
}

// ---- Events ----

void Client::on_start(sim::Context& context) {
  owner_ = new_id(context);
  executor_.on_start(context);
}

void Client::on_message(sim::Context& context, sim::ConnectionId connection, NodeId /*from*/,
                        sim::View message) {
  if (const auto* published = message.get_if<Published>()) return on_published(context, published->lock);
  if (const auto* reply = message.get_if<Subscribed>()) {
    // When a subscription is restored, nobody tries again.
    if (executor_.pool().confirms(*reply) && !std::exchange(attempt_->subscribed, true)) try_lock(context);
    return;
  }
  executor_.on_message(context, connection, message);
  take_results(context);
}

void Client::on_timer(sim::Context& context, sim::View tag) {
  if (tag.is<AttemptTimer>()) {
    if (attempt_->step == Attempt::Step::subscribing)
      return fail_call(context, "its subscription has timed out");
    try_lock(context);
  } else if (const auto* task = tag.get_if<RenewalTask>()) {
    Hold& hold = *find(task->lock);
    hold.watchdog = sim::TimerId::none;
    if (!hold.give_up.passed(context))
      hold.renewal = executor_.execute(context, Renew{hold.lock, hold.owner, ttl_}, true);
  } else if (tag.is<protocols::GiveUpTimer::Due>()) {
    for (Hold& hold : holds_) {
      if (!hold.give_up.passed(context)) continue;
      stop_timers(context, hold);
      hold.lost = true;
      report(Kind::lost, hold.lock);
    }
  } else if (const auto* again = tag.get_if<UnlockAgain>()) {
    const auto waiting =
        std::ranges::find(unlocks_, again->request, [](const Unlocking& u) { return u.script.request; });
    unlock(context, *extract_call(unlocks_, waiting->call));
  } else {
    executor_.on_timer(context, tag);
    take_results(context);
  }
}

void Client::on_connected(sim::Context& context, sim::ConnectionId connection) {
  executor_.on_connected(context, connection);
  if (executor_.pool().connected() && !std::exchange(ready_, true)) report(Kind::ready);
}

void Client::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  executor_.on_closed(context, connection);
  take_results(context);
}

void Client::describe(sim::Fields& out) const {
  executor_.describe(out);
  constexpr std::array steps{"trying",      "undoing",  "backing off",
                             "subscribing", "sleeping", "about to call again"};
  if (attempt_)
    out.row("keys").add("lock", attempt_->lock).add("step", steps[static_cast<std::size_t>(attempt_->step)]);
  for (const Hold& hold : holds_) {
    const bool watched = hold.watchdog != sim::TimerId::none || hold.renewal != 0;
    out.row("keys").add("lock", hold.lock).add("step", watched ? "holding" : "holding, with no watchdog");
  }
  for (const Unlocking& unlocking : unlocks_)
    out.row("keys").add("lock", unlocking.script.lock).add("step", "unlocking");
}

// ---- Bookkeeping ----

void Client::take_results(sim::Context& context) {
  for (const Result& result : std::exchange(executor_.results(), {})) {
    const auto hold = std::ranges::find(holds_, result.call, &Hold::renewal);
    if (hold != holds_.end()) {
      on_renewed(context, *hold, result);
    } else if (const auto unlocking = extract_call(unlocks_, result.call)) {
      on_unlocked(context, *unlocking, result);
    } else if (attempt_ && attempt_->call == result.call) {
      on_tried(context, result);
    } else if (const auto late = extract_call(abandoned_, result.call)) {
      const bool undoes = result.kind == Result::Kind::not_synced && !config_->fenced;
      if (undoes || result.kind == Result::Kind::done)
        unlock(context,
               {Unlocking::For::nobody, unlock_script(context, late->lock, late->owner, std::nullopt)});
    }
  }
}

Client::Hold* Client::find(LockId lock) {
  const auto found = std::ranges::find(holds_, lock, &Hold::lock);
  return found == holds_.end() ? nullptr : &*found;
}

}  // namespace locksim::redis::redisson
