#include "protocols/postgres/pooler.hpp"

#include <algorithm>

#include "protocols/shown_rows.hpp"

namespace locksim::postgres {
namespace {

// PgBouncer's defaults.
constexpr Duration server_connect_timeout = 15s;
constexpr Duration server_login_retry = 15s;
constexpr Duration query_wait_timeout = 120s;
constexpr Duration janitor_period = 333ms;

struct Janitor {
  static constexpr std::string_view kind = "Janitor";
};

struct Recycled {
  static constexpr std::string_view kind = "Recycled";
  static constexpr std::string_view text = "closes its connection to backend {backend}: {why}";
  static constexpr bool notable = true;
  LeaseId backend = 0;
  const char* why = "";
  void describe(Fields& out) const { out.add("backend", backend).add("why", why); }
};

}  // namespace

void Pooler::on_start(Context& context) {
  context.listen(sql_port);
  context.set_ticker(janitor_period, janitor_period, Janitor{});
  context.emit(facts::Serving{});
}

Pooler::Pooled* Pooler::server_of(ConnectionId connection) {
  const auto found = std::ranges::find_if(
      pool_, [connection](const Pooled& each) { return each.connection.id() == connection; });
  return found == pool_.end() ? nullptr : &*found;
}

void Pooler::on_accepted(Context& context, ConnectionId connection, NodeId /*from*/, sim::Port /*port*/) {
  config_->pooler_patience.apply(context, connection);
  context.send(connection, Ready{});
}

void Pooler::on_connected(Context& context, ConnectionId connection) {
  server_of(connection)->connection.on_connected(context);
}

void Pooler::on_message(Context& context, ConnectionId connection, NodeId /*from*/, sim::View message) {
  if (Pooled* server = server_of(connection)) {
    from_server(context, *server, message);
  } else {
    from_client(context, connection, message);
  }
  serve_waiters(context);
}

void Pooler::on_closed(Context& context, ConnectionId connection, sim::CloseReason /*reason*/) {
  if (Pooled* server = server_of(connection)) {
    lose_server(context, *server);
  } else {
    drop_client(context, connection);
  }
  serve_waiters(context);
}

void Pooler::on_timer(Context& context, sim::View tag) {
  if (const auto* order = tag.get_if<protocols::Order>()) {
    if (order->operation == protocols::Operation::stop) context.exit();
    return;
  }
  if (const auto* timeout = tag.get_if<Connection::Timeout>()) {
    lose_server(context, *server_of(timeout->connection));
  } else {
    tidy(context);
  }
  serve_waiters(context);
}

void Pooler::from_client(Context& context, ConnectionId client, sim::View message) {
  if (const auto link = links_.find(client); link != links_.end()) {
    Pooled& server = *server_of(link->second);
    server.last_used = context.monotonic();
    return server.connection.send(context, sim::Payload(message));
  }
  if (message.is<Cancel>()) {
    if (std::erase_if(waiters_, [client](const Waiter& waiter) { return waiter.client == client; }) > 0)
      context.send(client, Result{Result::Status::cancelled});
    return;
  }
  // While logins are failing, a client is turned away at once.
  if (login_failed_ &&
      std::ranges::none_of(pool_, [](const Pooled& each) { return each.connection.ready(); })) {
    context.close(client);
    return launch(context);
  }
  waiters_.push_back({client, sim::Payload(message), context.monotonic()});
}

void Pooler::from_server(Context& context, Pooled& server, sim::View message) {
  if (server.connection.on_message(context, message) == Connection::Event::ready) {
    login_failed_ = false;
    return;
  }
  context.send(server.client, sim::Payload(message));
  const Result* result = result_in(message);
  if (result == nullptr) return;
  server.backend = result->backend;
  if (result->in_transaction) return;
  links_.erase(std::exchange(server.client, ConnectionId::none));
  if (retire(context, server)) return;
  const auto place = pool_.begin() + (&server - pool_.data());
  std::rotate(place, place + 1, pool_.end());
}

void Pooler::lose_server(Context& context, Pooled& server) {
  const Connection::Event event = server.connection.on_closed(context);
  if (event == Connection::Event::none) return;
  if (event == Connection::Event::unreachable) login_failed_ = true;
  drop_server(context, server);
}

// A server connection in the middle of a statement or a transaction is of no use to another client.
void Pooler::drop_client(Context& context, ConnectionId client) {
  std::erase_if(waiters_, [client](const Waiter& waiter) { return waiter.client == client; });
  if (const auto link = links_.find(client); link != links_.end())
    drop_server(context, *server_of(link->second));
  context.close(client);
}

void Pooler::drop_server(Context& context, Pooled& server) {
  server.connection.close(context);
  links_.erase(server.client);
  context.close(server.client);
  pool_.erase(pool_.begin() + (&server - pool_.data()));
}

// Closes an idle connection that is too old. They are spaced out, so that the whole pool does not go at once.
bool Pooler::retire(Context& context, Pooled& server) {
  const MonotonicTime now = context.monotonic();
  const Duration gap = config_->server_lifetime / static_cast<std::int64_t>(config_->pool_size);
  if (now - server.opened < config_->server_lifetime || (last_retired_ && now - *last_retired_ < gap))
    return false;
  last_retired_ = now;
  context.emit(Recycled{server.backend, "its server_lifetime is over"});
  drop_server(context, server);
  return true;
}

void Pooler::serve_waiters(Context& context) {
  for (auto server = pool_.rbegin(); server != pool_.rend() && !waiters_.empty(); ++server) {
    if (!server->connection.ready() || server->client != ConnectionId::none) continue;
    server->client = waiters_.front().client;
    server->last_used = context.monotonic();
    links_[server->client] = server->connection.id();
    server->connection.send(context, std::move(waiters_.front().statement));
    waiters_.pop_front();
  }
  if (!waiters_.empty()) launch(context);
}

// It opens one connection at a time.
void Pooler::launch(Context& context) {
  const MonotonicTime now = context.monotonic();
  if (pool_.size() >= config_->pool_size || (login_failed_ && now - last_launch_ < server_login_retry))
    return;
  if (!std::ranges::all_of(pool_, [](const Pooled& each) { return each.connection.ready(); })) return;
  last_launch_ = now;
  const Connection::Options options{0, config_->servers, config_->pooler_patience, server_connect_timeout};
  pool_.push_back({Connection(options), now, now});
  pool_.back().connection.open(context);
}

void Pooler::tidy(Context& context) {
  const MonotonicTime now = context.monotonic();
  while (!waiters_.empty() && now - waiters_.front().since > query_wait_timeout)
    drop_client(context, waiters_.front().client);
  for (std::size_t i = pool_.size(); i-- > 0;) {
    Pooled& server = pool_[i];
    if (!server.connection.ready() || server.client != ConnectionId::none) continue;
    if (config_->server_idle_timeout > 0s && now - server.last_used > config_->server_idle_timeout) {
      context.emit(Recycled{server.backend, "its server_idle_timeout is over"});
      drop_server(context, server);
    } else {
      retire(context, server);
    }
  }
}

void Pooler::describe(Fields& out) const {
  out.add("role", "PgBouncer").add("waiting clients", waiters_.size());
  for (std::size_t i = 0; i < std::min(pool_.size(), shown_rows); ++i) {
    const Pooled& server = pool_[i];
    const char* state = !server.connection.ready()            ? "login"
                        : server.client == ConnectionId::none ? "idle"
                                                              : "active";
    out.row("pool")
        .add("server", server.connection.host())
        .add("backend", server.backend)
        .add("state", state);
  }
  count_the_rest(out, "pool", pool_.size());
}

}  // namespace locksim::postgres
