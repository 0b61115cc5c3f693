#include "protocols/postgres/client.hpp"

#include <algorithm>

namespace locksim::postgres {
namespace {

struct Retry {
  static constexpr std::string_view kind = "Retry";
};

Connection::Options options_for_client(const Config& config) {
  if (config.pooled) return {config.servers, 1, config.client_patience, config.timeout};
  return {0, config.servers, config.client_patience, config.timeout};
}

}  // namespace

Client::Client(SharedConfig config, const protocols::ClientOptions& options)
    : config_(std::move(config)),
      policy_(options.policy),
      connection_(options_for_client(*config_)),
      background_(options_for_client(*config_)) {}

void Client::on_start(Context& context) { connection_.open(context); }

void Client::on_connected(Context& context, ConnectionId connection) {
  (connection == connection_.id() ? connection_ : background_).on_connected(context);
}

void Client::on_message(Context& context, ConnectionId connection, NodeId /*from*/, sim::View message) {
  if (connection == background_.id()) {
    background_.on_message(context, message);
    background_busy_ = false;
    return;
  }
  if (connection_.on_message(context, message) == Connection::Event::ready) {
    context.emit(facts::Attached{connection_.host()});
    if (!std::exchange(was_ready_, true)) report(Kind::ready);
  } else {
    const Call call = std::move(calls_.front());
    calls_.pop_front();
    answered(context, call, *result_in(message));
  }
  send_next(context);
}

void Client::on_closed(Context& context, ConnectionId connection, sim::CloseReason /*reason*/) {
  end_connection(context, connection);
}

void Client::on_timer(Context& context, sim::View tag) {
  if (const auto* timeout = tag.get_if<Connection::Timeout>())
    return end_connection(context, timeout->connection);
  LOCKSIM_ASSERT(tag.is<Retry>());
  retry_ = sim::TimerId::none;
  if (wanted_) return attempt(context);
  if (!was_ready_ && connection_.closed()) connection_.open(context);
}

void Client::end_connection(Context& context, ConnectionId connection) {
  if (connection == background_.id()) {
    background_.on_closed(context);
  } else if (connection_.on_closed(context) != Connection::Event::none) {
    disconnect(context);
    if (!was_ready_ && !wanted_) wait_to_retry(context);
  }
}

void Client::disconnect(Context& context) {
  connection_.close(context);
  disconnected(context, std::exchange(calls_, {}));
}

void Client::submit(Context& context, Call call) {
  calls_.push_back(std::move(call));
  if (connection_.closed()) connection_.open(context);
  send_next(context);
}

void Client::send_next(Context& context) {
  if (!connection_.ready() || calls_.empty() || calls_.front().sent) return;
  Call& call = calls_.front();
  call.sent = context.monotonic();
  if (call.get_if<Lock>() != nullptr || call.get_if<TakeLease>() != nullptr)
    context.emit(facts::Asked{call.lock});
  connection_.send(context, call.statement, call.timeout);
}

sim::Payload Client::access_statement(const Context& context, LockId lock, Mode access, LeaseId lease,
                                      sim::View request) {
  return Access{context.self(), lock, access, lease, std::make_shared<const sim::Payload>(request)};
}

void Client::background_write(Context& context) {
  if (background_.closed()) background_.open(context);
  if (background_.ready() && !std::exchange(background_busy_, true)) background_.send(context, Insert{});
}

// ---- Acquiring ----

void Client::acquire(Context& context, const protocols::Request& request) {
  context.cancel(retry_);
  wanted_ = request;
  failures_ = 0;
  attempt(context);
}

Duration Client::retry_delay(Context& context) const {
  return std::max<Duration>(config_->retry.draw(context.random()), 1ms);
}

void Client::wait_to_retry(Context& context) {
  context.cancel(retry_);
  retry_ = context.set_timer(retry_delay(context), Retry{});
}

bool Client::try_again(Context& context, const char* why) {
  const protocols::Request request = wanted_.value();
  context.emit(facts::AttemptFailed{request.lock, why});
  if (!policy_.retries || ++failures_ <= *policy_.retries) {
    wait_to_retry(context);
    return true;
  }
  abandon(context, request.lock, request.clean_up);
  report(Kind::failed, request.lock, request.mode);
  return false;
}

void Client::service_unavailable(Context& context) {
  if (try_again(context, "it has no working connection")) report(Kind::unavailable, wanted_.value().lock);
}

void Client::end_acquire(Context& context) {
  wanted_.reset();
  if (was_ready_) context.cancel(retry_);
}

Client::Call* Client::disown_acquire(Context& context) {
  end_acquire(context);
  const auto call = std::ranges::find_if(calls_, [](const Call& each) {
    return each.awaited && (each.get_if<Lock>() != nullptr || each.get_if<TakeLease>() != nullptr);
  });
  if (call == calls_.end()) return nullptr;
  call->awaited = false;
  if (call->sent) return &*call;
  calls_.erase(call);
  return nullptr;
}

void Client::describe(Fields& out) const {
  out.add("connected to", connection_.ready() ? std::optional(connection_.host()) : std::nullopt);
  if (!calls_.empty()) out.add("statement", calls_.front().statement.view().type().kind);
}

}  // namespace locksim::postgres
