#include "protocols/zab/learner.hpp"

#include <algorithm>

namespace locksim::zab {
namespace {

struct ConnectAgain {
  static constexpr std::string_view kind = "leaderConnectDelay";
};

}  // namespace

void Learner::start(Host& host) {
  timeout_.start(host, leader_, config_.init_timeout);
  connection_ = host.connect(leader_, quorum_port);
}

void Learner::stop(Host& host) {
  timeout_.stop(host);
  host.cancel(retry_timer_);
  host.close(connection_);
}

void Learner::on_connected(Host& host, const Log& log) {
  phase_ = Phase::introduced;
  timeout_.heard(host);
  const FollowerInfo info{log.accepted_epoch()};
  host.send(connection_, config_.votes(config_.self) ? sim::Payload(info) : ObserverInfo{info});
}

void Learner::on_message(Host& host, Log& log, sim::View message) {
  timeout_.heard(host);
  if (message.is<Ping>()) {
    if (serving()) host.send(connection_, host.answer_ping());
  } else if (const auto* commit = message.get_if<Commit>()) {
    on_commit(host, log, commit->zxid);
  } else if (phase_ == Phase::receiving_history) {
    on_history(host, log, message);
  } else if (const auto* proposal = message.get_if<Proposal>()) {
    log.append(host, *proposal);
  } else if (const auto* inform = message.get_if<Inform>()) {
    log.append(host, *inform);
    on_commit(host, log, inform->zxid);
  } else if (const auto* info = message.get_if<LeaderInfo>()) {
    on_leader_info(host, log, info->epoch);
  } else if (message.is<UpToDate>()) {
    on_up_to_date(host, log);
  } else {
    host.from_leader(message);
  }
}

void Learner::on_closed(Host& host) {
  connection_ = ConnectionId::none;
  if (phase_ != Phase::connecting) {
    failure_ = "the connection to its leader closed";
  } else if (++tries_ == leader_connect_tries) {
    failure_ = "the elected leader refuses connections";
  } else {
    retry_timer_ = host.set_timer(leader_connect_delay_during_retry, ConnectAgain{});
  }
}

void Learner::on_timer(Host& host, sim::View tag) {
  if (tag.is<ConnectAgain>()) {
    connection_ = host.connect(leader_, quorum_port);
  } else if (const auto* due = tag.get_if<ReadTimeout::Due>();
             due != nullptr && timeout_.expired(host, *due)) {
    failure_ =
        serving() ? "its leader was silent for syncLimit" : "the elected leader was silent for initLimit";
  }
}

void Learner::on_synced(Host& host, Log& log) {
  if (!log.durable(awaited_)) return;
  if (phase_ == Phase::storing_promise) {
    host.send(connection_, promise_);
    phase_ = Phase::receiving_history;
  } else if (phase_ == Phase::storing_history) {
    // The current epoch wins elections, so it may reach the disk only after the history that it vouches for.
    log.set_current_epoch(host, epoch_);
    awaited_ = log.written();
    phase_ = Phase::storing_epoch;
  } else if (phase_ == Phase::storing_epoch) {
    host.send(connection_, Ack{{make_zxid(epoch_, 0)}});
    phase_ = Phase::synced;
  }
  acknowledge(host, log);
}

void Learner::describe(Fields& out) const {
  const char* const joining = phase_ < Phase::receiving_history ? "discovery" : "synchronisation";
  out.add("phase", serving() ? "broadcast" : joining).add("leader", leader_);
}

void Learner::on_leader_info(Host& host, Log& log, Epoch epoch) {
  if (epoch < log.accepted_epoch()) {
    failure_ = "the leader's epoch is below one that it has accepted";
    return;
  }
  epoch_ = epoch;
  promise_ = {AckEpoch::no_promise, log.last().zxid};
  if (epoch > log.accepted_epoch()) {
    promise_.current_epoch = log.current_epoch();
    log.set_accepted_epoch(host, epoch);
  }
  await_disk(host, log, Phase::storing_promise);
}

void Learner::on_history(Host& host, Log& log, sim::View message) {
  if (const auto* proposal = message.get_if<Proposal>()) {
    missing_.push_back(*proposal);
  } else if (const auto* diff = message.get_if<Diff>()) {
    commit_point_ = diff->zxid;
  } else if (const auto* trunc = message.get_if<Trunc>()) {
    commit_point_ = trunc->zxid;
    if (!log.truncate(host, trunc->zxid)) failure_ = "it had to drop its snapshot";
  } else if (const auto* snap = message.get_if<Snap>()) {
    commit_point_ = snap->snapshot.at.zxid;
    snapshot_ = snap->snapshot;
  } else if (message.is<NewLeader>()) {
    store_history(host, log);
    await_disk(host, log, Phase::storing_history);
  }
}

void Learner::store_history(Host& host, Log& log) {
  if (snapshot_) {
    log.install(host, *snapshot_, missing_);
  } else {
    for (const Entry& entry : missing_) log.append(host, entry);
  }
  snapshot_.reset();
  missing_ = {};
  acked_ = log.floor(commit_point_).value_or(log.committed().index);
}

void Learner::on_commit(Host& host, Log& log, Zxid zxid) {
  if (!serving()) {
    commit_point_ = std::max(commit_point_, zxid);
    return;
  }
  const std::int64_t next = log.committed().index + 1;
  if (next > log.last().index || log.entry(next).zxid != zxid) {
    host.emit(facts::InvariantBroken{next > log.last().index ? "commit_beyond_log" : "commit_out_of_order"});
    host.exit();
    return;
  }
  log.commit_next(host);
}

void Learner::on_up_to_date(Host& host, Log& log) {
  log.commit_through(host, commit_point_);
  phase_ = Phase::broadcast;
  timeout_.start(host, leader_, config_.sync_timeout);
  host.start_serving(false);
  host.emit(facts::Serving{});
}

void Learner::await_disk(Host& host, Log& log, Phase phase) {
  phase_ = phase;
  awaited_ = log.written();
  on_synced(host, log);
}

void Learner::acknowledge(Host& host, const Log& log) {
  if (phase_ < Phase::synced || !config_.votes(config_.self)) return;
  while (acked_ < log.last().index && log.entry_durable(acked_ + 1)) {
    host.send(connection_, Ack{{log.entry(++acked_).zxid}});
  }
}

}  // namespace locksim::zab
