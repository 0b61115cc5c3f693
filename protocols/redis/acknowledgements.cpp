// What a primary makes of its replicas' acknowledgements: WAIT, and min-replicas-to-write.

#include <algorithm>
#include <set>
#include <utility>

#include "protocols/redis/constants.hpp"
#include "protocols/redis/server.hpp"

namespace locksim::redis {
namespace {

struct WaitTimeout {
  static constexpr std::string_view kind = "WaitTimeout";
  MonotonicTime due;
};

struct WritesRefused {
  static constexpr std::string_view kind = "WritesRefused";
  static constexpr std::string_view text =
      "refuses writes: min-replicas-to-write is {wanted}, and it counts {good} in touch";
  static constexpr bool notable = true;
  int good = 0, wanted = 0;
  void describe(Fields& out) const { out.add("good", good).add("wanted", wanted); }
};

struct WritesResumed {
  static constexpr std::string_view kind = "WritesResumed";
  static constexpr std::string_view text = "has enough replicas in touch, and takes writes";
  static constexpr bool notable = true;
};

}  // namespace

void Server::handle(sim::Context& context, sim::ConnectionId connection, const ReplicaAck& message) {
  const auto replica = std::ranges::find(replicas_, connection, &Replica::connection);
  if (replica == replicas_.end()) return;
  replica->ack_offset = std::max(replica->ack_offset, message.offset);
  replica->ack_time = context.wall();
  replica->behind = message.asked_for;
  unblock(context, context.monotonic());
}

// Like any reply, the acknowledgement follows the write to the AOF.
void Server::handle(sim::Context& context, sim::ConnectionId /*connection*/, const GetAck& /*message*/) {
  owes_ack_ = true;
  before_sleep(context);
}

// The connection's later commands run at once, as they would on another connection of a pool. Only their
// replies keep the order.
void Server::send(sim::Context& context, const Answer& answer) {
  const auto ahead = [&answer](const Blocked& other) { return other.answer.connection == answer.connection; };
  if (answer.wait.replicas == 0 && std::ranges::none_of(blocked_, ahead))
    return redlock::Server::send(context, answer);
  blocked_.push_back({.answer = answer, .until = context.monotonic() + answer.wait.timeout});
}

void Server::after_output(sim::Context& context) {
  if (owes_ack_) {
    context.send(link_, ReplicaAck{offset_, true});
    owes_ack_ = !keyspace().changes().empty();
  }
  if (blocked_.empty() || blocked_.back().offset) return;
  for (Blocked& blocked : blocked_) blocked.offset = blocked.offset.value_or(offset_);
  unblock(context, context.monotonic());
  bool asks = false;
  for (Blocked& blocked : blocked_) {
    if (blocked.timer != sim::TimerId::none || blocked.answer.wait.replicas == 0) continue;
    blocked.timer = context.set_timer(blocked.answer.wait.timeout, WaitTimeout{blocked.until});
    asks = true;
  }
  if (!asks) return;
  for (const Replica& replica : replicas_) context.send(replica.connection, GetAck{});
}

bool Server::unblock_on(sim::Context& context, sim::View timer) {
  return timer.visit<WaitTimeout>(
      [&](const WaitTimeout& timeout) { unblock(context, std::max(context.monotonic(), timeout.due)); });
}

void Server::unblock(sim::Context& context, MonotonicTime now) {
  std::set<sim::ConnectionId> held_up;
  for (Blocked& blocked : std::exchange(blocked_, {})) {
    Answer& answer = blocked.answer;
    if (answer.wait.replicas > 0)
      answer.reply.replicas = replicas_heard_within(context, repl_timeout, *blocked.offset);
    const bool over = now >= blocked.until || answer.reply.replicas.value_or(0) >= answer.wait.replicas;
    if (over && !held_up.contains(answer.connection)) {
      context.cancel(blocked.timer);
      redlock::Server::send(context, answer);
    } else {
      held_up.insert(answer.connection);
      blocked_.push_back(blocked);
    }
  }
}

// disconnectAllBlockedClients, on a change of role.
void Server::disconnect_blocked(sim::Context& context) {
  for (Blocked& blocked : std::exchange(blocked_, {})) {
    context.cancel(blocked.timer);
    context.close(blocked.answer.connection);
  }
}

// refreshGoodSlavesCount runs once a second, and when a replica comes or goes.
void Server::refresh_good_replicas(sim::Context& context) {
  if (min_replicas_.to_write == 0 || min_replicas_.max_lag == 0s) return;
  const int good = replicas_heard_within(context, std::min(min_replicas_.max_lag, repl_timeout));
  const bool enough = is_replica() || good >= min_replicas_.to_write;
  if (enough == keyspace().writable()) return;
  keyspace().allow_writes(enough);
  if (!enough) {
    context.emit(WritesRefused{good, min_replicas_.to_write});
  } else if (!is_replica()) {
    context.emit(WritesResumed{});
  }
}

// Redis takes the lag from whole seconds of its wall clock. It drops a replica after repl-timeout, and here
// such a one is only left uncounted, until it hangs up by its own timeout.
int Server::replicas_heard_within(const sim::Context& context, Duration lag, std::int64_t offset) const {
  using std::chrono::floor, std::chrono::seconds;
  return static_cast<int>(std::ranges::count_if(replicas_, [&](const Replica& replica) {
    return floor<seconds>(context.wall()) - floor<seconds>(replica.ack_time) <= lag &&
           replica.ack_offset >= offset;
  }));
}

}  // namespace locksim::redis
