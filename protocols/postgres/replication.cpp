// Streaming replication, and the simplest of failover managers: the standbys take their turns after a
// silence. Nothing fences the old primary, which steps down only when it hears of a newer timeline.

#include <algorithm>

#include "protocols/postgres/server.hpp"

namespace locksim::postgres {
namespace {

constexpr Duration wal_sender_timeout = 60s;

}  // namespace

NodeId Server::owner(std::int64_t timeline) const {
  return sim::node_id(static_cast<std::size_t>(timeline - 1) % config_->servers);
}

// The synchronous standby is the one that would be promoted first.
NodeId Server::decider() const { return owner(newest_timeline_ + (storage_.latest().synchronous ? 1 : 0)); }

void Server::join_cluster(Context& context) {
  context.listen(replication_port);
  links_.resize(config_->servers);
  newest_timeline_ = std::max<std::int64_t>(storage_.latest().timeline, 1);
  if (owner(newest_timeline_) != context.self()) return become_standby(context, newest_timeline_);
  role_ = Role::asking;
  failover_ = context.set_timer(config_->failover_after, Promote{});
  start_calling(context);
  note_answer(context, links_[sim::index(context.self())]);
}

// ---- From the primary's side ----

void Server::start_calling(Context& context) {
  if (config_->servers == 1 || ticker_ != sim::TimerId::none) return;
  ticker_ = context.set_ticker(0s, std::min<Duration>(1s, config_->failover_after / 3), Tick{});
}

void Server::call_peers(Context& context) {
  for (std::size_t i = 0; i < links_.size(); ++i) {
    Link& link = links_[i];
    if (link.up) {
      context.send(link.connection, Heartbeat{newest_timeline_, role_ != Role::asking});
    } else if (link.connection == ConnectionId::none && sim::node_id(i) != context.self()) {
      link.connection = context.connect(sim::node_id(i), replication_port);
    }
  }
}

void Server::on_connected(Context& context, ConnectionId connection) {
  std::ranges::find(links_, connection, &Link::connection)->up = true;
  context.set_user_timeout(connection, wal_sender_timeout);
  context.send(connection, Heartbeat{newest_timeline_, role_ != Role::asking});
  if (role_ == Role::primary) context.send(connection, Wal{storage_.flushed()});
}

void Server::lose_link(Context& context, ConnectionId connection, sim::CloseReason reason) {
  const auto link = std::ranges::find(links_, connection, &Link::connection);
  if (link == links_.end()) return;
  link->connection = ConnectionId::none;
  link->up = false;
  if (reason == sim::CloseReason::refused) note_answer(context, *link);
}

void Server::note_answer(Context& context, Link& link) {
  link.answered = true;
  if (role_ == Role::asking && std::ranges::all_of(links_, &Link::answered)) take_over(context);
}

// A primary sends only what it has flushed itself.
void Server::ship(Context& context) const {
  if (role_ == Role::standby) return send_position(context, upstream_);
  for (const Link& link : links_) {
    if (link.up) context.send(link.connection, Wal{storage_.flushed()});
  }
}

void Server::handle(Context& context, ConnectionId connection, const Position& position) {
  const Image& own = storage_.latest();
  // A server that has lost its disk, or gone back to a backup, is behind its own standby.
  const bool behind = role_ == Role::asking &&
                      std::pair(position.timeline, position.flushed) > std::pair(own.timeline, own.end());
  if (position.newest_timeline > newest_timeline_ || behind)
    return become_standby(context, std::max(position.newest_timeline, newest_timeline_));
  const auto link = std::ranges::find(links_, connection, &Link::connection);
  const bool next_in_turn =
      sim::node_id(static_cast<std::size_t>(link - links_.begin())) == owner(newest_timeline_ + 1);
  if (role_ == Role::primary && config_->synchronous && next_in_turn && position.timeline == own.timeline) {
    // After a failover the new primary commits alone, until it has a standby.
    if (!own.synchronous) storage_.begin_timeline(context, own.timeline, true);
    confirmed_ = position.flushed;
    apply_log(context);
  }
  note_answer(context, *link);
}

// ---- From a standby's side ----

void Server::handle(Context& context, ConnectionId connection, const Heartbeat& heartbeat) {
  if (heartbeat.timeline > newest_timeline_) become_standby(context, heartbeat.timeline);
  if (role_ == Role::standby && heartbeat.leads && heartbeat.timeline == newest_timeline_)
    await_primary(context);
  send_position(context, connection);
}

void Server::handle(Context& context, ConnectionId connection, const Wal& wal) {
  if (wal.image->timeline > newest_timeline_) become_standby(context, wal.image->timeline);
  if (role_ != Role::standby || wal.image->timeline < newest_timeline_) return;
  upstream_ = connection;
  storage_.follow(context, *wal.image);
  await_primary(context);
}

void Server::handle(Context& context, ConnectionId connection, const Promote& /*promote*/) {
  if (role_ == Role::standby && connection == upstream_ && storage_.latest().timeline == newest_timeline_)
    take_over(context);
}

void Server::send_position(Context& context, ConnectionId connection) const {
  context.send(connection,
               Position{newest_timeline_, storage_.flushed()->timeline, storage_.flushed()->end()});
}

// Only a server that has followed the newest timeline may succeed its primary.
void Server::await_primary(Context& context) {
  context.cancel(failover_);
  if (storage_.latest().timeline != newest_timeline_) return;
  std::int64_t turn = 1;
  while (owner(newest_timeline_ + turn) != context.self()) ++turn;
  failover_ = context.set_timer(turn * config_->failover_after, Promote{});
}

// ---- Changes of role ----

void Server::take_over(Context& context) {
  context.cancel(failover_);
  if (role_ == Role::standby) ++newest_timeline_;
  while (owner(newest_timeline_) != context.self()) ++newest_timeline_;
  const Image& own = storage_.latest();
  const bool synchronous =
      own.timeline == newest_timeline_ ? own.synchronous : own.timeline == 0 && config_->synchronous;
  role_ = Role::promoting;
  confirmed_ = 0;
  storage_.begin_timeline(context, newest_timeline_, synchronous);
}

void Server::hand_over(Context& context) {
  if (!links_[sim::index(owner(newest_timeline_ + 1))].up)
    return context.emit(protocols::OrderRefused{"the standby is not connected"});
  context.emit(facts::LeaderSteppedDown{"an operator switches over to the standby"});
  close_backends(context);
  role_ = Role::handing_over;
  proceed(context);
}

void Server::become_standby(Context& context, std::int64_t timeline) {
  newest_timeline_ = timeline;
  if (role_ == Role::stopping) return;
  if (role_ == Role::primary) context.emit(facts::LeaderSteppedDown{"it hears of a newer timeline"});
  role_ = Role::standby;
  close_backends(context);
  context.cancel(ticker_);
  for (Link& link : links_) {
    context.close(link.connection);
    link.up = false;
  }
  await_primary(context);
}

// Does what was waiting for the log to be flushed.
void Server::proceed(Context& context) {
  if (role_ == Role::standby && storage_.flushed()->timeline == newest_timeline_ &&
      !std::exchange(serving_, true))
    context.emit(facts::Serving{});
  if (storage_.flushing()) return;
  if (role_ == Role::stopping) return context.exit();
  if (role_ == Role::handing_over) {
    context.send(links_[sim::index(owner(newest_timeline_ + 1))].connection, Promote{});
    return become_standby(context, newest_timeline_);
  }
  if (role_ != Role::promoting) return;
  role_ = Role::primary;
  context.listen(sql_port);
  context.emit(facts::LeaderElected{.noun = "timeline", .term = newest_timeline_});
  if (!std::exchange(serving_, true)) context.emit(facts::Serving{});
  start_calling(context);
}

}  // namespace locksim::postgres
