#include "playground/lease_recorder.hpp"

#include <algorithm>

#include "scenarios/run/facts.hpp"
#include "sim/world.hpp"

namespace locksim::playground {

using protocols::Semantics;

LeaseRecorder::LeaseRecorder(const Plan& plan, const std::vector<NodeId>& nodes, TrueTime until)
    : plan_(&plan), until_(until), service_(plan) {
  for (const NodeId node : nodes) {
    if (plan.is_client(node)) readings_[node] = {LeaseReading{}};
  }
}

// A replica goes by its primary's deadline.
std::pair<NodeId, NodeId> LeaseRecorder::timer_key(NodeId server, NodeId client) const {
  return {is(Semantics::Expiry::primary) ? NodeId::none : server, client};
}

Duration LeaseRecorder::clock_of(NodeId server, TrueTime at) const {
  const Duration now = plan_->semantics.clock == Semantics::Clock::wall
                           ? world_->wall(server).time_since_epoch()
                           : world_->monotonic(server).time_since_epoch();
  return now - std::chrono::duration_cast<Duration>((world_->now() - at) * world_->clock_rate(server));
}

void LeaseRecorder::on_record(const sim::Record& record) {
  after_fault();
  if (record.at > until_) return;
  if (record.node == NodeId::none) fault_ = record.at;
  bool changed = service_.on_record(record) || record.kind != sim::RecordKind::fact;
  if (const auto* renewed = record.payload.get_if<facts::LeaseRenewed>()) {
    timers_[timer_key(record.node, renewed->client)] = {
        renewed->lease, clock_of(record.node, record.at) + renewed->ttl, renewed->ttl};
    changed = true;
  } else if (const auto* expired = record.payload.get_if<facts::LeaseExpired>()) {
    const auto timer = timers_.find(timer_key(record.node, expired->client));
    // An expired key goes with its claim, and a replica may still have it.
    if (is(Semantics::Expiry::leader) && timer != timers_.end() && timer->second.lease == expired->lease) {
      timers_.erase(timer);
      changed = true;
    }
  } else if (const auto* claim = record.payload.get_if<facts::ClaimAdded>()) {
    claimed_[claim->client] = claim->lock;
    changed = true;
  } else if (record.payload.is<facts::LeaderElected>() && is(Semantics::Expiry::leader)) {
    // What it counted in an earlier term is void.
    std::erase_if(timers_, [&](const auto& timer) { return timer.first.first == record.node; });
  }
  if (is(Semantics::Expiry::rivals)) changed |= follow_rivals(record);
  if (changed) read_all(record.at);
}

bool LeaseRecorder::follow_rivals(const sim::Record& record) {
  if (record.payload.is<facts::Requested>()) return rivals_.insert(record.node).second;
  const bool stopped = record.kind == sim::RecordKind::stop;
  if (stopped) std::erase_if(timers_, [&](const auto& timer) { return timer.first.first == record.node; });
  return (stopped || record.payload.is<facts::Granted>() || record.payload.is<facts::GaveUp>()) &&
         rivals_.erase(record.node) > 0;
}

// A fault takes effect just after its record, so the clocks are read at the next one.
void LeaseRecorder::after_fault() {
  if (const auto at = std::exchange(fault_, std::nullopt)) read_all(*at);
}

std::optional<LeaseReading> LeaseRecorder::reading_on(NodeId server, NodeId client, TrueTime at) const {
  const auto timer = timers_.find(timer_key(server, client));
  if (timer == timers_.end()) return std::nullopt;
  if (plan_->semantics.leader && (server != service_.latest_leader() || !service_.leads(server))) {
    return std::nullopt;
  }
  if (!is(Semantics::Expiry::leader)) {
    const auto lock = claimed_.find(client);
    if (lock == claimed_.end()) return std::nullopt;
    if (std::ranges::count(service_.claims(server, lock->second), client, &facts::ClaimAdded::client) == 0) {
      return std::nullopt;
    }
  }
  return reading_of(timer->second, server, at);
}

std::optional<LeaseReading> LeaseRecorder::reading_of_rivals(NodeId client, TrueTime at) const {
  const auto lock = claimed_.find(client);
  if (lock == claimed_.end()) return std::nullopt;
  const auto& claims = service_.queue(lock->second);
  std::optional<LeaseReading> first;
  for (const NodeId rival : rivals_) {
    const auto timer = timers_.find(timer_key(rival, client));
    if (timer == timers_.end() ||
        std::ranges::count(claims, timer->second.lease, &facts::ClaimAdded::lease) == 0)
      continue;
    const LeaseReading reading = reading_of(timer->second, rival, at);
    if (!first || reading.ends < first->ends) first = reading;
  }
  return first;
}

LeaseReading LeaseRecorder::reading_of(const Timer& timer, NodeId keeper, TrueTime at) const {
  const auto left = (timer.deadline - clock_of(keeper, at)) / world_->clock_rate(keeper);
  return {at, at + std::chrono::duration_cast<Duration>(left), timer.ttl};
}

void LeaseRecorder::read_all(TrueTime at) {
  const auto needed = static_cast<std::size_t>(plan_->semantics.by_quorum() ? plan_->cluster.quorum : 1);
  for (auto& [client, readings] : readings_) {
    std::vector<LeaseReading> timers;
    for (std::size_t server = 0; server < plan_->server_count(); ++server) {
      if (const auto reading = reading_on(sim::node_id(server), client, at)) timers.push_back(*reading);
    }
    if (const auto reading = reading_of_rivals(client, at)) timers.push_back(*reading);
    std::ranges::sort(timers, std::greater(), &LeaseReading::ends);
    const LeaseReading now = timers.size() >= needed ? timers[needed - 1] : LeaseReading{at};
    const std::optional<TrueTime> before = readings.back().ends;
    const bool same = now.ends && before ? std::chrono::abs(*now.ends - *before) < 1us : now.ends == before;
    if (same) continue;
    readings.push_back(now);
    readings.back().since = std::max(at, TrueTime());
  }
}

}  // namespace locksim::playground
