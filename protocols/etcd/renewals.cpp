#include "protocols/etcd/renewals.hpp"

#include "sim/error.hpp"

namespace locksim::etcd {
namespace {

using Result = Lessor::Renewal::Result;

struct MonitorLeader {
  static constexpr std::string_view kind = "MonitorLeader";
};

}  // namespace

void Renewals::start(sim::Context& context, const Config& config) {
  idle_.resize(config.servers);
  context.listen(lease_port);
  context.set_ticker(config.election_timeout(), config.election_timeout(), MonitorLeader{});
}

bool Renewals::on_message(sim::Context& context, Member& member, sim::ConnectionId connection, NodeId from,
                          sim::View message) {
  if (const auto* keep_alive = message.get_if<LeaseKeepAlive>()) {
    if (Stream* stream = find(connection, keep_alive->stream)) {
      stream->queue.push_back(keep_alive->lease);
      serve(context, member, *stream);
    }
  } else if (const auto* request = message.get_if<RenewRelay>()) {
    serve_relay(context, member, connection, request->lease);
  } else if (const auto* response = message.get_if<RenewRelayResponse>()) {
    if (Stream* stream = relaying_on(connection)) on_relayed(context, member, *stream, response->ttl);
  } else if (const auto* opening = message.get_if<KeepAliveOpen>()) {
    open(context, member, connection, from, opening->stream);
  } else {
    return false;
  }
  return true;
}

bool Renewals::on_timer(sim::Context& context, Member& member, sim::View tag) {
  if (!tag.is<MonitorLeader>()) return on_relay_timer(context, member, tag);
  check_for_leader(context, member);
  return true;
}

void Renewals::on_closed(sim::Context& context, Member& member, sim::ConnectionId connection) {
  if (const auto own = streams_.find(connection); own != streams_.end()) {
    end(context, own->second, Error::connection_lost);
  } else if (Stream* stream = relaying_on(connection)) {
    pause(context, member, *stream);
  } else {
    for (auto& pool : idle_) {
      std::erase_if(pool, [connection](const IdleConnection& idle) { return idle.connection == connection; });
    }
  }
}

void Renewals::on_checked(sim::Context& context, Member& member, const ReadLoop::RenewalCheck& check,
                          bool leads) {
  Stream* stream = find(check.connection, check.stream);
  if (stream == nullptr) return;
  if (!leads) {
    end(context, *stream, Error::leader_changed);
    return;
  }
  renew_here(context, member, *stream);
  serve(context, member, *stream);
}

void Renewals::on_lease_changed(sim::Context& context, Member& member, LeaseId lease) {
  // One that is parked again goes to the back.
  for (std::size_t left = parked_.count(lease); left > 0; --left)
    unpark(context, member, lease, parked_.extract(parked_.lower_bound(lease)).mapped());
}

void Renewals::on_leader_changed(sim::Context& context, Member& member) {
  if (!member.leads()) {
    for (const auto& [lease, parked] : std::exchange(parked_, {})) unpark(context, member, lease, parked);
  }
  if (member.config.version != Version::v3_4) return;
  // 3.4 retries in a tight loop, so it sees even the briefest spell without a leader, and goes to sleep on
  // it.
  for (auto& [connection, stream] : streams_) {
    if (stream.step == Stream::Step::retry_pause) relay(context, member, stream);
  }
}

Renewals::Stream* Renewals::find(sim::ConnectionId connection, std::uint64_t number) {
  const auto stream = streams_.find(connection);
  return stream != streams_.end() && stream->second.number == number ? &stream->second : nullptr;
}

// The client asks for a member that has a leader: WithRequireLeader.
void Renewals::open(sim::Context& context, const Member& member, sim::ConnectionId connection, NodeId client,
                    std::uint64_t number) {
  if (member.leader == NodeId::none) {
    context.send(connection, KeepAliveError{number, Error::no_leader});
    return;
  }
  const bool fresh = streams_.try_emplace(connection, Stream{connection, client, number}).second;
  LOCKSIM_ASSERT(fresh);
}

void Renewals::check_for_leader(sim::Context& context, const Member& member) {
  checks_without_leader_ = member.leader == NodeId::none ? checks_without_leader_ + 1 : 0;
  if (checks_without_leader_ < max_no_leader_count) return;
  while (!streams_.empty()) end(context, streams_.begin()->second, Error::no_leader);
}

void Renewals::end(sim::Context& context, Stream& stream, Error error) {
  const sim::ConnectionId connection = stream.connection;
  drop_relay(context, stream);
  context.cancel(stream.timer);
  context.send(connection, KeepAliveError{stream.number, error});
  streams_.erase(connection);
}

void Renewals::serve(sim::Context& context, Member& member, Stream& stream) {
  while (stream.step == Stream::Step::idle && !stream.queue.empty()) {
    if (!member.leads()) {
      begin_relay(context, member, stream);
    } else if (member.must_confirm_leadership(context)) {
      stream.step = Stream::Step::checking;
      member.reads.add(context, member.raft, ReadLoop::RenewalCheck{stream.connection, stream.number});
    } else {
      renew_here(context, member, stream);
    }
  }
}

void Renewals::renew_here(sim::Context& context, Member& member, Stream& stream) {
  const Lessor::Renewal renewal = member.lessor.renew(context, stream.queue.front());
  if (renewal.result == Result::not_primary) {
    begin_relay(context, member, stream);
  } else if (renewal.result == Result::expired || renewal.result == Result::checkpointed) {
    stream.step = Stream::Step::parked;
    park(context, member, stream.queue.front(), {stream.connection, stream.number}, renewal.result);
  } else {
    answer(context, stream, renewal.ttl);
  }
}

void Renewals::answer(sim::Context& context, Stream& stream, Duration ttl) {
  context.send(stream.connection, LeaseKeepAliveResponse{stream.queue.front(), ttl});
  stream.queue.erase(stream.queue.begin());
  stream.step = Stream::Step::idle;
}

void Renewals::serve_relay(sim::Context& context, Member& member, sim::ConnectionId connection,
                           LeaseId lease) {
  const Lessor::Renewal renewal = member.lessor.renew(context, lease);
  if (renewal.result == Result::expired || renewal.result == Result::checkpointed) {
    park(context, member, lease, {connection, std::nullopt}, renewal.result);
  } else if (renewal.result == Result::not_primary) {
    context.send(connection, RenewRelayResponse{});
  } else {
    context.send(connection, RenewRelayResponse{renewal.ttl});
  }
}

void Renewals::park(sim::Context& context, Member& member, LeaseId lease, const Parked& parked, Result why) {
  parked_.emplace(lease, parked);
  if (why == Result::checkpointed)
    member.proposals.propose(context, member.raft, {.op = Command::Op::checkpoint, .lease = lease}, {});
}

void Renewals::unpark(sim::Context& context, Member& member, LeaseId lease, const Parked& parked) {
  if (!parked.stream) {
    serve_relay(context, member, parked.connection, lease);
  } else if (Stream* stream = find(parked.connection, *parked.stream)) {
    renew_here(context, member, *stream);
    serve(context, member, *stream);
  }
}

}  // namespace locksim::etcd
