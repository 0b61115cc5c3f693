#include "protocols/zab/election.hpp"

#include <algorithm>

namespace locksim::zab {
namespace {

struct NotificationTimeout {
  static constexpr std::string_view kind = "notificationTimeout";
};

struct FinalizeWait {
  static constexpr std::string_view kind = "finalizeWait";
};

// Settled peers may have joined one leader in different rounds.
bool agree(const Notification& a, const Notification& b) {
  if (a.state == PeerState::looking || b.state == PeerState::looking) {
    return a.vote == b.vote && a.round == b.round;
  }
  return a.vote.leader == b.vote.leader && a.vote.epoch == b.vote.epoch;
}

}  // namespace

void Election::look(Host& host, const Vote& own) {
  own_ = own;
  mine_.state = PeerState::looking;
  ++mine_.round;
  this_round_.assign(static_cast<std::size_t>(config_.voters), std::nullopt);
  settled_ = this_round_;
  resend_interval_ = min_notification_interval;
  propose(host, own);
  finalizing_ = has_quorum(this_round_, mine_);
  wait(host);
}

void Election::on_notification(Host& host, NodeId from, const Notification& notification) {
  const bool asks = notification.state == PeerState::looking;
  if (mine_.state != PeerState::looking) {
    if (asks && config_.votes(config_.self)) links_.send(host, from, mine_);
    return;
  }
  // An observer has no say, and waits for the voters to settle.
  if (!config_.votes(from) || (asks && !config_.votes(config_.self))) return;
  if (asks && notification.round < mine_.round) links_.send(host, from, mine_);

  // The last wait discards all but a better vote. A peer that is a quorum by itself is in that wait from
  // the start, and would never hear of a working leader.
  if (finalizing_ && notification.vote <= mine_.vote && config_.quorum > 1) {
    wait(host);
    return;
  }
  finalizing_ = config_.quorum == 1 && config_.votes(config_.self);
  if (asks) {
    on_looking(host, from, notification);
  } else {
    on_settled(host, from, notification);
  }
  if (mine_.state == PeerState::looking) wait(host);
}

bool Election::on_timer(Host& host, sim::View tag) {
  if (tag.is<FinalizeWait>()) {
    settle(host, mine_.vote, mine_.round);
  } else if (tag.is<NotificationTimeout>()) {
    broadcast(host);
    resend_interval_ = std::min(2 * resend_interval_, max_notification_interval);
    wait(host);
  } else {
    return links_.on_timer(host, tag);
  }
  return true;
}

void Election::on_looking(Host& host, NodeId from, const Notification& notification) {
  if (notification.round < mine_.round) return;
  if (notification.round > mine_.round) {
    mine_.round = notification.round;
    std::fill(this_round_.begin(), this_round_.end(), std::nullopt);
    propose(host, std::max(notification.vote, own_));
  } else if (notification.vote > mine_.vote) {
    propose(host, notification.vote);
  }
  this_round_[sim::index(from)] = notification;
  finalizing_ = has_quorum(this_round_, mine_);
}

void Election::on_settled(Host& host, NodeId from, const Notification& notification) {
  if (notification.round == mine_.round) this_round_[sim::index(from)] = notification;
  settled_[sim::index(from)] = notification;
  if (confirms_leader(this_round_, notification) || confirms_leader(settled_, notification)) {
    settle(host, notification.vote, notification.round);
  }
}

void Election::propose(Host& host, const Vote& vote) {
  mine_.vote = vote;
  if (config_.votes(config_.self)) this_round_[sim::index(config_.self)] = mine_;
  broadcast(host);
}

void Election::broadcast(Host& host) {
  for (std::size_t voter = 0; voter < this_round_.size(); ++voter) {
    if (sim::node_id(voter) != config_.self) links_.send(host, sim::node_id(voter), mine_);
  }
}

bool Election::has_quorum(const Tally& tally, const Notification& candidate) const {
  const auto agrees = [&candidate](const auto& each) { return each && agree(*each, candidate); };
  return std::count_if(tally.begin(), tally.end(), agrees) >= config_.quorum;
}

// checkLeader: followers go on naming a dead leader, so it must speak for itself.
bool Election::confirms_leader(const Tally& tally, const Notification& candidate) const {
  if (!has_quorum(tally, candidate)) return false;
  if (candidate.vote.leader == config_.self) return candidate.round == mine_.round;
  const auto& own_word = tally[sim::index(candidate.vote.leader)];
  return own_word && own_word->state == PeerState::leading;
}

void Election::wait(Host& host) {
  host.cancel(timer_);
  timer_ = finalizing_ ? host.set_timer(finalize_wait, FinalizeWait{})
                       : host.set_timer(resend_interval_, NotificationTimeout{});
}

void Election::settle(Host& host, Vote vote, std::int64_t round) {
  host.cancel(timer_);
  const PeerState learning = config_.votes(config_.self) ? PeerState::following : PeerState::observing;
  mine_ = {vote, round, vote.leader == config_.self ? PeerState::leading : learning};
  host.emit(VoteSettled{vote.leader, round});
}

}  // namespace locksim::zab
