#include "protocols/redis/redisson/executor.hpp"

#include <algorithm>

namespace locksim::redis::redisson {
namespace {

struct CommandTimer {
  static constexpr std::string_view kind = "CommandTimer";
  Executor::CallId call = 0;
};

struct ScriptSentAgain {
  static constexpr std::string_view kind = "SentAgain";
  static constexpr std::string_view text = "has its driver send the command for {lock} to {server} again";
  LockId lock{};
  NodeId server = NodeId::none;
  void describe(Fields& out) const { out.add("lock", lock).add("server", server); }
};

constexpr const char* no_connection = "it has no connection to the primary";

}  // namespace

Executor::CallId Executor::execute(sim::Context& context, const Script& script, bool may_repeat) {
  const bool synced = !config_->single_server() && !std::holds_alternative<DropLatch>(script);
  const CallId id = ++serial_;
  calls_.push_back({id, script, may_repeat, context.monotonic(), synced ? connected_replicas_ : 0});
  begin_attempt(context, calls_.back());
  return id;
}

void Executor::write_other(sim::Context& context) {
  if (pool_.connected()) pool_.write(context, redlock::OtherWrite{}, ++serial_);
}

void Executor::on_start(sim::Context& context) {
  scan_.start(context);
  follow_scan(context);
}

void Executor::on_message(sim::Context& context, sim::ConnectionId connection, sim::View message) {
  scan_.on_message(context, connection, message);
  const std::optional<Pool::Ticket> ticket = pool_.on_message(connection, message);
  // The reply to an attempt that has timed out is thrown away.
  const auto call = std::ranges::find_if(
      calls_, [ticket](const Call& c) { return c.state == Call::State::written && c.ticket == ticket; });
  if (call == calls_.end()) return;
  const auto* renewed = message.get_if<redlock::ExtendReply>();
  on_reply(context, *call,
           renewed != nullptr ? redlock::Reply{renewed->status, renewed->replicas}
                              : *message.get_if<redlock::Reply>());
}

void Executor::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* timer = tag.get_if<CommandTimer>()) {
    const auto call = std::ranges::find(calls_, timer->call, &Call::id);
    LOCKSIM_ASSERT(call != calls_.end());
    return on_timeout(context, *call);
  }
  scan_.on_timer(context, tag);
  pool_.on_timer(context, tag);
}

void Executor::on_connected(sim::Context& context, sim::ConnectionId connection) {
  scan_.on_connected(context, connection);
  pool_.on_connected(context, connection);
  follow_scan(context);
  for (Call& call : calls_) {
    if (call.state == Call::State::unwritten && pool_.connected()) write(context, call);
  }
}

// A refusal ends the last attempt at once. Any earlier one waits out its delay.
void Executor::on_closed(sim::Context& context, sim::ConnectionId connection) {
  scan_.on_closed(context, connection);
  if (!pool_.on_closed(context, connection)) return;
  for (std::size_t i = calls_.size(); i-- > 0;) {
    if (calls_[i].state == Call::State::unwritten && calls_[i].attempt == config_->retry_attempts)
      retry_or_fail(context, calls_[i], false, no_connection);
  }
}

void Executor::describe(sim::Fields& out) const {
  out.add("primary", pool_.server()).add("commands", calls_.size());
  if (!config_->single_server()) out.add("waits_for_replicas", connected_replicas_);
}

void Executor::follow_scan(sim::Context& context) {
  if (scan_.primary() == pool_.server()) return;
  context.emit(facts::Attached{*scan_.primary()});
  pool_.use(context, *scan_.primary());
}

void Executor::begin_attempt(sim::Context& context, Call& call) {
  call.state = Call::State::unwritten;
  call.delay = config_->retry_delay(context.random(), call.attempt);
  if (write(context, call)) return;
  set_timer(context, call, call.delay > 0s && config_->retry_attempts > 0 ? call.delay : config_->timeout);
}

bool Executor::write(sim::Context& context, Call& call) {
  const redlock::Wait wait{call.replicas.value_or(0), config_->slaves_sync_timeout};
  // A key that a repeat creates afresh is another claim. 48 bits stay exact in JSON.
  if (auto* acquire = std::get_if<TryLock>(&call.script))
    acquire->value = {context.self(), context.random()() >> 16U};
  LockId lock{};
  sim::Payload command = std::visit(
      [&](auto script) {
        lock = script.lock;
        if constexpr (requires { script.wait; }) script.wait = wait;
        return call.replicas ? sim::Payload(script) : sim::Payload(CountReplicas{});
      },
      call.script);
  call.ticket = ++serial_;
  if (!pool_.write(context, std::move(command), call.ticket)) return false;
  if (call.attempt > 0) context.emit(ScriptSentAgain{lock, *pool_.server()});
  call.state = Call::State::written;
  set_timer(context, call, config_->timeout + (wait.replicas > 0 ? wait.timeout : 0s));
  return true;
}

void Executor::on_reply(sim::Context& context, Call& call, const redlock::Reply& reply) {
  using redlock::Status;
  if (reply.status == Status::read_only) return retry_or_fail(context, call, true, "its server is a replica");
  if (reply.status == Status::no_replicas)
    return retry_or_fail(context, call, true, "too few replicas are in touch");
  if (!call.replicas) {
    call.replicas = connected_replicas_ = reply.replicas;
    call.attempt = 0;
    return begin_attempt(context, call);
  }
  const int synced = reply.replicas.value_or(0);
  if (synced != *call.replicas) connected_replicas_.reset();
  if (config_->check_lock_synced_slaves && synced == 0 && *call.replicas > 0)
    return finish(context, call, {.kind = Result::Kind::not_synced, .error = "no replica has acknowledged"});
  finish(context, call,
         {.kind = reply.status == Status::ok ? Result::Kind::done : Result::Kind::refused, .reply = reply});
}

void Executor::on_timeout(sim::Context& context, Call& call) {
  if (call.state == Call::State::written) {
    pool_.give_back(call.ticket);
    return retry_or_fail(context, call, call.may_repeat || !call.replicas, "the primary does not answer");
  }
  if (call.attempt == config_->retry_attempts) return retry_or_fail(context, call, false, no_connection);
  ++call.attempt;
  begin_attempt(context, call);
}

void Executor::retry_or_fail(sim::Context& context, Call& call, bool allowed, const char* error) {
  if (!allowed || call.attempt == config_->retry_attempts)
    return finish(context, call, {.kind = Result::Kind::error, .error = error});
  call.state = Call::State::backing_off;
  set_timer(context, call, call.delay);
}

void Executor::finish(sim::Context& context, Call& call, Result result) {
  result.call = call.id;
  result.began = call.began;
  results_.push_back(result);
  context.cancel(call.timer);
  calls_.erase(calls_.begin() + (&call - calls_.data()));
}

void Executor::set_timer(sim::Context& context, Call& call, Duration delay) {
  context.cancel(call.timer);
  call.timer = context.set_timer(delay, CommandTimer{call.id});
}

}  // namespace locksim::redis::redisson
