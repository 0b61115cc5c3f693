#include "protocols/queue/broker.hpp"

#include <algorithm>

namespace locksim::queue {
namespace {

using Answer = PollReply::Answer;
using Renewal = facts::LeaseRenewed::Why;

struct SessionTimeout {
  static constexpr std::string_view kind = "SessionTimeout";
  MemberId member = 0;
};

struct PartitionAssigned {
  static constexpr std::string_view kind = "PartitionAssigned";
  static constexpr std::string_view text =
      "rebalances: {client} is the partition's consumer in epoch {epoch}";
  static constexpr bool notable = true;
  LockId partition{};
  NodeId client = NodeId::none;
  Epoch epoch = 0;
  void describe(Fields& out) const {
    out.add("partition", partition).add("client", client).add("epoch", epoch);
  }
};

struct CommitRefused {
  static constexpr std::string_view kind = "CommitRefused";
  static constexpr std::string_view text =
      "refuses {client}'s commit of offset {offset}: epoch {epoch} is over";
  static constexpr bool notable = true;
  NodeId client = NodeId::none;
  std::int64_t offset = 0;
  Epoch epoch = 0;
  void describe(Fields& out) const { out.add("client", client).add("offset", offset).add("epoch", epoch); }
};

std::uint32_t subject_of(LockId partition) { return static_cast<std::uint32_t>(partition); }

}  // namespace

void Broker::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::View message) {
  if (sim::index(from) < static_cast<std::size_t>(brokers_)) {
    replica_.on_message(context, from, message);
  } else if (!coordinates_) {
    context.send(connection, NotCoordinator{replica_.leader()});
  } else {
    LOCKSIM_ASSERT(message.visit<Heartbeat, Poll, Commit, Idle, Yield, LeaveGroup, Produce>(
        [&](const auto& request) { handle(context, Caller{connection, from}, request); }));
  }
  advance(context);
}

void Broker::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* timeout = tag.get_if<SessionTimeout>()) {
    context.emit(
        facts::LeaseExpired{"session", group().members().at(timeout->member).client, timeout->member});
    remove(context, timeout->member);
  } else {
    replica_.on_tick();
  }
  advance(context);
}

void Broker::on_synced(sim::Context& context, sim::View /*tag*/) {
  replica_.on_synced(context);
  advance(context);
}

// A member outlives its connection: only silence or its own word removes it.
void Broker::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  replica_.on_closed(connection);
  for (auto& [partition, demand] : demands_) {
    std::erase_if(demand.polls,
                  [&](const Poll& poll) { return sessions_.at(poll.member).connection == connection; });
  }
  serve_all(context);
  advance(context);
}

void Broker::advance(sim::Context& context) {
  do {
    const std::vector<Replica::Applied> all = replica_.advance(context);
    follow_role(context);
    if (!coordinates_) return;
    for (const Replica::Applied& applied : all) on_applied(context, applied);
  } while (replica_.can_advance());
}

void Broker::follow_role(sim::Context& context) {
  if (coordinates_ == replica_.coordinates()) return;
  coordinates_ = !coordinates_;
  if (coordinates_) {
    for (const auto& [id, member] : group().members()) renew(context, id, Renewal::new_leader);
    return;
  }
  for (auto& [id, session] : sessions_) {
    context.cancel(session.timer);
    context.close(session.connection);
  }
  for (Caller& caller : committers_) context.close(caller.connection);
  sessions_.clear();
  demands_.clear();
  committers_.clear();
}

void Broker::on_applied(sim::Context& context, const Replica::Applied& applied) {
  const auto& [change, accepted] = applied;
  const LockId partition = change.partition();
  if (change.kind == Change::Kind::join && group().members().contains(change.member)) {
    if (!accepted || sessions_[change.member].ending) return;
    renew(context, change.member, Renewal::granted);
    context.send(sessions_.at(change.member).connection, HeartbeatReply{change.member, true});
  } else if (change.kind == Change::Kind::remove) {
    context.send(sessions_[change.member].connection, HeartbeatReply{change.member, false});
    sessions_.erase(change.member);
    serve_all(context);
  } else if (change.kind == Change::Kind::assign || change.kind == Change::Kind::yield) {
    Demand& demand = demands_[partition];
    demand = {.polls = std::move(demand.polls)};
    if (const Group::Partition now = group().partition(partition);
        now.owner == change.member && now.owner != 0)
      context.emit(PartitionAssigned{partition, group().members().at(now.owner).client, now.epoch});
    serve(context, partition);
  } else if (change.kind == Change::Kind::commit) {
    const Caller caller = committers_.at(0);
    committers_.erase(committers_.begin());
    if (!accepted) context.emit(CommitRefused{caller.client, change.amount, change.epoch});
    context.send(caller.connection,
                 CommitReply{{change.member, partition, change.epoch, change.amount}, accepted});
    serve(context, partition);
  }
}

void Broker::renew(sim::Context& context, MemberId member, Renewal why) {
  const auto [client, timeout] = group().members().at(member);
  Session& session = sessions_[member];
  context.cancel(session.timer);
  session.timer = context.set_timer(timeout, SessionTimeout{member});
  context.emit(facts::LeaseRenewed{"session", client, why, member, timeout});
}

void Broker::remove(sim::Context& context, MemberId member) {
  Session& session = sessions_.at(member);
  session.ending = true;
  context.cancel(session.timer);
  for (auto& [partition, demand] : demands_)
    std::erase_if(demand.polls, [member](const Poll& poll) { return poll.member == member; });
  replica_.propose({.kind = Change::Kind::remove, .member = member});
}

void Broker::serve_all(sim::Context& context) {
  for (const auto& [partition, demand] : demands_) serve(context, partition);
}

void Broker::serve(sim::Context& context, LockId partition) {
  Demand& demand = demands_[partition];
  std::vector<Poll>& polls = demand.polls;
  const Group::Partition state = group().partition(partition);
  const auto answer_if = [&](Answer how, const auto& test) {
    for (const Poll& poll : polls) {
      if (test(poll)) answer(context, poll, how);
    }
    std::erase_if(polls, test);
  };
  answer_if(Answer::consumed,
            [&](const Poll& poll) { return poll.last_offset > 0 && poll.last_offset <= state.committed; });
  if (polls.empty() || demand.changing) return;
  if (state.owner == 0) {
    demand.changing = true;
    return replica_.propose(
        {.kind = Change::Kind::assign, .subject = subject_of(partition), .member = polls.front().member});
  }

  // The owner's turn comes after that of any member that it would have to yield to.
  const auto next = std::ranges::find_if(
      polls, [&](const Poll& poll) { return poll.member == state.owner || poll.last_offset == 0; });
  if (next != polls.end() && next->member == state.owner) {
    demand.in_work = true;
    answer(context, *next, Answer::delivered);
    polls.erase(next);
  }
  answer_if(Answer::busy, [&](const Poll& poll) { return !poll.waits && demand.in_work; });
  const auto owner = sessions_.find(state.owner);
  if (owner == sessions_.end() || owner->second.connection == demand.revoked_on ||
      std::ranges::count(polls, 0, &Poll::last_offset) == 0)
    return;
  demand.revoked_on = owner->second.connection;
  context.send(demand.revoked_on, Revoke{partition, state.epoch});
}

void Broker::answer(sim::Context& context, const Poll& poll, Answer answer) {
  const Group::Partition state = group().partition(poll.partition);
  context.send(sessions_.at(poll.member).connection,
               PollReply{poll.call, answer, state.epoch, state.committed});
}

void Broker::handle(sim::Context& context, Caller caller, const Heartbeat& heartbeat) {
  const MemberId member = heartbeat.member;
  const auto [entry, is_new] = sessions_.try_emplace(member);
  if (is_new && !heartbeat.joins) {
    sessions_.erase(entry);
    return context.send(caller.connection, HeartbeatReply{member, false});
  }
  // A connection that the consumer has left may still deliver.
  Session& session = entry->second;
  const bool moved = caller.connection > session.connection;
  if (moved) session.connection = caller.connection;
  if (is_new) {
    return replica_.propose({.kind = Change::Kind::join,
                             .subject = static_cast<std::uint32_t>(caller.client),
                             .member = member,
                             .amount = heartbeat.session_timeout.count()});
  }
  // The answer then comes when the log has decided.
  if (session.ending || !group().members().contains(member)) return;
  renew(context, member, Renewal::renewed);
  context.send(caller.connection, HeartbeatReply{member, true});
  if (moved) serve_all(context);
}

void Broker::handle(sim::Context& context, Caller caller, const Poll& poll) {
  const auto session = sessions_.find(poll.member);
  if (session == sessions_.end() || session->second.ending || session->second.connection != caller.connection)
    return;
  Demand& demand = demands_[poll.partition];
  const auto earlier = std::ranges::find(demand.polls, poll.member, &Poll::member);
  (earlier == demand.polls.end() ? demand.polls.emplace_back() : *earlier) = poll;
  if (group().partition(poll.partition).owner == poll.member) demand.in_work = false;
  serve(context, poll.partition);
}

void Broker::handle(sim::Context& /*context*/, Caller caller, const Commit& commit) {
  committers_.push_back(caller);
  replica_.propose(
      {Change::Kind::commit, subject_of(commit.partition), commit.member, commit.epoch, commit.offset});
}

void Broker::handle(sim::Context& context, Caller caller, const Idle& idle) {
  const auto session = sessions_.find(idle.member);
  if (session == sessions_.end() || session->second.connection != caller.connection) return;
  Demand& demand = demands_[idle.partition];
  std::erase_if(demand.polls, [&](const Poll& poll) { return poll.member == idle.member; });
  if (group().partition(idle.partition).owner == idle.member) demand.in_work = false;
  serve(context, idle.partition);
}

void Broker::handle(sim::Context& /*context*/, Caller /*caller*/, const Yield& yield) {
  const Group::Partition state = group().partition(yield.partition);
  Demand& demand = demands_[yield.partition];
  if (demand.changing || state.owner == 0 || state.epoch != yield.epoch) return;
  demand.changing = true;
  replica_.propose(
      {.kind = Change::Kind::yield, .subject = subject_of(yield.partition), .epoch = yield.epoch});
}

void Broker::handle(sim::Context& context, Caller /*caller*/, const LeaveGroup& leave) {
  const auto session = sessions_.find(leave.member);
  if (session != sessions_.end() && !session->second.ending) remove(context, leave.member);
}

void Broker::handle(sim::Context& /*context*/, Caller /*caller*/, const Produce& /*produce*/) {
  replica_.propose({.kind = Change::Kind::produce});
}

}  // namespace locksim::queue
