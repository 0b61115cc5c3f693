#include "protocols/postgres/lease_client.hpp"

#include <algorithm>

namespace locksim::postgres {
namespace {

struct Renew {
  static constexpr std::string_view kind = "Renew";
  LockId lock{};
};

struct UnlockAgain {
  static constexpr std::string_view kind = "UnlockAgain";
  LockId lock{};
  LeaseId lease = 0;
};

}  // namespace

void LeaseClient::submit_for(Context& context, sim::Payload statement, LockId lock, bool awaited) {
  submit(context, {std::move(statement), lock, Mode::write, awaited, config().timeout});
}

void LeaseClient::on_timer(Context& context, sim::View tag) {
  if (const auto* renew = tag.get_if<Renew>()) {
    Hold& hold = holds_.at(renew->lock);
    if (!std::exchange(hold.renewing, true))
      submit_for(context, RenewLease{renew->lock, hold.lease, ttl_}, renew->lock);
  } else if (const auto* again = tag.get_if<UnlockAgain>()) {
    submit_for(context, DropLease{again->lock, again->lease}, again->lock);
  } else if (tag.is<protocols::GiveUpTimer::Due>()) {
    for (auto& [lock, hold] : holds_) {
      if (hold.give_up.passed(context)) lose(context, lock, hold);
    }
  } else {
    Client::on_timer(context, tag);
  }
}

bool LeaseClient::holds(const Context& context, LockId lock, Mode /*mode*/) const {
  const auto found = holds_.find(lock);
  return found != holds_.end() && !found->second.lost && !found->second.give_up.passed(context);
}

void LeaseClient::lose(Context& context, LockId lock, Hold& hold) {
  context.cancel(hold.ticker);
  hold.give_up.stop(context);
  if (!std::exchange(hold.lost, true)) report(Kind::lost, lock);
}

// Null if the lease has been released or lost since.
LeaseClient::Hold* LeaseClient::hold_of(const RenewLease& renewal) {
  const auto found = holds_.find(renewal.lock);
  const bool stands = found != holds_.end() && found->second.lease == renewal.lease && !found->second.lost;
  return stands ? &found->second : nullptr;
}

// ---- What the application asks ----

void LeaseClient::acquire(Context& context, const protocols::Request& request) {
  lease_ = static_cast<LeaseId>(context.random().between(1, 999'999'999'999));
  in_doubt_ = false;
  Client::acquire(context, request);
}

void LeaseClient::attempt(Context& context) {
  const LockId lock = wanted().value().lock;
  submit_for(context, TakeLease{context.self(), lock, lease_, ttl_}, lock);
}

void LeaseClient::abandon(Context& context, LockId lock, bool clean_up) {
  const bool under_way = disown_acquire(context) != nullptr;
  if (clean_up && (under_way || in_doubt_)) submit_for(context, DropLease{lock, lease_}, lock, false);
}

void LeaseClient::release(Context& context, LockId lock, Mode mode) {
  auto hold = holds_.extract(lock);
  if (hold.empty()) return report(Kind::released, lock, mode);
  context.cancel(hold.mapped().ticker);
  hold.mapped().give_up.stop(context);
  submit_for(context, DropLease{lock, hold.mapped().lease}, lock);
}

bool LeaseClient::carry(Context& context, LockId lock, Mode access, sim::View request) {
  if (!config().keeps_resource) return false;
  if (const auto hold = holds_.find(lock); hold != holds_.end()) {
    submit(context, {access_statement(context, lock, access, hold->second.lease, request), lock, access, true,
                     config().timeout});
  } else {
    report_failure(Kind::refused, lock, access, "it has no lease");
  }
  return true;
}

// ---- What the server answers ----

void LeaseClient::answered(Context& context, const Call& call, const Result& result) {
  if (const auto* renewal = call.get_if<RenewLease>()) {
    Hold* hold = hold_of(*renewal);
    if (hold == nullptr) return;
    if (!result.yes() || hold->give_up.passed(context)) return lose(context, call.lock, *hold);
    hold->renewing = false;
    hold->give_up.renewed(context, call.sent.value());
    context.emit(facts::DeadlineMoved{hold->lease, call.sent.value() + ttl_});
  } else if (!call.awaited) {
    return;
  } else if (call.get_if<DropLease>() != nullptr) {
    report(Kind::released, call.lock);
  } else if (call.get_if<Access>() != nullptr) {
    if (!result.yes()) report_failure(Kind::refused, call.lock, call.mode, "the lease is no longer its own");
  } else if (result.yes()) {
    take(context, call, result.token);
  } else if (const protocols::Request request = wanted().value(); request.try_only) {
    abandon(context, call.lock, request.clean_up);
    report(Kind::busy, call.lock);
  } else {
    try_again(context, "another has the lease");
  }
}

// A client that renews stops trusting its lease one TTL after it sent the last renewal that succeeded.
void LeaseClient::take(Context& context, const Call& call, Token token) {
  end_acquire(context);
  std::optional<Duration> limit = policy().give_up_after;
  if (policy().renew) limit = std::min(limit.value_or(ttl_), ttl_);
  Hold& hold = holds_[call.lock] = {lease_, protocols::GiveUpTimer(limit)};
  hold.give_up.renewed(context, call.sent.value());
  if (policy().renew) {
    const Duration period = policy().renew_every.value_or(ttl_ / 3);
    hold.ticker = context.set_ticker(period, period, Renew{call.lock});
  }
  report(Kind::acquired, call.lock, Mode::write, {token, lease_, call.sent.value() + ttl_});
}

void LeaseClient::disconnected(Context& context, const std::deque<Call>& calls) {
  using protocols::Policy;
  bool acquiring = false;
  for (const Call& call : calls) {
    if (const auto* renewal = call.get_if<RenewLease>()) {
      Hold* hold = hold_of(*renewal);
      if (hold == nullptr) continue;
      hold->renewing = false;
      if (policy().renew_after_error.value_or(true)) continue;
      context.cancel(hold->ticker);
      context.emit(facts::RenewalStopped{hold->lease});
    } else if (!call.awaited) {
      continue;
    } else if (const auto* drop = call.get_if<DropLease>()) {
      // The statement names its lease, so a repeat is guarded in any case.
      if (policy().unlock == Policy::Unlock::retried || policy().unlock == Policy::Unlock::guarded) {
        context.set_timer(retry_delay(context), UnlockAgain{drop->lock, drop->lease});
      } else {
        report(Kind::released, call.lock);
      }
    } else if (call.get_if<Access>() != nullptr) {
      const bool may_commit = call.sent && call.mode == Mode::write;
      report_failure(may_commit ? Kind::in_doubt : Kind::refused, call.lock, call.mode,
                     "it has no working connection");
    } else {
      in_doubt_ |= call.sent.has_value();
      acquiring = true;
    }
  }
  if (acquiring) service_unavailable(context);
}

}  // namespace locksim::postgres
