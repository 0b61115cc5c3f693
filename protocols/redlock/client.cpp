#include "protocols/redlock/client.hpp"

#include <algorithm>

#include "protocols/facts.hpp"

namespace locksim::redlock {
namespace {

using Kind = protocols::Outcome::Kind;

// A library that starts does not wait longer than this for a silent server.
constexpr Duration start_up_limit = 1s;
// Timers count milliseconds, so a retry never comes in the same instant.
constexpr Duration shortest_sleep = 1ms;

struct StartUpOver {
  static constexpr std::string_view kind = "StartUpOver";
};

struct LockTimer {
  static constexpr std::string_view kind = "LockTimer";
  LockId lock{};
  void describe(sim::Fields& out) const { out.add("lock", lock); }
};

struct RetryBackoff {
  static constexpr std::string_view kind = "RetryBackoff";
  Driver::Ticket ticket;
};

struct SentAgain {
  static constexpr std::string_view kind = "SentAgain";
  static constexpr std::string_view text = "has its driver send the command for {lock} to {server} again";
  LockId lock{};
  NodeId server = NodeId::none;
  void describe(sim::Fields& out) const { out.add("lock", lock).add("server", server); }
};

struct Counted {
  static constexpr std::string_view kind = "GrantsCounted";
  static constexpr std::string_view text =
      "has {lock} on {granted} of {servers} servers, with {validity} of validity left";
  LockId lock{};
  int granted = 0, servers = 0;
  Duration validity{};
  void describe(sim::Fields& out) const {
    out.add("lock", lock).add("granted", granted).add("servers", servers).add("validity", validity);
  }
};

struct StoppedVouching {
  static constexpr std::string_view kind = "StoppedVouching";
  static constexpr std::string_view text = "no longer counts on {lock}: {why}";
  LockId lock{};
  const char* why = "";
  void describe(sim::Fields& out) const { out.add("lock", lock).add("why", why); }
};

}  // namespace

std::vector<std::string_view> followed_policy(const Recipe& recipe) {
  std::vector<std::string_view> fields{"give_up_after", "unlock", "retries"};
  if (recipe.extend) fields.insert(fields.end(), {"renew", "renew_every", "renew_after_error"});
  return fields;
}

// ---- The application's calls ----

void Client::acquire(sim::Context& context, const protocols::Request& request) {
  LOCKSIM_ASSERT(request.mode == Mode::write);
  Lock* lock = find(request.lock);
  if (lock != nullptr) {
    // The last release is still under way. Its remaining commands go first.
    LOCKSIM_ASSERT(lock->is<Releasing>());
    while (lock->poll.asked < recipe_->servers) ask_next_server(context, *lock);
    lock->step = Releasing{};
    conclude(context, *lock);
  }
  ask(context, locks_.emplace_back(Lock{request.lock, request.try_only, request.clean_up}));
}

void Client::abandon(sim::Context& context, LockId lock, bool clean_up) {
  Lock* found = find(lock);
  if (found == nullptr || found->is<Releasing>()) return;
  const auto* waiting = std::get_if<Waiting>(&found->step);
  if (clean_up && (waiting == nullptr || !waiting->undone)) {
    for (int i = 0; i < recipe_->servers; ++i) driver_.send(context, i, Delete{lock, found->value}, {});
  }
  forget(context, *found);
}

void Client::release(sim::Context& context, LockId lock, Mode mode) {
  Lock* found = find(lock);
  if (found == nullptr || mode != Mode::write || !found->is<Holding, Extending, Lost>()) {
    report(Kind::released, lock, mode);
    return;
  }
  context.cancel(found->timer);
  found->step =
      Releasing{recipe_->retries_release ? recipe_->attempts_per_call - 1 : 0, context.monotonic() + ttl_};
  begin_poll(context, *found, Delete{lock, found->value, recipe_->checked_release});
}

bool Client::holds(const sim::Context& context, LockId lock, Mode mode) const {
  const auto found = std::ranges::find(locks_, lock, &Lock::id);
  return found != locks_.end() && mode == Mode::write && found->is<Holding, Extending>() &&
         now(context) < found->valid_until;
}

void Client::background_write(sim::Context& context) {
  const std::size_t link = context.random().below(recipe_->servers);
  if (driver_.connected(link)) driver_.send(context, link, OtherWrite{}, {});
}

// ---- The steps ----

void Client::ask(sim::Context& context, Lock& lock) {
  if (lock.attempts == recipe_->attempts_per_call) lock.attempts = 0;
  if (lock.attempts == 0) lock.call_began = now(context);
  const bool same_value = recipe_->reuse_value && lock.attempts > 0;
  // 48 bits stay exact in JSON.
  if (!same_value) lock.value = {context.self(), context.random()() >> 16U};
  ++lock.attempts;
  lock.step = Asking{};
  begin_poll(context, lock, Set{lock.id, lock.value, ttl_, recipe_->wait});
  if (recipe_->budget > 0 && !recipe_->sequential) {
    set_timer(context, lock, std::max(Recipe::share(ttl_, recipe_->budget), shortest_sleep));
  }
}

void Client::conclude_attempt(sim::Context& context, Lock& lock) {
  const Poll& poll = lock.poll;
  const bool quorum = poll.granted >= recipe_->quorum;
  if (quorum) {
    const Duration began = recipe_->validity_from_the_call ? lock.call_began : poll.began;
    lock.valid_until = began + recipe_->validity(ttl_);
    const Duration validity = lock.valid_until - now(context);
    context.emit(Counted{lock.id, poll.granted, recipe_->servers, validity});
    if (validity > 0s || !recipe_->validity_check) {
      report(Kind::acquired, lock.id, Mode::write, {std::nullopt, lock.value.random, deadline(lock)});
      lock.extend_at = context.monotonic() + recipe_->extension_period(ttl_) - (now(context) - began);
      hold(context, lock);
      return;
    }
  }

  const bool unavailable = poll.failed > spare_servers();
  const bool taken = !quorum && !unavailable && poll.refused > 0;
  if (taken && lock.try_only) {
    undo(context, lock, Kind::busy);
    return;
  }
  const char* why = quorum ? "no validity is left" : "its time budget is spent";
  if (taken) why = "the key is taken";
  if (unavailable) why = poll.short_of_replicas ? "too few replicas are in touch" : "too few servers answer";
  context.emit(facts::AttemptFailed{lock.id, why});
  if (unavailable) report(Kind::unavailable, lock.id);
  const bool fails = !recipe_->calls_again && lock.attempts == recipe_->attempts_per_call;
  undo(context, lock, fails ? Ending(Kind::failed) : std::nullopt);
}

void Client::undo(sim::Context& context, Lock& lock, Ending ending) {
  lock.step = Undoing{ending};
  const bool last_attempt = ending || lock.attempts == recipe_->attempts_per_call;
  const bool needless =
      recipe_->undo == Recipe::Undo::unless_refused && lock.poll.refused == recipe_->servers;
  if (needless || (ending && !lock.clean_up)) {
    conclude(context, lock);
  } else if (recipe_->undo == Recipe::Undo::last_attempt && !last_attempt) {
    wait(context, lock, false);
  } else {
    begin_poll(context, lock, Delete{lock.id, lock.value});
  }
}

void Client::wait(sim::Context& context, Lock& lock, bool undone) {
  lock.step = Waiting{undone};
  set_timer(context, lock, retry_delay(context));
}

void Client::hold(sim::Context& context, Lock& lock) {
  lock.step = Holding{};
  Duration delay = lock.valid_until - now(context);
  if (may_extend(lock)) delay = std::min(delay, lock.extend_at - context.monotonic());
  set_timer(context, lock, std::max<Duration>(delay, 0s));
}

// A timer only prompts a look at the clock: on a wall clock that went back, there is time left after all.
void Client::on_holding_timer(sim::Context& context, Lock& lock) {
  const Duration left = lock.valid_until - now(context);
  if (left <= 0s) {
    lose(context, lock, "its validity has ended");
  } else if (lock.is<Extending>()) {
    set_timer(context, lock, left);
  } else if (may_extend(lock) && context.monotonic() >= lock.extend_at) {
    lock.step = Extending{};
    lock.extend_at = context.monotonic() + recipe_->extension_period(ttl_);
    begin_poll(context, lock, Extend{lock.id, lock.value, ttl_, recipe_->recreate_on_extend, recipe_->wait});
    set_timer(context, lock, left);
  } else {
    hold(context, lock);
  }
}

void Client::conclude_extension(sim::Context& context, Lock& lock) {
  if (lock.poll.refused > spare_servers()) {
    lose(context, lock, "its key is gone from too many servers");
    return;
  }
  // If too few answered, it tries again for as long as the old validity lasts.
  if (lock.poll.granted >= recipe_->quorum && now(context) < lock.valid_until) {
    ++lock.extensions;
    lock.valid_until = lock.poll.began + recipe_->validity(ttl_);
    context.emit(facts::DeadlineMoved{lock.value.random, deadline(lock)});
  } else if (lock.poll.granted < recipe_->quorum && !recipe_->extend_after_error) {
    lock.stopped_extending = true;
    context.emit(facts::RenewalStopped{lock.value.random});
  }
  hold(context, lock);
}

void Client::lose(sim::Context& context, Lock& lock, const char* why) {
  lock.step = Lost{};
  lock.poll.number = 0;
  context.emit(StoppedVouching{lock.id, why});
  report(Kind::lost, lock.id);
}

// ---- Putting one command to the servers ----

void Client::begin_poll(sim::Context& context, Lock& lock, const Command& command) {
  lock.poll = {.number = ++polls_, .command = command, .began = now(context)};
  do {
    ask_next_server(context, lock);
  } while (!recipe_->sequential && lock.poll.asked < recipe_->servers);
}

void Client::ask_next_server(sim::Context& context, Lock& lock) {
  send(context, lock, {lock.id, lock.poll.number, static_cast<std::uint16_t>(lock.poll.asked++)});
}

void Client::send(sim::Context& context, const Lock& lock, Driver::Ticket ticket) {
  if (lock.is<Asking>()) context.emit(facts::Asked{lock.id});
  const Duration dial_limit = std::max<Duration>(time_left(context, lock), 0s);
  std::visit([&](const auto& command) { driver_.send(context, ticket.link, command, ticket, dial_limit); },
             lock.poll.command);
}

// Of the context that redsync gives an attempt and its clean-up. The driver heeds it only between reads.
Duration Client::time_left(const sim::Context& context, const Lock& lock) const {
  if (recipe_->node_timeout_factor == 0 || !lock.is<Asking, Undoing>()) return Duration::max();
  return Recipe::share(ttl_, recipe_->node_timeout_factor) - (now(context) - lock.poll.began);
}

// The command may have taken effect. A SET NX that did is then refused by the client's own key.
bool Client::resend_later(sim::Context& context, const Lock& lock, Driver::Ticket ticket) const {
  if (++ticket.resent > recipe_->resends) return false;
  if (lock.is<Releasing>() && recipe_->unlock == Recipe::Unlock::once) return false;
  const Duration least = go_redis_min_retry_backoff;
  const Duration backoff = least + context.random().between(0s, least * (1 << ticket.resent));
  if (backoff >= time_left(context, lock)) return false;
  context.set_timer(backoff, RetryBackoff{ticket});
  return true;
}

void Client::take_answers(sim::Context& context) {
  for (const Driver::Answer& answer : driver_.answers()) {
    const bool failed = answer.status == Status::no_reply || answer.status == Status::read_only;
    if (failed) on_server_failed(context);
    Lock* lock = awaiting(answer.ticket);
    const bool passing = failed || answer.status == Status::no_replicas;
    if (lock == nullptr || (passing && resend_later(context, *lock, answer.ticket))) continue;
    const bool unconfirmed =
        answer.status == Status::ok && answer.replicas && *answer.replicas < recipe_->wait.replicas;
    count(context, *lock, unconfirmed ? Status::no_replicas : answer.status);
  }
  driver_.answers().clear();
  if (ready_timer_ != sim::TimerId::none && !driver_.dialling()) report_ready(context);
}

void Client::count(sim::Context& context, Lock& lock, Status status) {
  if (status == Status::ok) {
    ++lock.poll.granted;
  } else if (status == Status::refused) {
    ++lock.poll.refused;
  } else {
    ++lock.poll.failed;
    lock.poll.short_of_replicas = status == Status::no_replicas;
  }
  if (is_decided(context, lock)) {
    conclude(context, lock);
  } else if (lock.poll.asked < recipe_->servers) {
    ask_next_server(context, lock);
  }
}

bool Client::is_decided(const sim::Context& context, const Lock& lock) const {
  const Poll& poll = lock.poll;
  if (poll.granted + poll.refused + poll.failed == recipe_->servers) return true;
  if (recipe_->stop_at_quorum) {
    const bool won = poll.granted >= recipe_->quorum;
    if (!recipe_->sequential) return won || poll.refused + poll.failed > spare_servers();
    // A delete always goes to every server.
    if (won && lock.is<Asking, Extending>()) return true;
  }
  return lock.is<Asking>() && recipe_->budget > 0 &&
         now(context) - poll.began > Recipe::share(ttl_, recipe_->budget);
}

void Client::conclude(sim::Context& context, Lock& lock) {
  lock.poll.number = 0;
  context.cancel(lock.timer);
  if (lock.is<Asking>()) {
    conclude_attempt(context, lock);
  } else if (lock.is<Extending>()) {
    conclude_extension(context, lock);
  } else if (lock.is<Undoing>() && !std::get<Undoing>(lock.step).ending) {
    wait(context, lock, true);
  } else if (lock.is<Releasing>() && repeats_release(context, lock)) {
    set_timer(context, lock, retry_delay(context));
  } else {
    report(lock.is<Releasing>() ? Kind::released : *std::get<Undoing>(lock.step).ending, lock.id);
    forget(context, lock);
  }
}

bool Client::repeats_release(const sim::Context& context, Lock& lock) const {
  auto& releasing = std::get<Releasing>(lock.step);
  const Poll& poll = lock.poll;
  if (recipe_->unlock == Recipe::Unlock::library)
    return poll.granted < recipe_->quorum && releasing.retries_left-- > 0;
  return recipe_->unlock != Recipe::Unlock::once && poll.granted + poll.refused < recipe_->quorum &&
         context.monotonic() < releasing.needless_from;
}

// ---- Events ----

void Client::on_start(sim::Context& context) {
  driver_.dial_all(context);
  ready_timer_ = context.set_timer(start_up_limit, StartUpOver{});
}

void Client::on_message(sim::Context& context, sim::ConnectionId connection, NodeId /*from*/,
                        sim::View message) {
  driver_.on_message(context, connection, message);
  take_answers(context);
}

void Client::on_connected(sim::Context& context, sim::ConnectionId connection) {
  driver_.on_connected(context, connection);
  take_answers(context);
}

void Client::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  driver_.on_closed(context, connection);
  take_answers(context);
}

void Client::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* timer = tag.get_if<LockTimer>()) {
    Lock* lock = find(timer->lock);
    LOCKSIM_ASSERT(lock != nullptr);
    lock->timer = sim::TimerId::none;
    if (lock->is<Waiting>()) {
      ask(context, *lock);
    } else if (lock->is<Asking>()) {
      conclude(context, *lock);
    } else if (lock->is<Releasing>()) {
      begin_poll(context, *lock, Delete{lock->id, lock->value, recipe_->checked_release});
    } else {
      on_holding_timer(context, *lock);
    }
  } else if (const auto* backoff = tag.get_if<RetryBackoff>()) {
    if (Lock* lock = awaiting(backoff->ticket)) {
      if (recipe_->validity_from_the_resend) lock->poll.began = now(context);
      context.emit(SentAgain{lock->id, driver_.server(backoff->ticket.link)});
      send(context, *lock, backoff->ticket);
    }
  } else if (tag.is<StartUpOver>()) {
    report_ready(context);
  } else {
    driver_.on_timer(context, tag);
    take_answers(context);
  }
}

void Client::describe(sim::Fields& out) const {
  constexpr std::array steps{"asking", "undoing", "waiting", "holding", "extending", "lost", "releasing"};
  for (const Lock& lock : locks_) {
    sim::Fields& row = out.row("keys");
    row.add("lock", lock.id).add("step", steps[lock.step.index()]).add("value", lock.value.random);
    row.add("granted_by", lock.poll.granted).add("refused_by", lock.poll.refused);
    if (lock.is<Holding, Extending, Lost>()) {
      std::visit([&row](auto time) { row.add("valid_until", time); }, deadline(lock));
    } else {
      row.add("valid_until", std::monostate{});
    }
  }
}

// ---- Bookkeeping ----

Client::Lock* Client::find(LockId id) {
  const auto found = std::ranges::find(locks_, id, &Lock::id);
  return found == locks_.end() ? nullptr : &*found;
}

Client::Lock* Client::awaiting(Driver::Ticket ticket) {
  Lock* lock = find(ticket.lock);
  return lock != nullptr && lock->poll.number == ticket.poll ? lock : nullptr;
}

void Client::forget(sim::Context& context, Lock& lock) {
  context.cancel(lock.timer);
  locks_.erase(locks_.begin() + (&lock - locks_.data()));
}

Duration Client::retry_delay(sim::Context& context) const {
  return std::max(recipe_->retry.draw(context.random()), shortest_sleep);
}

void Client::set_timer(sim::Context& context, Lock& lock, Duration delay) {
  LOCKSIM_ASSERT(lock.timer == sim::TimerId::none);
  lock.timer = context.set_timer(delay, LockTimer{lock.id});
}

void Client::report_ready(sim::Context& context) {
  context.cancel(ready_timer_);
  report(Kind::ready);
}

bool Client::may_extend(const Lock& lock) const {
  return recipe_->extend && !lock.stopped_extending &&
         (!recipe_->max_extensions || lock.extensions < *recipe_->max_extensions);
}

Duration Client::now(const sim::Context& context) const {
  return recipe_->clock == Recipe::Clock::wall ? context.wall().time_since_epoch()
                                               : context.monotonic().time_since_epoch();
}

Deadline Client::deadline(const Lock& lock) const {
  if (recipe_->clock == Recipe::Clock::wall) return WallTime(lock.valid_until);
  return MonotonicTime(lock.valid_until);
}

}  // namespace locksim::redlock
