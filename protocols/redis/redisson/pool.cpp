#include "protocols/redis/redisson/pool.hpp"

#include <algorithm>
#include <utility>

#include "protocols/redis/redisson/config.hpp"
#include "protocols/redlock/constants.hpp"

namespace locksim::redis::redisson {
namespace {

struct ConnectionWatchdog {
  static constexpr std::string_view kind = "ConnectionWatchdog";
};

struct PingConnections {
  static constexpr std::string_view kind = "PingConnectionHandler";
};

}  // namespace

void Pool::use(sim::Context& context, NodeId server) {
  if (!server_) context.set_ticker(ping_connection_interval, ping_connection_interval, PingConnections{});
  server_ = server;
  context.cancel(reconnect_timer_);
  reconnections_ = 0;
  for (Member& member : members_) context.close(member.connection);
  members_.assign(1 + master_connection_minimum_idle_size, {});
  for (Member& member : members_) dial(context, member);
}

bool Pool::connected() const {
  return server_ && std::any_of(members_.begin() + 1, members_.end(), [](const Member& m) { return m.open; });
}

bool Pool::write(sim::Context& context, sim::Payload command, Ticket ticket) {
  if (!server_) return false;
  if (!connected()) {
    dial(context, members_.back());
    return false;
  }
  const auto member = std::ranges::find_if(members_.begin() + 1, members_.end(), &Member::open);
  member->unanswered.push_back(ticket);
  member->lent_for = ticket;
  context.send(member->connection, std::move(command));
  std::rotate(member, member + 1, members_.end());
  return true;
}

// ConnectionsHolder.releaseConnection
void Pool::give_back(Ticket ticket) {
  const auto member = std::ranges::find(members_, std::optional(ticket), &Member::lent_for);
  if (member == members_.end()) return;
  member->lent_for.reset();
  if (reuses_latest_) std::rotate(members_.begin() + 1, member, member + 1);
}

void Pool::subscribe(sim::Context& context, LockId lock) {
  channel_ = Subscribe{lock, ++subscriptions_};
  if (members_.front().open) {
    context.send(members_.front().connection, *channel_);
  } else {
    dial(context, members_.front());
  }
}

void Pool::unsubscribe(sim::Context& context) {
  if (channel_ && members_.front().open) context.send(members_.front().connection, Unsubscribe{});
  channel_.reset();
}

std::optional<Pool::Ticket> Pool::on_message(sim::ConnectionId connection, sim::View message) {
  Member* member = find(connection);
  if (member == nullptr) return std::nullopt;
  if (message.is<Pong>()) member->pinged = false;
  if (!message.is<redlock::Reply>() && !message.is<redlock::ExtendReply>()) return std::nullopt;
  LOCKSIM_ASSERT(!member->unanswered.empty());
  const Ticket ticket = member->unanswered.front();
  member->unanswered.erase(member->unanswered.begin());
  give_back(ticket);
  return ticket;
}

void Pool::on_timer(sim::Context& context, sim::View tag) {
  if (tag.is<ConnectionWatchdog>()) {
    reconnect_timer_ = sim::TimerId::none;
    for (Member& member : members_) dial(context, member);
  } else if (tag.is<PingConnections>()) {
    for (Member& member : members_) {
      if (!member.open) continue;
      if (std::exchange(member.pinged, true)) {
        drop(context, member);
      } else {
        context.send(member.connection, ClientPing{});
      }
    }
  }
}

void Pool::on_connected(sim::Context& context, sim::ConnectionId connection) {
  Member* member = find(connection);
  if (member == nullptr) return;
  member->open = true;
  if (member == &members_.front() && channel_) context.send(connection, *channel_);
  if (std::ranges::all_of(members_, &Member::open)) reconnections_ = 0;
}

bool Pool::on_closed(sim::Context& context, sim::ConnectionId connection) {
  Member* member = find(connection);
  if (member == nullptr) return false;
  const bool refused = !member->open && member != &members_.front();
  drop(context, *member);
  return refused;
}

Pool::Member* Pool::find(sim::ConnectionId connection) {
  const auto found = std::ranges::find(members_, connection, &Member::connection);
  return found == members_.end() ? nullptr : &*found;
}

void Pool::dial(sim::Context& context, Member& member) const {
  if (member.connection == sim::ConnectionId::none)
    member.connection = context.connect(*server_, redlock::redis_port);
}

void Pool::drop(sim::Context& context, Member& member) {
  context.close(member.connection);
  member = {};
  if (reconnect_timer_ != sim::TimerId::none) return;
  // reconnectionDelay
  const Duration delay = equal_jitter(context.random(), 100ms, 10s, reconnections_++);
  reconnect_timer_ = context.set_timer(delay, ConnectionWatchdog{});
}

}  // namespace locksim::redis::redisson
