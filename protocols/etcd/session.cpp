#include "protocols/etcd/session.hpp"

#include "protocols/facts.hpp"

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

Session::Event Session::begin(sim::Context& context, Channel& channel, LeaseId lease) {
  lease_ = lease;
  next_keep_alive_ = context.monotonic();
  move_deadline(context, first_keep_alive_timeout);
  if (std::exchange(loops_running_, true)) return Event::none;
  sleep(context, deadline_loop_period, DeadlineLoop{});
  if (via_ == NodeId::none || !channel.connecting_to(via_)) return open_stream(context, channel);
  break_stream(context, channel);  // The server that was asked for gets a moment to answer.
  return Event::none;
}

Session::Event Session::on_message(sim::Context& context, Channel& channel, sim::View message) {
  if (const auto* response = message.get_if<LeaseKeepAliveResponse>()) {
    if (response->lease != lease_) return Event::none;
    if (response->ttl == 0s) return Event::done;
    next_keep_alive_ = context.monotonic() + response->ttl / 3;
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
  server_ = NodeId::none;
  channel.set_stream(context, server_);
  context.cancel(stream_timer_);
  stream_timer_ = sleep(context, retry_conn_wait, ReopenStream{});
}

void Session::send_if_due(sim::Context& context, Channel& channel) {
  if (lease_ != 0 && next_keep_alive_ <= context.monotonic()) {
    channel.send(context, server_, LeaseKeepAlive{stream_, lease_});
  }
  stream_timer_ = sleep(context, retry_conn_wait, SendKeepAliveLoop{});
}

void Session::move_deadline(sim::Context& context, Duration ttl) {
  deadline_ = context.monotonic() + ttl;
  context.emit(facts::DeadlineMoved{lease_, deadline_});
}

void Session::describe(Fields& out) const {
  out.add("session", lease_ != 0 ? "alive" : loops_running_ ? "done" : "none");
  if (lease_ != 0) out.add("lease", lease_).add("deadline", deadline_);
  if (server_ != NodeId::none) out.add("keep_alives_via", server_);
}

}  // namespace locksim::etcd
