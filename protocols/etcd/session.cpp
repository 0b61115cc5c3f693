#include "protocols/etcd/session.hpp"

#include "protocols/facts.hpp"
#include "sim/error.hpp"

namespace locksim::etcd {
namespace {

struct SendKeepAliveLoop {
  static constexpr std::string_view kind = "SendKeepAliveLoop";
};
struct DeadlineLoop {
  static constexpr std::string_view kind = "DeadlineLoop";
};
struct ReopenStream {
  static constexpr std::string_view kind = "ReopenStream";
};

sim::TimerId sleep(sim::Context& context, Duration duration, sim::Tag tag) {
  return context.set_timer(duration + context.random().between(0s, timer_resolution), std::move(tag));
}

}  // namespace

Session::Event Session::begin(sim::Context& context, Channel& channel, LeaseId lease, MonotonicTime asked,
                              Duration ttl) {
  lease_ = lease;
  renewing_ = policy_.renew;
  next_keep_alive_ = context.monotonic();
  give_up_.renewed(context, asked);
  move_deadline(context, renewing_ ? first_keep_alive_timeout : ttl);
  if (!renewing_) return Event::attached;
  if (std::exchange(loops_running_, true)) {
    if (policy_.renew_every && server_ != NodeId::none) {
      context.cancel(stream_timer_);
      send_if_due(context, channel);
    }
    return Event::none;
  }
  sleep(context, deadline_loop_period, DeadlineLoop{});
  if (via_ == NodeId::none || !channel.connecting_to(via_)) return open_stream(context, channel);
  break_stream(context, channel);  // The server that was asked for gets a moment to answer.
  return Event::none;
}

void Session::orphan(sim::Context& context) {
  lease_ = 0;
  renewing_ = false;
  give_up_.stop(context);
}

Session::Event Session::on_message(sim::Context& context, Channel& channel, sim::View message) {
  if (const auto* response = message.get_if<LeaseKeepAliveResponse>()) {
    LOCKSIM_ASSERT(!sent_.empty() && sent_.front().lease == response->lease);
    const MonotonicTime sent = sent_.front().at;
    sent_.pop_front();
    if (response->lease != lease_) return Event::none;
    if (response->ttl == 0s || gave_up(context)) return Event::done;
    next_keep_alive_ = context.monotonic() + policy_.renew_every.value_or(response->ttl / 3);
    give_up_.renewed(context, sent);
    move_deadline(context, response->ttl);
  } else if (const auto* error = message.get_if<KeepAliveError>()) {
    if (error->stream == stream_) break_stream(context, channel);
  } else if (message.is<Preface>() && awaits_connection_) {
    return open_stream(context, channel);
  }
  return Event::none;
}

Session::Event Session::on_timer(sim::Context& context, Channel& channel, sim::View tag) {
  if (tag.is<SendKeepAliveLoop>()) {
    send_if_due(context, channel);
  } else if (tag.is<DeadlineLoop>()) {
    sleep(context, deadline_loop_period, DeadlineLoop{});
    if (lease_ != 0 && deadline_ < context.monotonic()) return Event::done;
  } else if (tag.is<ReopenStream>()) {
    return open_stream(context, channel);
  } else if (tag.is<protocols::GiveUpTimer::Due>()) {
    return Event::done;
  }
  return Event::none;
}

void Session::on_connection_lost(sim::Context& context, Channel& channel, NodeId server) {
  if (server == server_) break_stream(context, channel);
}

Session::Event Session::open_stream(sim::Context& context, Channel& channel) {
  server_ = channel.pick(std::exchange(via_, NodeId::none));
  awaits_connection_ = server_ == NodeId::none;
  if (awaits_connection_) return Event::none;
  channel.set_stream(context, server_);
  channel.send(context, server_, KeepAliveOpen{++stream_});
  context.emit(facts::Attached{server_});
  send_if_due(context, channel);
  return Event::attached;
}

void Session::break_stream(sim::Context& context, Channel& channel) {
  const bool renewal_failed = renewing_ && !sent_.empty() && sent_.back().lease == lease_;
  if (renewal_failed && !policy_.renew_after_error.value_or(true)) {
    renewing_ = false;
    context.emit(facts::RenewalStopped{lease_});
  }
  sent_.clear();
  server_ = NodeId::none;
  channel.set_stream(context, server_);
  context.cancel(stream_timer_);
  stream_timer_ = sleep(context, retry_conn_wait, ReopenStream{});
}

void Session::send_if_due(sim::Context& context, Channel& channel) {
  if (renewing_ && !gave_up(context) && (policy_.renew_every || next_keep_alive_ <= context.monotonic())) {
    channel.send(context, server_, LeaseKeepAlive{stream_, lease_});
    sent_.push_back({lease_, context.monotonic()});
  }
  stream_timer_ = sleep(context, policy_.renew_every.value_or(retry_conn_wait), SendKeepAliveLoop{});
}

void Session::move_deadline(sim::Context& context, Duration ttl) {
  deadline_ = context.monotonic() + ttl;
  context.emit(facts::DeadlineMoved{lease_, deadline()});
}

void Session::describe(Fields& out) const {
  out.add("session", lease_ != 0 ? "alive" : loops_running_ ? "done" : "none");
  if (lease_ != 0) out.add("lease", lease_).add("deadline", deadline());
  if (server_ != NodeId::none) out.add("keep_alives_via", server_);
}

}  // namespace locksim::etcd
