#include "protocols/redis/client.hpp"

#include "protocols/redis/constants.hpp"
#include "protocols/redis/messages.hpp"

namespace locksim::redis {
namespace {

// How long a Sentinel gets to accept, and to answer, and the pause before trying the next after a refusal.
constexpr Duration dial_timeout = 5s;
constexpr Duration read_timeout = 3s;
constexpr Duration redial_delay = 100ms;

struct NextSentinel {
  static constexpr std::string_view kind = "NextSentinel";
};

}  // namespace

void Client::acquire(sim::Context& context, const protocols::Request& request) {
  if (primary_) {
    redlock::Client::acquire(context, request);
  } else {
    deferred_ = request;
  }
}

void Client::abandon(sim::Context& context, LockId lock, bool clean_up) {
  deferred_.reset();
  redlock::Client::abandon(context, lock, clean_up);
}

void Client::on_start(sim::Context& context) {
  if (deployment_.sentinels == 0) {
    use(context, Deployment::first_primary);
    return;
  }
  sentinel_ = context.random().below(deployment_.sentinels);
  look_up(context);
}

void Client::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message) {
  if (const auto* address = message.get_if<PrimaryAddress>()) {
    context.cancel(look_up_timer_);
    use(context, address->primary);
  } else {
    redlock::Client::on_message(context, connection, from, message);
  }
}

void Client::on_timer(sim::Context& context, sim::View tag) {
  if (!tag.is<NextSentinel>()) {
    redlock::Client::on_timer(context, tag);
    return;
  }
  look_up_timer_ = sim::TimerId::none;
  context.close(connection_);
  sentinel_ = (sentinel_ + 1) % deployment_.sentinels;
  if (deferred_ && ++sentinels_tried_ % deployment_.sentinels == 0) {
    context.emit(facts::AttemptFailed{deferred_->lock, "no Sentinel answers"});
    report(protocols::Outcome::Kind::unavailable, deferred_->lock);
  }
  look_up(context);
}

void Client::on_connected(sim::Context& context, sim::ConnectionId connection) {
  if (connection == connection_) {
    wait_for_sentinel(context, read_timeout);
  } else {
    redlock::Client::on_connected(context, connection);
  }
}

void Client::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) {
  if (connection == connection_) {
    connection_ = sim::ConnectionId::none;
    wait_for_sentinel(context, redial_delay);
  } else {
    redlock::Client::on_closed(context, connection, reason);
  }
}

void Client::describe(sim::Fields& out) const {
  out.add("primary", primary_);
  redlock::Client::describe(out);
}

void Client::on_server_failed(sim::Context& context) {
  if (deployment_.sentinels > 0 && look_up_timer_ == sim::TimerId::none) look_up(context);
}

void Client::look_up(sim::Context& context) {
  const bool dials = connection_ == sim::ConnectionId::none;
  if (dials) connection_ = context.connect(sim::node_id(deployment_.servers + sentinel_), sentinel_port);
  context.send(connection_, GetPrimary{});
  wait_for_sentinel(context, dials ? dial_timeout : read_timeout);
}

void Client::wait_for_sentinel(sim::Context& context, Duration patience) {
  context.cancel(look_up_timer_);
  look_up_timer_ = context.set_timer(patience, NextSentinel{});
}

void Client::use(sim::Context& context, NodeId server) {
  const std::optional<NodeId> before = std::exchange(primary_, server);
  if (before == server) return;
  context.emit(facts::Attached{server});
  driver().redirect(context, 0, server);
  if (before) {
    take_answers(context);
    return;
  }
  redlock::Client::on_start(context);
  if (deferred_) acquire(context, *std::exchange(deferred_, std::nullopt));
}

}  // namespace locksim::redis
