// The part of Sentinel that agrees on a failure, elects one Sentinel and promotes a replica.

#include <algorithm>
#include <map>

#include "protocols/redis/constants.hpp"
#include "protocols/redis/sentinel.hpp"

namespace locksim::redis {
namespace {

struct ObjectivelyDown {
  static constexpr std::string_view kind = "+odown";
  static constexpr std::string_view text = "finds that {agreeing} Sentinels take {primary} to be down";
  NodeId primary = NodeId::none;
  std::size_t agreeing = 0;
  void describe(Fields& out) const { out.add("primary", primary).add("agreeing", agreeing); }
};

struct Promoting {
  static constexpr std::string_view kind = "+selected-slave";
  static constexpr std::string_view text = "wins the Sentinels' vote, and promotes {replica}";
  static constexpr bool notable = true;
  NodeId replica = NodeId::none;
  void describe(Fields& out) const { out.add("replica", replica); }
};

struct ForcedPromotion {
  static constexpr std::string_view kind = "+selected-slave";
  static constexpr std::string_view text =
      "promotes {replica} without a vote, while the primary still takes writes";
  static constexpr bool notable = true;
  NodeId replica = NodeId::none;
  void describe(Fields& out) const { out.add("replica", replica); }
};

struct FailoverAborted {
  static constexpr std::string_view kind = "-failover-abort";
  static constexpr std::string_view text = "gives up the failover: {why}";
  static constexpr bool notable = true;
  const char* why = "";
  void describe(Fields& out) const { out.add("why", why); }
};

}  // namespace

void Sentinel::check_objectively_down(sim::Context& context) {
  std::size_t agreeing = 1;
  for (Instance& other : sentinels_) {
    if (older(other.opined, context.monotonic(), 5 * sentinel_ask_period)) other.opinion = {};
    if (other.opinion.down) ++agreeing;
  }
  const bool down = primary().down_since && agreeing >= deployment_.quorum();
  if (down && !objectively_down_) context.emit(ObjectivelyDown{config_.primary, agreeing});
  objectively_down_ = down;
}

void Sentinel::ask_others(sim::Context& context, bool forced) {
  if (!primary().down_since) return;
  const MonotonicTime now = context.monotonic();
  for (Instance& other : sentinels_) {
    if (!other.connected || !(forced || older(other.asked, now, sentinel_ask_period))) continue;
    context.send(other.connection,
                 IsPrimaryDown{config_.primary, config_.current_epoch, failover_.has_value()});
    other.asked = now;
  }
}

IsPrimaryDownReply Sentinel::answer(sim::Context& context, NodeId from, const IsPrimaryDown& question) {
  if (question.primary != config_.primary) return {};
  const bool down = primary().down_since && !tilt_since_;
  if (!question.wants_vote) return {down};
  vote(context, from, question.epoch);
  return {down, vote_, config_.vote_epoch};
}

void Sentinel::vote(sim::Context& context, NodeId candidate, std::int64_t epoch) {
  if (epoch < config_.current_epoch || epoch <= config_.vote_epoch) return;
  config_.current_epoch = config_.vote_epoch = epoch;
  vote_ = candidate;
  save(context);
  if (candidate != context.self()) {
    failover_started_ = context.monotonic() + context.random().between(0s, sentinel_max_desync);
  }
}

void Sentinel::start_failover_if_needed(sim::Context& context) {
  const MonotonicTime now = context.monotonic();
  if (!objectively_down_ || failover_ || !older(failover_started_, now, 2 * deployment_.failover_timeout)) {
    return;
  }
  failover_ = Failover{.epoch = ++config_.current_epoch, .step_began = now};
  failover_started_ = now + context.random().between(0s, sentinel_max_desync);
  context.emit(facts::ElectionStarted{"enough Sentinels take the primary to be down"});
  ask_others(context, true);
}

// SENTINEL FAILOVER asks no other Sentinel, and does not pause the primary.
void Sentinel::force_failover(sim::Context& context, NodeId of) {
  using protocols::OrderRefused;
  const MonotonicTime now = context.monotonic();
  if (of != config_.primary) return context.emit(OrderRefused{"that server is not the primary"});
  if (failover_) return context.emit(OrderRefused{"a failover is under way"});
  if (tilt_since_) return context.emit(OrderRefused{"it is in TILT"});
  const Instance* replica = config_.discovered ? select_replica(now) : nullptr;
  if (replica == nullptr) return context.emit(OrderRefused{"no replica is fit"});
  config_.vote_epoch = ++config_.current_epoch;
  vote_ = context.self();
  save(context);
  failover_ = Failover{Failover::Step::wait_promotion, config_.current_epoch, now, replica->node};
  failover_started_ = now + context.random().between(0s, sentinel_max_desync);
  context.emit(ForcedPromotion{replica->node});
  context.send(replica->connection, ReplicaOf{std::nullopt, config_.current_epoch});
}

void Sentinel::advance_failover(sim::Context& context) {
  if (!failover_) return;
  const MonotonicTime now = context.monotonic();
  switch (failover_->step) {
    case Failover::Step::wait_start:
      if (is_elected(context)) {
        failover_->step = Failover::Step::select_replica;
      } else if (older(failover_started_, now,
                       std::min(sentinel_election_timeout, deployment_.failover_timeout))) {
        abort_failover(context, "it was not elected");
      }
      break;
    case Failover::Step::select_replica:
      if (const Instance* replica = select_replica(now)) {
        context.emit(Promoting{replica->node});
        context.send(replica->connection, ReplicaOf{std::nullopt, failover_->epoch});
        failover_ = Failover{Failover::Step::wait_promotion, failover_->epoch, now, replica->node};
      } else {
        abort_failover(context, "no replica is fit");
      }
      break;
    case Failover::Step::wait_promotion:
      if (now - failover_->step_began > deployment_.failover_timeout) {
        abort_failover(context, "the replica never reported its promotion");
      }
      break;
  }
}

// sentinelGetLeader: it votes for whoever is ahead, or else for itself.
bool Sentinel::is_elected(sim::Context& context) {
  std::map<NodeId, std::size_t> votes;
  for (const Instance& other : sentinels_) {
    if (other.opinion.vote && other.opinion.vote_epoch == config_.current_epoch) ++votes[*other.opinion.vote];
  }
  const auto ahead = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
  vote(context, ahead == votes.end() ? context.self() : ahead->first, failover_->epoch);
  if (vote_ && config_.vote_epoch == failover_->epoch) ++votes[*vote_];
  return votes[context.self()] >= deployment_.quorum();
}

const Sentinel::Instance* Sentinel::select_replica(MonotonicTime now) const {
  const Duration down_for = primary().down_since ? now - *primary().down_since : 0s;
  const Duration info_validity = primary().down_since ? 5 * sentinel_ping_period : 3 * sentinel_info_period;
  const Instance* best = nullptr;
  for (const Instance& server : servers_) {
    const bool fit = server.node != config_.primary && server.connected && !server.down_since &&
                     !older(server.ponged, now, 5 * sentinel_ping_period) &&
                     !older(server.informed, now, info_validity) &&
                     server.info.link_down_for <= down_for + 10 * deployment_.down_after;
    if (fit && (best == nullptr || server.info.offset > best->info.offset)) best = &server;
  }
  return best;
}

void Sentinel::finish_failover(sim::Context& context) {
  const Failover done = *failover_;
  for (const Instance& server : servers_) {
    if (server.node != done.promoted && server.node != config_.primary && server.connected) {
      context.send(server.connection, ReplicaOf{done.promoted, done.epoch});
    }
  }
  switch_primary(context, done.promoted, done.epoch);
  for (Instance& other : sentinels_) other.hello_sent.reset();
  for (Instance& server : servers_) server.hello_sent.reset();
}

void Sentinel::abort_failover(sim::Context& context, const char* why) {
  context.emit(FailoverAborted{why});
  failover_.reset();
}

}  // namespace locksim::redis
