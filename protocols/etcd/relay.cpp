// LeaseRenew on a member that is not the primary: it posts the keep-alive to its leader, and retries until
// the request timeout.

#include <algorithm>

#include "protocols/etcd/facts.hpp"
#include "protocols/etcd/renewals.hpp"

namespace locksim::etcd {
namespace {

// 3.4 does not pause at all. This stands in for its spinning, and is cut short by any change of leader.
constexpr Duration spin_pause = 10ms;

struct RelayTimer {
  static constexpr std::string_view kind = "RelayTimer";
  sim::ConnectionId stream{};
};

}  // namespace

void Renewals::begin_relay(sim::Context& context, const Member& member, Stream& stream) {
  stream.deadline = context.monotonic() + member.config.request_timeout();
  relay(context, member, stream);
}

void Renewals::relay(sim::Context& context, const Member& member, Stream& stream) {
  stream.relayed_to = member.leader;
  if (member.leader == NodeId::none) {
    wait(context, stream, Stream::Step::no_leader, member.config.election_timeout());
    return;
  }
  if (member.leads()) {
    pause(context, member, stream);  // It is its own leader, and may have been promoted by the next try.
    return;
  }

  // The peer's listener closes a connection that has been idle for its read timeout.
  std::vector<IdleConnection>& pool = idle_[sim::index(member.leader)];
  if (!pool.empty() && pool.back().since + conn_read_timeout <= context.monotonic()) {
    for (IdleConnection& idle : std::exchange(pool, {})) context.close(idle.connection);
  }
  const bool dialling = pool.empty();
  if (dialling) {
    stream.relay = context.connect(member.leader, lease_port);
  } else {
    stream.relay = pool.back().connection;
    pool.pop_back();
  }
  relays_.emplace(stream.relay, stream.connection);
  context.send(stream.relay, RenewRelay{stream.queue.front()});
  wait(context, stream, Stream::Step::relaying,
       dialling ? member.config.peer_dial_timeout() : member.config.request_timeout());
}

void Renewals::on_connected(sim::Context& context, sim::ConnectionId connection) {
  Stream* stream = relaying_on(connection);
  if (stream == nullptr) return;
  wait(context, *stream, Stream::Step::relaying, max_duration);
}

void Renewals::on_relayed(sim::Context& context, Member& member, Stream& stream,
                          std::optional<Duration> ttl) {
  relays_.erase(stream.relay);
  idle_[sim::index(stream.relayed_to)].push_back({std::exchange(stream.relay, {}), context.monotonic()});
  if (!ttl) {
    pause(context, member, stream);
    return;
  }
  context.cancel(stream.timer);
  answer(context, stream, *ttl);
  serve(context, member, stream);
}

bool Renewals::on_relay_timer(sim::Context& context, Member& member, sim::View tag) {
  const auto* timer = tag.get_if<RelayTimer>();
  if (timer == nullptr) return false;
  Stream& stream = streams_.at(timer->stream);
  if (context.monotonic() >= stream.deadline) {
    if (stream.step == Stream::Step::relaying) {
      context.emit(RelayTimedOut{stream.client, stream.relayed_to, member.config.request_timeout()});
    }
    end(context, stream, stream.step == Stream::Step::no_leader ? Error::no_leader : Error::timeout);
  } else if (stream.step == Stream::Step::relaying) {
    pause(context, member, stream);  // The dial has timed out.
  } else if (member.leads() && member.lessor.is_primary()) {
    renew_here(context, member, stream);  // It has won the election itself.
    serve(context, member, stream);
  } else {
    relay(context, member, stream);
  }
  return true;
}

void Renewals::pause(sim::Context& context, const Member& member, Stream& stream) {
  drop_relay(context, stream);
  wait(context, stream, Stream::Step::retry_pause,
       member.config.version == Version::v3_4 ? spin_pause : relay_retry_pause);
}

void Renewals::drop_relay(sim::Context& context, Stream& stream) {
  relays_.erase(stream.relay);
  context.close(stream.relay);
}

void Renewals::wait(sim::Context& context, Stream& stream, Stream::Step step, Duration at_most) {
  stream.step = step;
  context.cancel(stream.timer);
  const Duration delay = std::clamp<Duration>(stream.deadline - context.monotonic(), 0s, at_most);
  stream.timer = context.set_timer(delay, RelayTimer{stream.connection});
}

Renewals::Stream* Renewals::relaying_on(sim::ConnectionId relay) {
  const auto found = relays_.find(relay);
  return found == relays_.end() ? nullptr : &streams_.at(found->second);
}

}  // namespace locksim::etcd
