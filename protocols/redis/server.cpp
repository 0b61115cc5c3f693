#include "protocols/redis/server.hpp"

#include "protocols/redis/constants.hpp"
#include "protocols/redis/scripts.hpp"
#include "protocols/redlock/constants.hpp"

namespace locksim::redis {
namespace {

struct ReplicationCron {
  static constexpr std::string_view kind = "replicationCron";
};

struct Resynced {
  static constexpr std::string_view kind = "Resynced";
  static constexpr std::string_view text =
      "copies {primary}'s data over its own (lock keys: {before}, now {after})";
  static constexpr bool notable = true;
  NodeId primary = NodeId::none;
  std::size_t before = 0, after = 0;
  void describe(Fields& out) const { out.add("primary", primary).add("before", before).add("after", after); }
};

}  // namespace

void Server::on_serving(sim::Context& context) {
  if (const auto* saved = persistence().config().get_if<ReplicaOf>()) config_ = *saved;
  take_up_role(context);
}

void Server::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message) {
  if (stopping()) return;
  if (connection == link_) last_heard_ = context.monotonic();
  const bool handled = message.visit<Replicated, Ping, Hello, Info, ReplicaAck, Psync, Resync, ReplicaOf,
                                     GetAck, ClientPing, Subscribe, Unsubscribe>(
      [&](const auto& content) { handle(context, connection, content); });
  if (handled || writes_paused_) return;
  const bool taken = message.visit<TryLock, Unlock, Renew, DropLatch, CountReplicas>(
      [&](const auto&) { take(context, connection, message); });
  if (!taken) redlock::Server::on_message(context, connection, from, message);
}

void Server::on_timer(sim::Context& context, sim::View tag) {
  if (stopping()) return;
  if (tag.is<ReplicationCron>()) {
    replication_cron(context);
  } else if (!unblock_on(context, tag) && !delay_shutdown_on(context, tag)) {
    redlock::Server::on_timer(context, tag);
  }
}

void Server::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  if (std::erase_if(replicas_, [connection](const Replica& r) { return r.connection == connection; }) > 0)
    refresh_good_replicas(context);
  subscribers_.erase(connection);
  channels_.erase(connection);
  if (connection == link_) lose_link(context);
}

void Server::lose_link(sim::Context& context) {
  context.close(link_);
  if (std::exchange(link_up_, false)) link_down_since_ = context.monotonic();
}

void Server::describe(sim::Fields& out) const {
  redlock::Server::describe(out);
  out.add("epoch", config_.epoch).add("offset", offset_).add("replicas", replicas_.size());
  if (is_replica()) out.add("replica_of", config_.primary).add("link", link_up_ ? "up" : "down");
}

Server::Answer Server::execute(sim::Context& context, sim::ConnectionId connection, sim::View command) {
  if (command.is<CountReplicas>())
    return {connection, {.replicas = replicas_heard_within(context, repl_timeout)}};
  Answer answer{connection, {redlock::Status::read_only}, command.is<Renew>()};
  const bool scripted = command.visit<TryLock, Unlock, Renew, DropLatch>([&](const auto& script) {
    if (is_replica()) return;
    answer.reply = evaluate(context, keyspace(), script);
    if constexpr (requires { script.wait; }) answer.wait = script.wait;
  });
  return scripted ? answer : redlock::Server::execute(context, connection, command);
}

// The unlock script's PUBLISH goes down the replication stream with its DEL. No other removal publishes.
void Server::propagate(sim::Context& context, std::span<const redlock::Change> changes) {
  offset_ += std::ssize(changes);
  for (const Replica& replica : replicas_) {
    for (const redlock::Change& change : changes) context.send(replica.connection, Replicated{change});
  }
  for (const redlock::Change& change : changes) {
    if (change.what != redlock::Change::What::deleted || change.key.role != redlock::Key::Role::lock)
      continue;
    for (const auto& [subscriber, lock] : channels_) {
      if (lock == change.key.lock) context.send(subscriber, Published{lock});
    }
  }
}

// A partial resync would end in the same data, so every resync is a full one.
void Server::handle(sim::Context& context, sim::ConnectionId connection, const Psync& /*message*/) {
  if (is_replica() && !link_up_) {
    context.close(connection);  // NOMASTERLINK
    return;
  }
  replicas_.push_back({.connection = connection, .ack_time = context.wall()});
  refresh_good_replicas(context);
  context.send(connection, Resync{keyspace().snapshot(), offset_});
}

// Even if the primary has restarted empty.
void Server::handle(sim::Context& context, sim::ConnectionId /*connection*/, const Resync& message) {
  context.emit(Resynced{*config_.primary, keyspace().size(), redlock::count_locks(*message.snapshot.keys)});
  drop_replicas(context);
  load(context, message.snapshot);
  offset_ = message.offset;
  link_up_ = true;
  link_down_since_.reset();
  context.emit(facts::Serving{});
}

void Server::handle(sim::Context& context, sim::ConnectionId /*connection*/, const Replicated& message) {
  apply(context, message.change);
}

void Server::handle(sim::Context& context, sim::ConnectionId connection, const Ping& message) {
  subscribers_.insert(connection);
  if (message.with_hello && !is_replica() && !writes_paused_) leave_replicas_behind();
  context.send(connection, Pong{});
}

// PUBLISH. What a primary is given also goes down the replication stream, and is published there.
void Server::handle(sim::Context& context, sim::ConnectionId connection, const Hello& message) {
  for (const sim::ConnectionId sentinel : subscribers_) {
    if (sentinel != connection) context.send(sentinel, message);
  }
  if (is_replica() && connection != link_) return;
  for (const Replica& replica : replicas_) context.send(replica.connection, message);
  // A pause of writes would hold a PUBLISH back.
  if (!writes_paused_) leave_replicas_behind();
}

void Server::handle(sim::Context& context, sim::ConnectionId connection, const Info& /*message*/) const {
  const Duration down_for = link_down_since_ ? context.monotonic() - *link_down_since_ : 0s;
  context.send(connection, InfoReply{config_.primary, offset_, down_for});
}

void Server::handle(sim::Context& context, sim::ConnectionId /*connection*/, const ReplicaOf& message) {
  if (message.primary == config_.primary && message.epoch <= config_.epoch) return;
  if (!is_replica() && message.primary) {
    context.emit(facts::LeaderSteppedDown{"a Sentinel makes it a replica"});
  }
  config_ = message;
  persistence().save_config(context, config_);
  drop_replicas(context);
  disconnect_blocked(context);
  take_up_role(context);
  before_sleep(context);
}

void Server::handle(sim::Context& context, sim::ConnectionId connection,
                    const ClientPing& /*message*/) const {
  context.send(connection, Pong{});
}

void Server::handle(sim::Context& context, sim::ConnectionId connection, const Subscribe& message) {
  channels_[connection] = message.lock;
  context.send(connection, Subscribed{message.serial});
}

void Server::handle(sim::Context& /*context*/, sim::ConnectionId connection, const Unsubscribe& /*message*/) {
  channels_.erase(connection);
}

void Server::take_up_role(sim::Context& context) {
  context.close(link_);
  context.cancel(cron_);
  link_up_ = false;
  link_down_since_.reset();
  cron_ = context.set_ticker(0s, replication_cron_period, ReplicationCron{});
  refresh_good_replicas(context);
  if (is_replica()) return;
  context.emit(facts::LeaderElected{.noun = "epoch", .term = config_.epoch});
  context.emit(facts::Serving{});
}

void Server::replication_cron(sim::Context& context) {
  if (++cron_loops_ % repl_ping_replica_period == 0) {
    for (const Replica& replica : replicas_) context.send(replica.connection, ReplicaPing{});
    leave_replicas_behind();
  }
  refresh_good_replicas(context);
  if (!is_replica()) return;
  if (link_ == sim::ConnectionId::none) {
    last_heard_ = context.monotonic();
    link_ = context.connect(*config_.primary, redlock::redis_port);
    context.send(link_, Psync{});
  } else if (context.monotonic() - last_heard_ > repl_timeout) {
    lose_link(context);
  } else if (link_up_) {
    context.send(link_, ReplicaAck{offset_});
  }
}

void Server::leave_replicas_behind() {
  for (Replica& replica : replicas_) replica.behind = true;
}

void Server::drop_replicas(sim::Context& context) {
  for (Replica& replica : replicas_) context.close(replica.connection);
  replicas_.clear();
}

}  // namespace locksim::redis
