#include "protocols/etcd/client.hpp"

#include <algorithm>

#include "protocols/facts.hpp"

namespace locksim::etcd {

Client::Client(const Config& config, const protocols::ClientOptions& options)
    : version_(config.client_version),
      ttl_(options.ttl),
      granted_ttl_(config.granted_ttl(options.ttl)),
      policy_(options.policy),
      channel_(config, options.via),
      session_(options.via, options.policy) {}

void Client::on_start(sim::Context& context) {
  channel_.start(context);
  if (!policy_.lease_per_acquire) request_lease(context, 0s);
}

bool Client::holds(const sim::Context& context, LockId lock, Mode mode) const {
  const Held* held = find_held(lock, mode);
  return held != nullptr && held->key.lease == session_.lease() && !session_.gave_up(context);
}

void Client::background_write(sim::Context& context) {
  if (channel_.any_ready()) channel_.send(context, channel_.pick(), Put{});
}

// Session.Close.
void Client::shut_down(sim::Context& context) {
  if (session_.lease() != 0) channel_.call(context, LeaseRevoke{.lease = session_.lease()});
}

void Client::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message) {
  if (!channel_.on_message(context, connection, from, message)) return;
  hears_nothing_ = false;
  if (policy_.lease_per_acquire && !std::exchange(ready_, true)) report(Kind::ready);
  if (const auto* response = message.get_if<Response>()) {
    on_response(context, *response);
  } else if (const auto* event = message.get_if<WatchEvent>()) {
    on_response(context, {event->call});
  } else {
    on_session(context, session_.on_message(context, channel_, message));
  }
  close_unused_session(context);
}

void Client::on_timer(sim::Context& context, sim::View tag) {
  if (const Channel::Effect effect = channel_.on_timer(context, tag); effect.known) {
    on_channel(context, effect);
    return;
  }
  if (const auto* timeout = tag.get_if<CloseTimeout>()) return abandon_close(timeout->lease);
  const Session::Event event = session_.on_timer(context, channel_, tag);
  const bool unanswered = session_.unanswered(context);
  on_session(context, event);
  if (event == Session::Event::done && unanswered) {
    hears_nothing_ = true;
    report_unavailable();
  }
}

void Client::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  on_channel(context, channel_.on_closed(context, connection));
}

void Client::on_channel(sim::Context& context, const Channel::Effect& effect) {
  if (effect.lost == NodeId::none) return;
  session_.on_connection_lost(context, channel_, effect.lost);
  for (const CallId call : effect.failed) on_response(context, {call, Error::connection_lost});
  close_unused_session(context);
  if (channel_.any_ready()) return;
  if (channel_.all_failed()) report_unavailable();
  for (BackgroundCall& pending : background_calls_) {
    if (pending.task != BackgroundCall::Task::store_count) report_background_call(pending, false);
  }
}

void Client::on_response(sim::Context& context, const Response& response) {
  if (!channel_.finish(response.call)) return;
  if (attempt_ && response.call == attempt_->call) {
    on_attempt_response(context, response);
  } else if (response.call != grant_call_) {
    const auto pending = std::find_if(background_calls_.begin(), background_calls_.end(),
                                      [&](const BackgroundCall& one) { return one.call == response.call; });
    LOCKSIM_ASSERT(pending != background_calls_.end());
    on_background_call_response(context, static_cast<std::size_t>(pending - background_calls_.begin()),
                                response);
  } else if (response.error != Error::none) {
    if (response.error == Error::timeout) report_unavailable();
    grant_call_ = CallId::none;
    const bool for_attempt = attempt_ && std::holds_alternative<Preparing>(attempt_->step);
    if (for_attempt ? may_retry(context) : !policy_.lease_per_acquire)
      request_lease(context, backoff(context));
  } else {
    grant_call_ = CallId::none;
    on_session(context, session_.begin(context, channel_, response.lease, grant_asked_, granted_ttl_));
    if (attempt_ && std::holds_alternative<Preparing>(attempt_->step)) enqueue(context, 0s);
  }
}

void Client::request_lease(sim::Context& context, Duration delay) {
  grant_call_ = channel_.call(context, LeaseGrant{.ttl = ttl_}, delay);
  grant_asked_ = context.monotonic() + delay;
  if (attempt_) context.emit(facts::Asked{attempt_->request.lock, facts::Asked::Operation::write});
}

void Client::on_session(sim::Context& context, Session::Event event) {
  if (event == Session::Event::done) end_session(context);
  if (event == Session::Event::attached && !std::exchange(ready_, true)) report(Kind::ready);
}

// Nothing is revoked or deleted, and a Lock that has begun goes on: it does not watch Done.
void Client::end_session(sim::Context& context) {
  const LeaseId lease = session_.lease();
  const MonotonicTime deadline = session_.deadline();
  session_.orphan(context);
  context.emit(facts::SessionChanged{"Session.Done"});
  for (const Held& held : held_) {
    if (held.key.lease == lease) report(Kind::lost, held.key.lock, held.mode);
  }
  for (BackgroundCall& pending : background_calls_) report_background_call(pending, false);
  if (!attempt_) return;
  if (attempt_->key.lease == lease) attempt_->deadline = deadline;
  // A Txn that has not left yet belongs to a Lock that the application has still to call.
  const bool unsent = std::holds_alternative<Enqueuing>(attempt_->step) && !channel_.was_sent(attempt_->call);
  if (unsent) channel_.finish(attempt_->call);
  if (unsent || std::holds_alternative<Preparing>(attempt_->step)) enqueue(context, 0s);
}

void Client::report_unavailable() {
  if (attempt_) report(Kind::unavailable, attempt_->request.lock, attempt_->request.mode);
}

// Before the library repeats a read or a grant.
Duration Client::backoff(sim::Context& context) {
  return context.random().between(backoff_wait_between * 9 / 10, backoff_wait_between * 11 / 10);
}

const Client::Held* Client::find_held(LockId lock, Mode mode) const {
  const auto held = std::find_if(held_.begin(), held_.end(),
                                 [&](const Held& one) { return one.key.lock == lock && one.mode == mode; });
  return held == held_.end() ? nullptr : &*held;
}

void Client::describe(Fields& out) const {
  session_.describe(out);
  if (attempt_) {
    out.add("wants", attempt_->request.lock);
    out.add("step", std::visit([](const auto& step) { return step.name; }, attempt_->step));
  }
  for (const Held& held : held_) {
    Fields& row = out.row("keys");
    held.key.describe(row);
    row.add("mode", name(held.mode)).add("create_revision", held.created);
  }
}

}  // namespace locksim::etcd
