#include "protocols/kubernetes/rest_client.hpp"

#include <algorithm>
#include <utility>

#include "protocols/facts.hpp"

namespace locksim::kubernetes {
namespace {

struct RequestTimeout {
  static constexpr std::string_view kind = "RequestTimeout";
  CallId call{};
};
struct RepeatGet {
  static constexpr std::string_view kind = "RepeatGet";
  CallId call{};
};
struct HandshakeTimeout {
  static constexpr std::string_view kind = "HandshakeTimeout";
  sim::ConnectionId connection{};
};
struct HealthCheck {
  static constexpr std::string_view kind = "HealthCheck";
};

}  // namespace

RestClient::RestClient(const Config& config, Duration timeout, std::optional<NodeId> via)
    : config_(config), timeout_(timeout), via_(via) {}

// A member of etcd stands for the API server that has its number among the API servers.
void RestClient::start(sim::Context& context) {
  if (!via_) return dial(context, context.random().below(config_.api_servers));
  const std::size_t node = sim::index(*via_);
  dial(context, node < config_.first_api_server ? node : node - config_.first_api_server);
}

void RestClient::begin(sim::Context& context, Open open) {
  open.timer = context.set_timer(timeout_, RequestTimeout{open.call});
  dispatch(context, open_.emplace_back(std::move(open)));
}

// Each request that finds no connection dials one, and takes whichever comes up first.
void RestClient::dispatch(sim::Context& context, Open& open) {
  if (connection_ != sim::ConnectionId::none) {
    open.state = Open::State::sent;
    return context.send(connection_, open.request);
  }
  open.state = Open::State::unsent;
  const bool shares_first_dial = calls_made_ == 1 && !dials_.empty();
  if (!shares_first_dial) dial(context, context.random().below(config_.api_servers));
}

void RestClient::cancel(sim::Context& context, CallId call) {
  const auto open = std::ranges::find(open_, call, &Open::call);
  if (open == open_.end()) return;
  context.cancel(open->timer);
  open_.erase(open);
}

void RestClient::post(sim::Context& context, sim::Payload message) const {
  context.send(connection_, std::move(message));
}

void RestClient::finish(sim::Context& context, const Reply& reply) {
  const auto open = std::ranges::find(open_, reply.call, &Open::call);
  if (open == open_.end()) return;
  finished_.push_back({open->lock, reply});
  cancel(context, reply.call);
}

void RestClient::dial(sim::Context& context, std::size_t api_server, std::size_t refusals) {
  const NodeId server = sim::node_id(config_.first_api_server + (api_server % config_.api_servers));
  const sim::ConnectionId connection = context.connect(server, api_port);
  dials_.push_back({connection, api_server, refusals,
                    context.set_timer(tls_handshake_timeout, HandshakeTimeout{connection})});
}

std::optional<RestClient::Dial> RestClient::end_dial(sim::Context& context, sim::ConnectionId connection) {
  const auto found = std::ranges::find(dials_, connection, &Dial::connection);
  if (found == dials_.end()) return std::nullopt;
  Dial ended = *found;
  dials_.erase(found);
  context.cancel(ended.timer);
  return ended;
}

void RestClient::adopt(sim::Context& context, sim::ConnectionId connection, NodeId server) {
  for (Dial& other : std::exchange(dials_, {})) {
    context.cancel(other.timer);
    if (other.connection != connection) context.close(other.connection);
  }
  connection_ = connection;
  server_ = server;
  context.emit(facts::Attached{server});
  health_timer_ = context.set_timer(read_idle_timeout, HealthCheck{});
  for (Open& open : open_) {
    if (open.state == Open::State::unsent) dispatch(context, open);
  }
}

void RestClient::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                            sim::View message) {
  if (message.is<etcd::Preface>()) adopt(context, connection, from);
  heard_ = context.monotonic();
  pinged_ = false;
  message.visit<Reply, RenewReply>([&](const Reply& reply) { finish(context, reply); });
}

bool RestClient::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* timeout = tag.get_if<RequestTimeout>()) {
    finish(context, {timeout->call, Status::timed_out});
  } else if (const auto* repeat = tag.get_if<RepeatGet>()) {
    const auto open = std::ranges::find(open_, repeat->call, &Open::call);
    if (open != open_.end()) dispatch(context, *open);
  } else if (const auto* handshake = tag.get_if<HandshakeTimeout>()) {
    if (auto ended = end_dial(context, handshake->connection)) context.close(ended->connection);
  } else if (tag.is<HealthCheck>()) {
    check_health(context);
  } else {
    return false;
  }
  return true;
}

void RestClient::check_health(sim::Context& context) {
  if (pinged_) return drop(context);
  Duration delay = heard_ + read_idle_timeout - context.monotonic();
  if (delay <= 0s) {
    pinged_ = true;
    context.send(connection_, etcd::Ping{});
    delay = ping_timeout;
  }
  health_timer_ = context.set_timer(delay, HealthCheck{});
}

void RestClient::on_closed(sim::Context& context, sim::ConnectionId connection) {
  if (connection == connection_) return drop(context);
  const std::optional<Dial> refused = end_dial(context, connection);
  if (!refused) return;
  if (refused->refusals + 1 < config_.api_servers)
    return dial(context, refused->api_server + 1, refused->refusals + 1);
  for (const Open& open : std::vector(open_)) {
    if (open.state == Open::State::unsent) finish(context, {open.call, Status::refused});
  }
}

// A get is repeated. A write is not, since it may have taken effect.
void RestClient::drop(sim::Context& context) {
  context.close(connection_);
  context.cancel(health_timer_);
  std::vector<CallId> writes;
  for (Open& open : open_) {
    if (open.state != Open::State::sent) continue;
    if (open.request.view().is<Get>()) {
      open.state = Open::State::to_be_repeated;
      context.set_timer(get_retry_after, RepeatGet{open.call});
    } else {
      writes.push_back(open.call);
    }
  }
  for (const CallId call : writes) finish(context, {call, Status::connection_lost});
}

std::optional<NodeId> RestClient::server() const {
  return connection_ == sim::ConnectionId::none ? std::nullopt : std::optional(server_);
}

}  // namespace locksim::kubernetes
