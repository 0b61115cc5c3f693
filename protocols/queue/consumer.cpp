#include "protocols/queue/consumer.hpp"

#include <algorithm>
#include <utility>

#include "protocols/facts.hpp"

namespace locksim::queue {
namespace {

using Kind = protocols::Outcome::Kind;

constexpr Duration reconnect_backoff = 100ms;
// A broker that leaves a heartbeat unanswered for a whole period, and at least this long, is given up.
constexpr Duration least_patience = 1s;

struct HeartbeatDue {
  static constexpr std::string_view kind = "HeartbeatDue";
};
struct FindCoordinator {
  static constexpr std::string_view kind = "FindCoordinator";
};
struct SessionDeadline {
  static constexpr std::string_view kind = "SessionDeadline";
};

}  // namespace

void Consumer::on_start(sim::Context& context) {
  const NodeId any = sim::node_id(context.random().below(static_cast<std::uint64_t>(config_.brokers)));
  broker_ = config_.via.value_or(any);
  last_poll_ = context.monotonic();
  context.set_ticker(config_.heartbeat_period, config_.heartbeat_period, HeartbeatDue{});
  begin_session(context);
  connect(context);
}

void Consumer::on_message(sim::Context& context, sim::ConnectionId /*connection*/, NodeId /*from*/,
                          sim::View message) {
  LOCKSIM_ASSERT(message.visit<HeartbeatReply, NotCoordinator, PollReply, CommitReply, Revoke>(
      [&](const auto& reply) { handle(context, reply); }));
}

void Consumer::on_timer(sim::Context& context, sim::View tag) {
  if (tag.is<HeartbeatDue>()) return on_beat(context);
  if (tag.is<FindCoordinator>()) return connect(context);
  lose_work();
}

void Consumer::on_closed(sim::Context& context, sim::ConnectionId /*connection*/,
                         sim::CloseReason /*reason*/) {
  move_on(context, NodeId::none);
}

// ---- The coordinator ----

void Consumer::connect(sim::Context& context) {
  connection_ = context.connect(broker_, consumer_port);
  send_heartbeat(context);
}

void Consumer::move_on(sim::Context& context, NodeId next) {
  context.close(connection_);
  attached_ = false;
  unanswered_.reset();
  if (next == NodeId::none && poll_) report(Kind::unavailable, poll_->partition);
  const auto brokers = static_cast<std::size_t>(config_.brokers);
  broker_ = next != NodeId::none ? next : sim::node_id((sim::index(broker_) + 1) % brokers);
  context.set_timer(reconnect_backoff, FindCoordinator{});
}

void Consumer::handle(sim::Context& context, const NotCoordinator& redirect) {
  move_on(context, redirect.leader);
}

void Consumer::tell(sim::Context& context, sim::Payload message) const {
  if (attached_) context.send(connection_, std::move(message));
}

// ---- The session ----

void Consumer::begin_session(sim::Context& context) {
  // Wide enough never to repeat in a run, and narrow enough for JSON's numbers.
  member_ = (context.random()() >> 12U) + 1;
  send_heartbeat(context);
}

void Consumer::end_session(sim::Context& context, const char* why) {
  context.emit(facts::SessionChanged{why});
  context.cancel(deadline_timer_);
  member_ = 0;
  joined_ = attached_ = false;
  unanswered_.reset();
  lose_work();
}

void Consumer::lose_work() {
  for (auto& [partition, work] : work_) {
    if (!std::exchange(work.lost, true)) report(Kind::lost, partition);
  }
}

void Consumer::on_beat(sim::Context& context) {
  const MonotonicTime now = context.monotonic();
  // Heartbeats show only that the library runs. So it ends the session of a program that no longer polls.
  if (member_ != 0 && !poll_ && !commit_ && now - last_poll_ > config_.max_poll_interval) {
    if (work_.empty()) tell(context, LeaveGroup{member_});
    return end_session(context, "that max_poll_interval has passed");
  }
  if (!unanswered_) return send_heartbeat(context);
  if (now - *unanswered_ >= std::max(config_.heartbeat_period, least_patience))
    move_on(context, NodeId::none);
}

void Consumer::send_heartbeat(sim::Context& context) {
  if (member_ == 0 || connection_ == sim::ConnectionId::none) return;
  unanswered_ = context.monotonic();
  context.send(connection_, Heartbeat{member_, !joined_, config_.session_timeout});
}

void Consumer::handle(sim::Context& context, const HeartbeatReply& reply) {
  if (reply.member != member_) return;
  if (!reply.known) {
    end_session(context, "that it is no longer a member");
    return begin_session(context);
  }
  if (!unanswered_) return;
  joined_ = true;
  deadline_ = *std::exchange(unanswered_, std::nullopt) + config_.session_timeout;
  context.cancel(deadline_timer_);
  deadline_timer_ =
      context.set_timer(std::max<Duration>(deadline_ - context.monotonic(), 0s), SessionDeadline{});
  context.emit(facts::DeadlineMoved{member_, deadline_});
  if (!std::exchange(ready_, true)) report(Kind::ready);
  if (std::exchange(attached_, true)) return;
  context.emit(facts::Attached{broker_});
  if (commit_) tell(context, *commit_);
  if (poll_) send_poll(context);
}

// ---- Messages ----

void Consumer::acquire(sim::Context& context, const protocols::Request& request) {
  poll_ = {
      .call = ++calls_, .partition = request.lock, .last_offset = request.job, .waits = !request.try_only};
  if (member_ == 0) begin_session(context);
  if (attached_) send_poll(context);
}

void Consumer::send_poll(sim::Context& context) {
  poll_->member = member_;
  context.emit(facts::Asked{poll_->partition, facts::Asked::Operation::read});
  tell(context, *poll_);
}

void Consumer::handle(sim::Context& context, const PollReply& reply) {
  if (!poll_ || poll_->call != reply.call || poll_->member != member_) return;
  const LockId partition = poll_->partition;
  const bool delivered = reply.answer == PollReply::Answer::delivered;
  // A yield may still be on its way, and would take the partition from under the work.
  if (const auto given = yielded_.find(partition);
      delivered && given != yielded_.end() && given->second == reply.epoch) {
    yield(context, partition, reply.epoch);
    return send_poll(context);
  }
  poll_.reset();
  last_poll_ = context.monotonic();
  if (!delivered)
    return report(reply.answer == PollReply::Answer::busy ? Kind::busy : Kind::needless, partition);
  work_[partition] = {member_, reply.epoch, reply.committed};
  report(Kind::acquired, partition, Mode::write, {reply.epoch, member_, deadline_});
  if (context.monotonic() >= deadline_) lose_work();
}

void Consumer::abandon(sim::Context& context, LockId lock, bool /*clean_up*/) {
  poll_.reset();
  last_poll_ = context.monotonic();
  tell(context, Idle{member_, lock});
}

// The commit goes out under the epoch of the work, whatever has become of that. The coordinator decides.
void Consumer::mark_job(sim::Context& context, LockId lock, std::int64_t job) {
  const Work& work = work_.at(lock);
  commit_ = {work.member, lock, work.epoch, job};
  last_poll_ = context.monotonic();
  if (member_ == 0) begin_session(context);
  tell(context, *commit_);
}

void Consumer::handle(sim::Context& /*context*/, const CommitReply& reply) {
  if (commit_ != reply.commit) return;
  commit_.reset();
  report(reply.accepted ? Kind::marked : Kind::not_marked, reply.commit.partition);
}

void Consumer::release(sim::Context& context, LockId lock, Mode mode) {
  commit_.reset();
  if (const auto work = work_.extract(lock); work && work.mapped().revoked) {
    yield(context, lock, work.mapped().epoch);
  } else if (work) {
    tell(context, Idle{work.mapped().member, lock});
  }
  report(Kind::released, lock, mode);
}

void Consumer::handle(sim::Context& context, const Revoke& revoke) {
  const auto work = work_.find(revoke.partition);
  if (work == work_.end() || work->second.epoch != revoke.epoch)
    return yield(context, revoke.partition, revoke.epoch);
  work->second.revoked = true;
}

void Consumer::yield(sim::Context& context, LockId partition, Epoch epoch) {
  Epoch& latest = yielded_[partition];
  latest = std::max(latest, epoch);
  context.send(connection_, Yield{partition, epoch});
}

bool Consumer::holds(const sim::Context& context, LockId lock, Mode /*mode*/) const {
  const auto work = work_.find(lock);
  return work != work_.end() && !work->second.lost && context.monotonic() < deadline_;
}

void Consumer::background_write(sim::Context& context) { tell(context, Produce{}); }

void Consumer::describe(Fields& out) const {
  out.add("coordinator", attached_ ? broker_ : NodeId::none);
  out.add("session ends", joined_ ? std::optional(deadline_) : std::nullopt);
  for (const auto& [partition, work] : work_)
    out.row("at work")
        .add("partition", partition)
        .add("epoch", work.epoch)
        .add("committed offset", work.committed);
}

}  // namespace locksim::queue
