#include "protocols/zab/leader.hpp"

#include <algorithm>
#include <utility>

#include "sim/error.hpp"

namespace locksim::zab {
namespace {

struct InitLimit {
  static constexpr std::string_view kind = "initLimit";
};

struct HalfTick {
  static constexpr std::string_view kind = "halfTick";
};

}  // namespace

void Leader::start(Host& host, Log& log) {
  host.listen(quorum_port);
  epoch_ = log.accepted_epoch() + 1;
  enter(host, Phase::gathering);
  advance(host, log);
}

void Leader::stop(Host& host) {
  host.stop_listening(quorum_port);
  host.cancel(timer_);
  for (Handler& handler : handlers_) {
    handler.timeout.stop(host);
    host.close(handler.connection);
  }
  if (serving()) host.emit(facts::LeaderSteppedDown{failure_});
}

void Leader::on_message(Host& host, Log& log, ConnectionId connection, NodeId from, sim::View message) {
  Handler& handler = handlers_[sim::index(from)];
  if (connection != handler.connection) {
    const auto introduce = [&](const FollowerInfo& info) { on_info(host, log, connection, from, info); };
    // One that was held up on an old connection must not displace the new one.
    const bool newer = connection > handler.connection;
    if (!newer || !message.visit<FollowerInfo, ObserverInfo>(introduce)) host.close(connection);
    return;
  }
  handler.timeout.heard(host);
  if (const auto* ack = message.get_if<Ack>()) {
    on_ack(host, log, handler, ack->zxid);
  } else if (const auto* ack_epoch = message.get_if<AckEpoch>()) {
    on_ack_epoch(host, log, handler, *ack_epoch);
  } else {
    host.from_learner(connection, message);
  }
}

void Leader::on_closed(Host& host, ConnectionId connection) {
  for (Handler& handler : handlers_) {
    if (handler.connection == connection) drop(host, handler, "the connection closed");
  }
}

void Leader::on_timer(Host& host, sim::View tag) {
  if (tag.is<HalfTick>()) {
    on_half_tick(host);
  } else if (const auto* due = tag.get_if<ReadTimeout::Due>()) {
    Handler& handler = handlers_[sim::index(due->peer)];
    if (handler.timeout.expired(host, *due)) drop(host, handler, "it has been silent too long");
  } else if (tag.is<InitLimit>()) {
    failure_ = "no quorum joined it within initLimit";
  }
}

void Leader::on_synced(Host& host, Log& log) {
  if (serving()) {
    try_to_commit(host, log);
  } else {
    advance(host, log);
  }
}

void Leader::describe(Fields& out) const {
  constexpr std::array phases{"discovery", "discovery", "synchronisation", "broadcast"};
  constexpr std::array stages{"", "FOLLOWERINFO", "LEADERINFO", "ACKEPOCH", "NEWLEADER", "ACK", "UPTODATE"};
  out.add("phase", phases[static_cast<std::size_t>(phase_)]);
  for (const Handler& handler : handlers_) {
    if (handler.stage == Stage::absent) continue;
    Fields& row = out.row("learners");
    row.add("server", handler.node).add("reached", stages[static_cast<std::size_t>(handler.stage)]);
    row.add("acked", config_.votes(handler.node) ? hex(acked_[sim::index(handler.node)]) : "");
  }
}

// ---- Discovery and synchronisation ----

void Leader::on_info(Host& host, Log& log, ConnectionId connection, NodeId from, const FollowerInfo& info) {
  Handler& handler = handlers_[sim::index(from)];
  if (handler.stage != Stage::absent) drop(host, handler, "it has connected again");
  handler.node = from;
  handler.connection = connection;
  handler.stage = Stage::introduced;
  handler.timeout.start(host, from, config_.init_timeout);
  if (phase_ == Phase::gathering) epoch_ = std::max(epoch_, info.accepted_epoch + 1);
  count(Phase::gathering, from);
  advance(host, log);
}

void Leader::on_ack_epoch(Host& host, Log& log, Handler& handler, const AckEpoch& ack) {
  if (phase_ == Phase::promising && ack.current_epoch != AckEpoch::no_promise) {
    // A leader never fetches history, so it may not count one who knows more.
    if (std::pair(ack.current_epoch, ack.last_zxid) > std::pair(log.current_epoch(), log.last().zxid)) {
      drop(host, handler, "its history is ahead of the leader's");
      return;
    }
    count(Phase::promising, handler.node);
  }
  handler.last_zxid = ack.last_zxid;
  handler.stage = Stage::promised;
  advance(host, log);
}

void Leader::count(Phase phase, NodeId node) {
  if (phase == phase_ && config_.votes(node)) counted_.set(sim::index(node));
}

void Leader::enter(Host& host, Phase phase) {
  phase_ = phase;
  counted_.reset();
  host.cancel(timer_);
  timer_ = serving() ? host.set_timer(config_.tick / 2, HalfTick{})
                     : host.set_timer(config_.init_timeout, InitLimit{});
}

void Leader::advance(Host& host, Log& log) {
  if (!log.durable(own_step_)) return;
  if (!serving() && static_cast<int>(counted_.count()) + 1 >= config_.quorum) {
    if (phase_ == Phase::synchronising) {
      establish(host, log);
    } else {
      if (phase_ == Phase::gathering) {
        log.set_accepted_epoch(host, epoch_);
        enter(host, Phase::promising);
      } else {
        log.set_current_epoch(host, epoch_);
        enter(host, Phase::synchronising);
      }
      own_step_ = log.written();
      return;
    }
  }
  for (Handler& handler : handlers_) advance(host, log, handler);
}

void Leader::advance(Host& host, const Log& log, Handler& handler) {
  if (handler.stage == Stage::introduced && phase_ >= Phase::promising) {
    host.send(handler.connection, LeaderInfo{epoch_});
    handler.stage = Stage::offered;
  } else if (handler.stage == Stage::promised && phase_ >= Phase::synchronising) {
    synchronise(host, log, handler);
    handler.stage = Stage::syncing;
  } else if (handler.stage == Stage::synced && serving()) {
    host.send(handler.connection, UpToDate{});
    handler.stage = Stage::up_to_date;
    handler.timeout.start(host, handler.node, config_.sync_timeout);
  }
}

void Leader::establish(Host& host, Log& log) {
  // Everything in its log is now on a quorum, whether or not any client ever heard of it.
  const Position last = log.last();
  log.commit_through(host, last.zxid);
  enter(host, Phase::broadcast);
  host.emit(facts::LeaderElected{"epoch", epoch_, last.index, epoch_of(last.zxid)});
  host.start_serving(true);
  host.emit(facts::Serving{});
}

void Leader::synchronise(Host& host, const Log& log, const Handler& handler) const {
  const Position last = log.last();
  const Position history = serving() ? log.committed() : last;
  const auto shared = log.floor(handler.last_zxid);
  const bool in_window = shared && *shared >= history.index - commit_log_count;

  std::int64_t sent = shared.value_or(0);
  if (in_window && log.position(sent).zxid == handler.last_zxid) {
    host.emit(SyncBegan{handler.node, "DIFF", handler.last_zxid});
    host.send(handler.connection, Diff{{history.zxid}});
  } else if (handler.last_zxid > last.zxid && epoch_of(handler.last_zxid) == epoch_of(last.zxid)) {
    // Only within one epoch is the shorter log sure to be a prefix of the longer.
    host.emit(SyncBegan{handler.node, "TRUNC", handler.last_zxid});
    host.send(handler.connection, Trunc{{last.zxid}});
  } else {
    host.emit(SyncBegan{handler.node, "SNAP", handler.last_zxid});
    host.send(handler.connection, Snap{{log.committed(), host.image()}});
    sent = log.committed().index;
  }

  const std::int64_t end = config_.votes(handler.node) ? last.index : history.index;
  while (++sent <= end) {
    host.send(handler.connection, Proposal{log.entry(sent)});
    if (sent <= history.index) host.send(handler.connection, Commit{{log.entry(sent).zxid}});
  }
  host.send(handler.connection, NewLeader{epoch_});
}

// ---- Broadcast ----

Zxid Leader::propose(Host& host, Log& log, Txn txn, std::uint64_t digest) {
  LOCKSIM_ASSERT(serving());
  const Proposal proposal{{make_zxid(epoch_, ++proposed_), digest, std::move(txn)}};
  log.append(host, proposal);
  const Unacked unacked{proposal.zxid, host.now()};
  for (Handler& handler : handlers_) {
    if (handler.stage < Stage::syncing || !config_.votes(handler.node)) continue;
    host.send(handler.connection, proposal);
    if (handler.stage == Stage::up_to_date) (handler.oldest ? handler.newest : handler.oldest) = unacked;
  }
  return proposal.zxid;
}

void Leader::on_ack(Host& host, Log& log, Handler& handler, Zxid zxid) {
  if (handler.stage == Stage::syncing) {
    LOCKSIM_ASSERT(zxid == make_zxid(epoch_, 0));
    handler.stage = Stage::synced;
    count(Phase::synchronising, handler.node);
    advance(host, log);
    return;
  }
  if (handler.oldest && handler.oldest->zxid <= zxid) handler.oldest = std::exchange(handler.newest, {});
  acked_[sim::index(handler.node)] = zxid;
  if (serving()) try_to_commit(host, log);
}

void Leader::try_to_commit(Host& host, Log& log) {
  for (std::int64_t next = log.committed().index + 1; next <= log.last().index; ++next) {
    const Entry& entry = log.entry(next);
    const auto followers =
        std::count_if(acked_.begin(), acked_.end(), [&entry](Zxid acked) { return acked >= entry.zxid; });
    const int own = log.entry_durable(next) ? 1 : 0;
    if (followers + own < config_.quorum) return;
    for (const Handler& handler : handlers_) {
      if (handler.stage < Stage::syncing) continue;
      if (config_.votes(handler.node)) {
        host.send(handler.connection, Commit{{entry.zxid}});
      } else {
        host.send(handler.connection, Inform{entry});
      }
    }
    log.commit_next(host);
  }
}

// Pings go out every half tick. Followers are counted every whole one.
void Leader::on_half_tick(Host& host) {
  const auto follows = [this](const Handler& handler) {
    return handler.stage != Stage::absent && config_.votes(handler.node);
  };
  if (whole_tick_ && std::count_if(handlers_.begin(), handlers_.end(), follows) + 1 < config_.quorum) {
    failure_ = "too few followers are in touch";
    return;
  }
  whole_tick_ = !whole_tick_;
  for (Handler& handler : handlers_) {
    if (handler.oldest && host.now() - handler.oldest->since >= config_.sync_timeout) {
      drop(host, handler, "a proposal has waited syncLimit for its ACK");
    } else if (handler.stage >= Stage::syncing) {
      host.send(handler.connection, Ping{});
    }
  }
  timer_ = host.set_timer(config_.tick / 2, HalfTick{});
}

void Leader::drop(Host& host, Handler& handler, const char* why) {
  host.emit(LearnerDropped{handler.node, why});
  handler.timeout.stop(host);
  host.close(handler.connection);
  handler = {};
}

}  // namespace locksim::zab
