#include "protocols/etcd/channel.hpp"

#include <algorithm>

namespace locksim::etcd {
namespace {

// Ends a dial, a back-off or a silence, whichever the endpoint is in.
struct EndpointTimer {
  static constexpr std::string_view kind = "EndpointTimer";
  NodeId server = NodeId::none;
  void describe(Fields& out) const { out.add("server", server); }
};
struct CallRetry {
  static constexpr std::string_view kind = "CallRetry";
  CallId call{};
};

Duration connect_backoff(sim::Random& random, int failures) {
  Duration delay = connect_base_delay;
  if (failures == 1) return delay;
  for (; failures > 1 && delay < connect_max_delay; --failures)
    delay = std::min(delay * 8 / 5, connect_max_delay);
  return random.between(delay * 4 / 5, delay * 6 / 5);
}

auto find_call(auto& calls, CallId id) {
  return std::find_if(calls.begin(), calls.end(), [id](const auto& call) { return call.id == id; });
}

}  // namespace

Channel::Channel(const Config& config, std::optional<NodeId> via)
    : config_(config), via_(via), endpoints_(config.servers) {}

void Channel::start(sim::Context& context) {
  for (std::size_t server = 0; server < endpoints_.size(); ++server) order_.push_back(sim::node_id(server));
  context.random().shuffle(order_);
  if (config_.endpoints == Endpoints::one) order_ = {via_.value_or(order_.front())};
  for (const NodeId server : order_) dial(context, server);
}

void Channel::begin(sim::Context& context, CallId id, sim::Payload request, Duration delay) {
  Call& call = calls_.emplace_back(Call{id, std::move(request), NodeId::none, delay > 0s});
  if (call.delayed) {
    context.set_timer(delay, CallRetry{id});
  } else {
    dispatch(context, call);
  }
}

void Channel::dispatch(sim::Context& context, Call& call) {
  if (call.delayed || call.server != NodeId::none || !any_ready()) return;
  call.server = pick();
  send(context, call.server, std::move(call.request));
  probe_later(context, call.server);
}

bool Channel::was_sent(CallId id) const {
  const auto call = find_call(calls_, id);
  return call != calls_.end() && call->server != NodeId::none;
}

bool Channel::finish(CallId id) {
  const auto call = find_call(calls_, id);
  if (call == calls_.end()) return false;
  calls_.erase(call);
  return true;
}

void Channel::cancel_watch(sim::Context& context, CallId id, KeyName key) {
  if (was_sent(id)) send(context, find_call(calls_, id)->server, WatchCancel{id, key});
  finish(id);
}

bool Channel::all_failed() const {
  return std::all_of(endpoints_.begin(), endpoints_.end(), [](const Endpoint& endpoint) {
    return endpoint.state == Endpoint::State::unused || endpoint.failures > 0;
  });
}

bool Channel::connecting_to(NodeId server) const {
  return endpoints_[sim::index(server)].state == Endpoint::State::connecting;
}

NodeId Channel::pick(NodeId preferred) {
  const auto ready = [this](NodeId server) {
    return endpoints_[sim::index(server)].state == Endpoint::State::ready;
  };
  if (!any_ready()) return NodeId::none;
  if (preferred != NodeId::none && ready(preferred)) {
    // A real stream lands on a server because it was that server's turn, so the next call goes to another.
    turn_ = static_cast<std::size_t>(std::ranges::find(order_, preferred) - order_.begin());
    return preferred;
  }
  do {
    turn_ = turn_ + 1 == order_.size() ? 0 : turn_ + 1;
  } while (!ready(order_[turn_]));
  return order_[turn_];
}

void Channel::send(sim::Context& context, NodeId server, sim::Payload message) {
  context.send(endpoints_[sim::index(server)].connection, std::move(message));
}

void Channel::set_stream(sim::Context& context, NodeId server) {
  stream_server_ = server;
  if (server != NodeId::none) probe_later(context, server);
}

bool Channel::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                         sim::View message) {
  if (sim::index(from) >= endpoints_.size()) return false;
  Endpoint& endpoint = endpoints_[sim::index(from)];
  if (connection != endpoint.connection) return false;
  endpoint.heard = context.monotonic();
  endpoint.pinged = false;
  if (message.is<Preface>()) {
    endpoint.state = Endpoint::State::ready;
    endpoint.failures = 0;
    if (config_.keepalive_time) context.set_user_timeout(connection, config_.keepalive_timeout);
    context.cancel(endpoint.timer);
    ++ready_;
    context.random().shuffle(order_);
    for (Call& call : calls_) dispatch(context, call);
  }
  return true;
}

Channel::Effect Channel::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* retry = tag.get_if<CallRetry>()) {
    if (const auto call = find_call(calls_, retry->call); call != calls_.end()) {
      call->delayed = false;
      dispatch(context, *call);
    }
    return {true};
  }
  const auto* timer = tag.get_if<EndpointTimer>();
  if (timer == nullptr) return {};
  Endpoint& endpoint = endpoints_[sim::index(timer->server)];
  endpoint.timer = sim::TimerId::none;
  if (endpoint.state == Endpoint::State::connecting) return drop(context, timer->server);
  if (endpoint.state == Endpoint::State::ready) return probe(context, timer->server);
  dial(context, timer->server);
  return {true};
}

Channel::Effect Channel::on_closed(sim::Context& context, sim::ConnectionId connection) {
  for (std::size_t server = 0; server < endpoints_.size(); ++server) {
    if (endpoints_[server].connection == connection) return drop(context, sim::node_id(server));
  }
  return {};
}

void Channel::dial(sim::Context& context, NodeId server) {
  Endpoint& endpoint = endpoints_[sim::index(server)];
  endpoint.state = Endpoint::State::connecting;
  endpoint.connection = context.connect(server, client_port);
  endpoint.timer = context.set_timer(min_connect_timeout, EndpointTimer{server});
}

Channel::Effect Channel::drop(sim::Context& context, NodeId server) {
  Endpoint& endpoint = endpoints_[sim::index(server)];
  context.close(endpoint.connection);
  context.cancel(endpoint.timer);
  if (endpoint.state == Endpoint::State::ready) {
    --ready_;
    context.random().shuffle(order_);
    dial(context, server);
  } else {
    endpoint.state = Endpoint::State::backing_off;
    const Duration delay = connect_backoff(context.random(), ++endpoint.failures);
    endpoint.timer = context.set_timer(delay, EndpointTimer{server});
  }
  Effect effect{true, server};
  for (const Call& call : calls_) {
    if (call.server == server) effect.failed.push_back(call.id);
  }
  return effect;
}

// With DialKeepAliveTime, a connection that answers no ping is closed. Without it there is only TCP's probe,
// which finds a host that has come back without the connection.
Channel::Effect Channel::probe(sim::Context& context, NodeId server) {
  Endpoint& endpoint = endpoints_[sim::index(server)];
  if (endpoint.pinged) return drop(context, server);
  const auto on_it = [server](const Call& call) { return call.server == server; };
  if (server != stream_server_ && std::none_of(calls_.begin(), calls_.end(), on_it)) return {true};

  const Duration period = config_.probe_period();
  Duration delay = endpoint.heard + period - context.monotonic();
  if (delay <= 0s) {
    endpoint.pinged = config_.keepalive_time.has_value();
    send(context, server, Ping{endpoint.pinged});
    delay = endpoint.pinged ? config_.keepalive_timeout : period;
  }
  endpoint.timer = context.set_timer(delay, EndpointTimer{server});
  return {true};
}

void Channel::probe_later(sim::Context& context, NodeId server) {
  Endpoint& endpoint = endpoints_[sim::index(server)];
  if (endpoint.timer != sim::TimerId::none) return;
  endpoint.timer = context.set_timer(config_.probe_period(), EndpointTimer{server});
}

}  // namespace locksim::etcd
