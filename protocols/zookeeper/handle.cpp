#include "protocols/zookeeper/handle.hpp"

#include "sim/error.hpp"

namespace locksim::zookeeper {
namespace {

struct Wake {
  static constexpr std::string_view kind = "sendThread";
};

}  // namespace

void Handle::open(sim::Context& context, std::optional<NodeId> first_host) {
  context.close(connection_);
  context.cancel(timer_);
  *this = Handle(*config_, timeout_, times_answers_);
  for (std::size_t host = 0; host < config_->ensemble.peers(); ++host) hosts_.push_back(sim::node_id(host));
  context.random().shuffle(hosts_);
  if (first_host) std::iter_swap(hosts_.begin(), std::find(hosts_.begin(), hosts_.end(), *first_host));
  connect(context);
}

void Handle::close(sim::Context& context) {
  if (phase_ == Phase::connected) submit(context, Op::close_session, {});
  context.close(connection_);
  context.cancel(timer_);
  phase_ = Phase::closed;
  session_ = 0;
  watches_.clear();
}

Xid Handle::submit(sim::Context& context, Op op, const Path& path, std::int32_t value) {
  LOCKSIM_ASSERT(connected());
  const Xid xid = ++last_xid_;
  if (phase_ == Phase::dropping) return xid;
  send(context, {op, Error::ok, xid, path, session_, context.self(), value});
  keep_alive(context);
  return xid;
}

void Handle::on_connected(sim::Context& context, ConnectionId connection) {
  if (connection != connection_) return;
  first_connect_ = false;
  last_opened_ = last_sent_ = context.monotonic();
  if (times_answers_) unanswered_ = {last_sent_};
  context.send(connection_, ConnectRequest{session_, timeout_, last_zxid_seen_});
  wake_at(context, last_sent_ + timeout_ / static_cast<std::int64_t>(hosts_.size()));
}

Handle::Event Handle::on_message(sim::Context& context, ConnectionId connection, sim::View message) {
  if (connection != connection_) return Event::none;
  last_heard_ = context.monotonic();
  if (!unanswered_.empty() && !message.is<WatchEvent>()) {
    last_answered_ = unanswered_.front();
    unanswered_.erase(unanswered_.begin());
  }
  if (message.is<PingReply>()) {
    ping_outstanding_ = false;
  } else if (const auto* reply = message.get_if<Reply>()) {
    last_zxid_seen_ = reply->zxid;
    if (reply->op == Op::get_data && reply->error == Error::ok) watches_[reply->path] = reply->data;
  } else if (const auto* event = message.get_if<WatchEvent>()) {
    watches_.erase(event->path);
  } else if (const auto* response = message.get_if<ConnectResponse>()) {
    return on_response(context, *response);
  }
  keep_alive(context);
  return Event::heard;
}

Handle::Event Handle::on_closed(sim::Context& context, ConnectionId connection) {
  return connection == connection_ ? fail(context) : Event::none;
}

Handle::Event Handle::on_timer(sim::Context& context, sim::View tag) {
  if (!tag.is<Wake>()) return Event::none;
  timer_ = sim::TimerId::none;
  if (std::max(timer_due_, context.monotonic()) < due_) {
    wake_at(context, due_);
    return Event::none;
  }
  if (expiring_) return Event::expired;
  if (silent_too_long(context)) return expire(context);
  switch (phase_) {
    case Phase::sleeping:
      connect(context);
      return Event::none;
    case Phase::connecting:
      return fail(context);
    case Phase::connected:
      return on_idle(context);
    default:
      try_next_host(context);
      return Event::disconnected;
  }
}

std::optional<NodeId> Handle::watched(LockId lock) const {
  std::optional<NodeId> found;
  for (const auto& [path, client] : watches_) {
    if (path.lock == lock) found = client;
  }
  return found;
}

void Handle::describe(Fields& out) const {
  out.add("session", session_ == 0 ? "none" : zab::hex(session_)).add("timeout", timeout_);
  if (phase_ == Phase::connected) out.add("server", server());
  if (session_ != 0) out.add("deadline", deadline()).add("last_zxid_seen", zab::hex(last_zxid_seen_));
  for (const auto& [path, client] : watches_) path.describe(out.row("watches"));
}

void Handle::connect(sim::Context& context) {
  phase_ = Phase::connecting;
  connection_ = context.connect(server(), client_port);
  const std::int64_t shares = is_kazoo() ? 1 : static_cast<std::int64_t>(hosts_.size());
  wake_at(context, context.monotonic() + timeout_ / shares);
}

Handle::Event Handle::on_response(sim::Context& context, const ConnectResponse& response) {
  if (response.session == 0) return Event::expired;
  phase_ = Phase::connected;
  session_ = response.session;
  last_good_host_ = host_;
  retry_ = {};
  ping_outstanding_ = false;
  SetWatches restore{session_, last_zxid_seen_};
  for (const auto& [path, client] : watches_) restore.paths.push_back(path);
  if (!watches_.empty()) context.send(connection_, std::move(restore));
  keep_alive(context);
  return Event::connected;
}

Handle::Event Handle::fail(sim::Context& context) {
  context.close(connection_);
  if (is_kazoo()) {
    watches_.clear();
    try_next_host(context);
    return Event::disconnected;
  }
  phase_ = phase_ == Phase::connected ? Phase::dropping : Phase::failing;
  wake_at(context, context.monotonic() + socket_cleanup_sleep);
  return Event::none;
}

// The Java client looks at this when its loop comes round, which is not while it cleans up. A server that
// accepts a socket restarts the count, even if it cannot serve.
bool Handle::silent_too_long(const sim::Context& context) const {
  if (!config_->self_expiry || session_ == 0 || phase_ == Phase::dropping || phase_ == Phase::failing)
    return false;
  return context.monotonic() - std::max(last_heard_, last_opened_) >= timeout_ * 4 / 3;
}

// It cleans up once for the timeout, and again as its thread ends.
Handle::Event Handle::expire(sim::Context& context) {
  fail(context);
  expiring_ = true;
  wake_at(context, context.monotonic() + 2 * socket_cleanup_sleep);
  return Event::none;
}

void Handle::try_next_host(sim::Context& context) {
  phase_ = Phase::sleeping;
  host_ = (host_ + 1) % hosts_.size();
  const Duration pause = is_kazoo() ? kazoo_pause(context) : java_pause(context);
  wake_at(context, context.monotonic() + pause);
}

Duration Handle::java_pause(sim::Context& context) {
  const Duration spread = first_connect_ ? 0s : context.random().between(0s, max_reconnect_sleep);
  return host_ == last_good_host_ ? spread + spin_delay : spread;
}

// kazoo runs through its hosts without a pause, then backs off and shuffles them again.
Duration Handle::kazoo_pause(sim::Context& context) {
  if (host_ != 0) return 0s;
  context.random().shuffle(hosts_);
  return retry_.next_sleep(context.random(), kazoo_max_retry_delay);
}

Handle::Event Handle::on_idle(sim::Context& context) {
  if (is_kazoo() ? ping_outstanding_ : context.monotonic() - last_heard_ >= timeout_ * 2 / 3) {
    return fail(context);
  }
  if (is_kazoo()) send(context, {.op = Op::ping, .session = session_});
  keep_alive(context);
  return Event::none;
}

// The part of the client's loop that runs whenever something wakes it.
void Handle::keep_alive(sim::Context& context) {
  const MonotonicTime now = context.monotonic();
  const Duration read_timeout = timeout_ * 2 / 3;
  if (is_kazoo()) {
    const Duration jitter = context.random().between(0s, kazoo_max_ping_jitter);
    return wake_at(context, now + std::max(read_timeout / 2 - jitter, jitter));
  }
  const Duration idle = now - last_sent_;
  Duration until_ping = read_timeout / 2 - idle - (idle > early_ping_margin ? early_ping_margin : 0s);
  if (until_ping <= 0s || idle > max_send_ping_interval) {
    send(context, {.op = Op::ping, .session = session_});
    until_ping = read_timeout / 2;
  }
  wake_at(context, std::min(now + until_ping, last_heard_ + read_timeout));
}

void Handle::send(sim::Context& context, const Request& request) {
  last_sent_ = context.monotonic();
  if (times_answers_) unanswered_.push_back(last_sent_);
  if (request.op == Op::ping) ping_outstanding_ = true;
  context.send(connection_, to_wire(request));
}

void Handle::wake_at(sim::Context& context, MonotonicTime due) {
  due_ = due;
  if (timer_ != sim::TimerId::none && timer_due_ <= due) return;
  context.cancel(timer_);
  timer_due_ = due;
  timer_ = context.set_timer(std::max(due - context.monotonic(), Duration::zero()), Wake{});
}

}  // namespace locksim::zookeeper
