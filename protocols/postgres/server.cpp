#include "protocols/postgres/server.hpp"

#include <algorithm>

namespace locksim::postgres {
namespace {

struct DeadlockDetected {
  static constexpr std::string_view kind = "DeadlockDetected";
  static constexpr std::string_view text = "detects a deadlock, and fails {client}'s wait for {lock}";
  static constexpr bool notable = true;
  NodeId client = NodeId::none;
  LockId lock{};
  void describe(Fields& out) const { out.add("client", client).add("lock", lock); }
};

}  // namespace

Server::Server(SharedConfig config, SharedStore empty, NodeId resource)
    : config_(std::move(config)),
      storage_(std::move(empty), resource),
      locks_(config_->style == Style::row) {}

void Server::on_start(Context& context) {
  storage_.recover(context);
  join_cluster(context);
}

void Server::on_accepted(Context& context, ConnectionId connection, NodeId /*from*/, sim::Port port) {
  if (port != sql_port) return;
  if (role_ != Role::primary) return context.close(connection);
  config_->server_patience.apply(context, connection);
  Backend& backend = backends_[connection];
  backend.connection = connection;
  backend.id = static_cast<LeaseId>(context.random().between(1, 999'999'999));
  set_limit(context, backend, Limit::idle, config_->idle_session_timeout);
  context.send(connection, Ready{});
}

void Server::on_message(Context& context, ConnectionId connection, NodeId /*from*/, sim::View message) {
  const auto found = backends_.find(connection);
  if (found == backends_.end()) {
    message.visit<Heartbeat, Position, Wal, Promote>([&](const auto& m) { handle(context, connection, m); });
  } else if (Backend& backend = found->second; !message.is<Cancel>()) {
    LOCKSIM_ASSERT(!backend.statement.view());
    set_limit(context, backend, Limit::idle, 0s);
    backend.statement = sim::Payload(message);
    backend.began = context.monotonic();
    execute(context, backend);
  } else if (backend.waits_for_lock) {
    fail_wait(context, backend, Status::cancelled);
  }
  settle(context);
}

void Server::on_closed(Context& context, ConnectionId connection, sim::CloseReason reason) {
  const auto found = backends_.find(connection);
  if (found == backends_.end()) return lose_link(context, connection, reason);
  Backend& backend = found->second;
  backend.closed = reason;
  if (!backend.statement.view()) {
    terminate(context, backend, false);
  } else if (const Duration period = config_->connection_check; period > 0s) {
    set_limit(context, backend, Limit::connection_check,
              period - (context.monotonic() - backend.began) % period);
  }
  settle(context);
}

void Server::on_timer(Context& context, sim::View tag) {
  if (const auto* timeout = tag.get_if<Timeout>()) {
    expire(context, backends_.at(timeout->connection), timeout->limit);
  } else if (const auto* order = tag.get_if<protocols::Order>()) {
    obey(context, *order);
  } else if (tag.is<Tick>()) {
    call_peers(context);
  } else if (tag.is<Promote>()) {
    take_over(context);
  }
  settle(context);
}

void Server::on_synced(Context& context, sim::View /*tag*/) {
  storage_.on_synced(context);
  ship(context);
  apply_log(context);
  proceed(context);
  settle(context);
}

// ---- Backends ----

void Server::set_limit(Context& context, Backend& backend, Limit limit, Duration after) const {
  sim::TimerId& timer = backend.timers.at(static_cast<std::size_t>(limit));
  context.cancel(timer);
  if (after > 0s) timer = context.set_timer(after, Timeout{backend.connection, limit});
}

void Server::expire(Context& context, Backend& backend, Limit limit) {
  if (limit == Limit::lock) return fail_wait(context, backend, Status::lock_timeout);
  if (limit != Limit::deadlock) return terminate(context, backend, limit != Limit::connection_check);
  // A backend looks once. So it is the first to look after the ring has closed that fails.
  if (!locks_.deadlocked(context, backend.connection)) return;
  const Lock& wanted = *backend.statement.view().get_if<Lock>();
  context.emit(DeadlockDetected{wanted.client, wanted.lock});
  fail_wait(context, backend, Status::deadlock);
}

// The statement ran under a savepoint, so the locks that the transaction had before it stay.
void Server::fail_wait(Context& context, Backend& backend, Status status) {
  locks_.stop_waiting(context, backend.connection);
  finish(context, backend, status);
}

void Server::finish(Context& context, Backend& backend, Status status) {
  if (backend.closed) return terminate(context, backend, false);
  if (backend.reply.view()) context.send(backend.connection, std::exchange(backend.reply, {}));
  const Result result{status, backend.in_transaction, backend.id, backend.token};
  if (backend.statement.view().type().traffic == Traffic::renewal) {
    context.send(backend.connection, RenewalResult{result});
  } else {
    context.send(backend.connection, result);
  }
  backend.statement.reset();
  backend.waits_for_lock = false;
  set_limit(context, backend, Limit::lock, 0s);
  set_limit(context, backend, Limit::deadlock, 0s);
  set_limit(context, backend, Limit::idle,
            backend.in_transaction ? config_->idle_in_transaction_timeout : config_->idle_session_timeout);
}

// Its transaction is rolled back, unless the commit is in the log already.
void Server::terminate(Context& context, Backend& backend, bool timed_out, Why why) {
  ConnectionId connection = backend.connection;
  if (timed_out || backend.closed == sim::CloseReason::timed_out) {
    for (const NodeId client : locks_.clients(connection))
      context.emit(facts::LeaseExpired{"connection", client, backend.id});
  }
  locks_.release_all(context, connection, why);
  for (sim::TimerId& timer : backend.timers) context.cancel(timer);
  backends_.erase(connection);
  context.close(connection);
}

// They all end at once, so none is granted what another held.
void Server::close_backends(Context& context) {
  context.stop_listening(sql_port);
  while (!backends_.empty()) terminate(context, backends_.begin()->second, false);
  locks_.take_woken();
  to_delete_.clear();
}

// Answers the backends that have got their locks. One whose client is gone passes the lock on.
void Server::settle(Context& context) {
  for (auto woken = locks_.take_woken(); !woken.empty(); woken = locks_.take_woken()) {
    for (const ConnectionId connection : woken) {
      if (const auto found = backends_.find(connection); found != backends_.end())
        finish(context, found->second, Status::yes);
    }
  }
}

// ---- The operator ----

void Server::obey(Context& context, const protocols::Order& order) {
  using protocols::Operation;
  if (order.operation == Operation::stop) {
    // A fast shutdown. The lock table goes with the shared memory.
    locks_ = LockTable(false);
    close_backends(context);
    context.cancel(failover_);
    role_ = Role::stopping;
    return proceed(context);
  }
  if (role_ != Role::primary) return;
  if (order.operation == Operation::transfer_leader) {
    if (order.subject == context.self()) hand_over(context);
    return;
  }
  LOCKSIM_ASSERT(order.operation == Operation::delete_lock);
  // Nobody can unlock for a backend, so it takes pg_terminate_backend.
  for (auto next = backends_.begin(); next != backends_.end();) {
    Backend& backend = (next++)->second;
    if (std::ranges::count(locks_.clients(backend.connection), order.subject) > 0)
      terminate(context, backend, false, Why::deleted_by_operator);
  }
  for (const auto& [lock, row] : storage_.rows()) {
    if (row.owner == order.subject) to_delete_.emplace_back(lock, row.lease);
  }
  delete_leases(context);
}

void Server::describe(Fields& out) const {
  constexpr std::array roles{"starting", "promoting", "handing over", "stopping", "primary", "standby"};
  out.add("role", roles.at(static_cast<std::size_t>(role_))).add("backends", backends_.size());
  storage_.describe(out);
  locks_.describe(out);
}

}  // namespace locksim::postgres
