#include "protocols/zookeeper/primary.hpp"

#include "protocols/zookeeper/facts.hpp"

namespace locksim::zookeeper {
namespace {

struct ExpiryTick {
  static constexpr std::string_view kind = "sessionExpiry";
};

struct ContainerCheck {
  static constexpr std::string_view kind = "containerCheck";
};

}  // namespace

Primary::Primary(sim::Context& context, const Config& config, DataTree tree)
    : proposed_(std::move(tree)), tracker_(config.ensemble.tick) {
  proposed_.on_committed(proposed_.last_zxid());
  for (const auto& [id, session] : proposed_.sessions()) {
    tracker_.track(context, id, session.client, session.timeout, facts::LeaseRenewed::Why::new_leader);
  }
  await_tick(context);
  if (config.parent == Parent::container) {
    sweep_timer_ = context.set_ticker(container_check_interval, container_check_interval, ContainerCheck{});
  }
}

void Primary::stop(sim::Context& context) {
  context.cancel(expiry_timer_);
  context.cancel(sweep_timer_);
}

void Primary::write(zab::SimulatedHost& host, zab::Peer& peer, ConnectionId link, Request request) {
  if (request.op == Op::create_session) {
    const std::chrono::milliseconds timeout(request.value);
    tracker_.track(host.context(), request.session, request.client, timeout,
                   facts::LeaseRenewed::Why::granted);
  }
  if (request.op == Op::close_session) {
    tracker_.forget(request.session);
    return propose(host, peer, request);
  }
  const bool sequential = request.path.sequence == Path::sequential;
  request.error = check_session(link, request.session);
  if (request.error == Error::ok) proposed_.prepare(request);
  if (sequential && request.error == Error::ok && proposed_.has_overflowed(request.path.lock))
    host.context().emit(facts::CounterOverflowed{request.path.lock, request.client, request.path.sequence});
  // A write that fails is a transaction too, and costs a quorum's fsync like any other.
  propose(host, peer, request);
}

void Primary::delete_nodes(zab::Host& host, zab::Peer& peer, NodeId owner) {
  std::vector<Path> paths;
  proposed_.for_each_znode([&](const Znode& node) {
    if (node.client == owner) paths.push_back(node.path);
  });
  for (const Path& path : paths) propose(host, peer, {.op = Op::remove, .path = path});
}

void Primary::sync(sim::Context& context, const zab::Peer& peer, ConnectionId link, const Request& request) {
  syncs_.push_back({peer.log().last().zxid, link, {request.session, request.xid}});
  on_committed(context, peer.log().committed().zxid);
}

void Primary::on_committed(sim::Context& context, Zxid zxid) {
  proposed_.on_committed(zxid);
  for (; !syncs_.empty() && syncs_.front().after <= zxid; syncs_.pop_front()) {
    context.send(syncs_.front().link, syncs_.front().answer);
  }
}

bool Primary::revalidate(sim::Context& context, ConnectionId link, SessionId session) {
  SessionTracker::Session* alive = tracker_.touch(context, session);
  if (alive != nullptr) alive->owner = link;
  return alive != nullptr;
}

bool Primary::on_timer(zab::SimulatedHost& host, zab::Peer& peer, sim::View tag) {
  sim::Context& context = host.context();
  if (tag.is<ExpiryTick>()) {
    for (const auto [id, client] : tracker_.expire(context.monotonic())) {
      context.emit(facts::LeaseExpired{"session", client, id});
      propose(host, peer, {.op = Op::close_session, .session = id, .client = client});
    }
    await_tick(context);
  } else if (tag.is<ContainerCheck>()) {
    for (const LockId lock : proposed_.empty_containers()) {
      context.emit(ContainerSwept{lock});
      propose(host, peer, {.op = Op::delete_container, .path = {lock}});
    }
  } else {
    return false;
  }
  return true;
}

Error Primary::check_session(ConnectionId link, SessionId id) {
  SessionTracker::Session* session = tracker_.find(id);
  if (session == nullptr) return Error::session_expired;
  if (!session->owner) session->owner = link;
  return session->owner == link ? Error::ok : Error::session_moved;
}

void Primary::propose(zab::Host& host, zab::Peer& peer, const Request& txn) {
  proposed_.apply(txn, peer.propose(host, txn, txn.digest()), changes_);
}

void Primary::await_tick(sim::Context& context) {
  const MonotonicTime now = context.monotonic();
  expiry_timer_ = context.set_timer(tracker_.next_tick(now) - now, ExpiryTick{});
}

}  // namespace locksim::zookeeper
