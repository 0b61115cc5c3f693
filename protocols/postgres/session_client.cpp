#include "protocols/postgres/session_client.hpp"

#include <algorithm>

namespace locksim::postgres {
namespace {

struct Beat {
  static constexpr std::string_view kind = "Heartbeat";
};

}  // namespace

void SessionClient::on_start(Context& context) {
  Client::on_start(context);
  if (const Duration period = config().heartbeat; period > 0s)
    context.set_ticker(context.random().between(0s, period), period, Beat{});
}

void SessionClient::on_timer(Context& context, sim::View tag) {
  if (tag.is<Beat>()) return beat(context);
  Client::on_timer(context, tag);
}

void SessionClient::beat(Context& context) {
  notice_losses();
  if (has_live_hold() && calls().empty())
    submit(context, {.statement = Ping{}, .timeout = config().heartbeat});
}

bool SessionClient::has_live_hold() const { return std::ranges::count(holds_, false, &Hold::severed) > 0; }

bool SessionClient::holds(const Context& /*context*/, LockId lock, Mode mode) const {
  return std::ranges::any_of(
      holds_, [=](const Hold& hold) { return hold.lock == lock && hold.mode == mode && !hold.lost; });
}

// A driver finds its connection closed when it next uses it.
void SessionClient::notice_losses() {
  for (Hold& hold : holds_) {
    if (hold.severed && !std::exchange(hold.lost, true)) report(Kind::lost, hold.lock, hold.mode);
  }
}

const char* SessionClient::severance() const {
  return config().locks_in_transaction() ? "its transaction has ended with its connection"
                                         : "the connection that held its lock has ended";
}

// ---- What the application asks ----

void SessionClient::attempt(Context& context) {
  notice_losses();
  const protocols::Request request = wanted().value();
  submit(context,
         {Lock{context.self(), request.lock, request.mode, request.try_only}, request.lock, request.mode});
}

// Without a cancel the backend goes on waiting, with all that it holds, though its connection is closed.
void SessionClient::abandon(Context& context, LockId /*lock*/, bool clean_up) {
  if (disown_acquire(context) == nullptr) return;
  if (!clean_up) return disconnect(context);
  connection().send(context, Cancel{});
}

void SessionClient::release(Context& context, LockId lock, Mode mode) {
  const auto hold =
      std::ranges::find_if(holds_, [=](const Hold& each) { return each.lock == lock && each.mode == mode; });
  if (hold == holds_.end()) return report(Kind::released, lock, mode);
  const bool severed = hold->severed;
  holds_.erase(hold);
  if (holds_.empty() && std::exchange(rolled_back_, false))
    report_failure(Kind::refused, lock, Mode::write, severance());
  // A transaction gives up no lock before it ends.
  if (severed || (config().locks_in_transaction() && has_live_hold()))
    return report(Kind::released, lock, mode);
  if (config().locks_in_transaction()) return submit(context, {Commit{}, lock, mode});
  submit(context, {Unlock{context.self(), lock, mode}, lock, mode});
}

// The request goes on the lock's own connection, and never on a new one.
bool SessionClient::carry(Context& context, LockId lock, Mode access, sim::View request) {
  if (!config().keeps_resource) return false;
  if (std::ranges::any_of(holds_, [lock](const Hold& hold) { return hold.lock == lock && !hold.severed; })) {
    submit(context, {access_statement(context, lock, access, 0, request), lock, access});
  } else {
    rolled_back_ = false;
    report_failure(Kind::refused, lock, access, severance());
    notice_losses();
  }
  return true;
}

// ---- What the server answers ----

void SessionClient::answered(Context& context, const Call& call, const Result& result) {
  if (call.get_if<Lock>() != nullptr) return conclude_lock(context, call, result);
  if (call.get_if<Ping>() != nullptr) return;
  const bool access = call.get_if<Access>() != nullptr;
  uncommitted_ = result.in_transaction && (uncommitted_ || (access && call.mode == Mode::write));
  if (!access && call.awaited) report(Kind::released, call.lock, call.mode);
}

void SessionClient::conclude_lock(Context& context, const Call& call, const Result& result) {
  if (call.awaited) end_acquire(context);
  if (call.awaited && result.yes()) {
    holds_.push_back({call.lock, call.mode});
    return report(Kind::acquired, call.lock, call.mode, {.lease = result.backend});
  }
  // This must come before the statement of the next acquire, which may be queued already.
  if (result.in_transaction && !has_live_hold()) {
    submit_first({Commit{}, call.lock, call.mode, false});
  } else if (result.yes() && !result.in_transaction) {
    submit_first({Unlock{context.self(), call.lock, call.mode}, call.lock, call.mode, false});
  }
  if (!call.awaited) return;
  if (result.status == Result::Status::no) return report(Kind::busy, call.lock, call.mode);
  report_failure(Kind::failed, call.lock, call.mode,
                 result.status == Result::Status::deadlock ? "the server has detected a deadlock"
                                                           : "its lock_timeout has passed");
}

void SessionClient::disconnected(Context& context, const std::deque<Call>& calls) {
  for (Hold& hold : holds_) hold.severed = true;
  rolled_back_ |= std::exchange(uncommitted_, false);
  bool acquiring = false;
  for (const Call& call : calls) {
    const bool commits = call.get_if<Commit>() != nullptr;
    if (call.get_if<Access>() != nullptr) {
      rolled_back_ = false;
      const bool may_commit = call.sent && call.mode == Mode::write && !config().locks_in_transaction();
      report_failure(may_commit ? Kind::in_doubt : Kind::refused, call.lock, call.mode, severance());
    } else if (commits && std::exchange(rolled_back_, false)) {
      report_failure(call.sent ? Kind::in_doubt : Kind::refused, call.lock, Mode::write, severance());
    }
    if (call.awaited && (commits || call.get_if<Unlock>() != nullptr))
      report(Kind::released, call.lock, call.mode);
    acquiring |= call.awaited && call.get_if<Lock>() != nullptr;
  }
  if (config().watch || !calls.empty()) notice_losses();
  if (acquiring) service_unavailable(context);
}

}  // namespace locksim::postgres
