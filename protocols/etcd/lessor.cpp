#include "protocols/etcd/lessor.hpp"

#include "protocols/etcd/constants.hpp"

namespace locksim::etcd {

using Why = facts::LeaseRenewed::Why;

Lessor::Lessor(const Config& config)
    : retry_interval_(config.revoke_retry_interval()),
      takes_checkpoints_(config.checkpoints != Checkpoints::off),
      persists_checkpoints_(config.persists_checkpoints()) {}

void Lessor::recover(sim::Context& context, const Store& store) {
  demote();
  leases_.clear();
  for (const auto& [id, lease] : store.leases()) grant(context, id, lease);
}

void Lessor::grant(sim::Context& context, LeaseId id, const Store::Lease& granted) {
  Lease& lease = leases_.try_emplace(id, Lease{granted.client, granted.ttl}).first->second;
  if (persists_checkpoints_) lease.remaining = granted.remaining;
  if (primary_) refresh(context, id, lease, Why::granted, 0s);
  schedule_checkpoint(context, id, lease);
}

void Lessor::revoke(LeaseId id) {
  const auto lease = leases_.find(id);
  if (lease == leases_.end()) return;
  checks_.erase({lease->second.next_check, id});
  leases_.erase(lease);
}

Lessor::Renewal Lessor::renew(sim::Context& context, LeaseId id) {
  if (!primary_) return {Renewal::Result::not_primary};
  const auto found = leases_.find(id);
  if (found == leases_.end()) return {Renewal::Result::not_found};
  Lease& lease = found->second;
  // Its revoke may be on its way already.
  if (lease.expiry <= context.monotonic()) return {Renewal::Result::expired};
  if (lease.remaining > 0s) return {Renewal::Result::checkpointed};
  refresh(context, id, lease, Why::renewed, 0s);
  return {Renewal::Result::renewed, lease.ttl};
}

void Lessor::checkpoint(const sim::Context& context, LeaseId id, Duration remaining) {
  const auto lease = leases_.find(id);
  if (lease == leases_.end()) return;
  lease->second.remaining = remaining;
  schedule_checkpoint(context, id, lease->second);
}

void Lessor::schedule_checkpoint(const sim::Context& context, LeaseId id, const Lease& lease) {
  if (takes_checkpoints_ && primary_ && lease.term() > lease_checkpoint_interval)
    checkpoints_.emplace_back(context.monotonic() + lease_checkpoint_interval, id);
}

// A lease that was renewed in the last second gets none, and none is scheduled in its place.
std::vector<Command> Lessor::find_due_checkpoints(const sim::Context& context) {
  std::vector<Command> due;
  for (; !checkpoints_.empty() && checkpoints_.front().first <= context.monotonic();
       checkpoints_.pop_front()) {
    const auto lease = leases_.find(checkpoints_.front().second);
    if (lease == leases_.end()) continue;
    const auto left = std::chrono::ceil<std::chrono::seconds>(lease->second.expiry - context.monotonic());
    if (left > 0s && left < lease->second.ttl)
      due.push_back({.op = Command::Op::checkpoint, .lease = lease->first, .argument = left.count()});
  }
  return due;
}

// A new leader cannot know when a lease was last renewed, so every lease starts afresh, or from its
// checkpoint.
void Lessor::promote(sim::Context& context, Duration extension) {
  primary_ = true;
  for (auto& [id, lease] : leases_) refresh(context, id, lease, Why::new_leader, extension);
  for (const auto& [id, lease] : leases_) schedule_checkpoint(context, id, lease);
  if (leases_.size() >= lease_revoke_rate) spread_expiries();
}

// Delays expiries so that together they take no more than three quarters of the revoke rate.
void Lessor::spread_expiries() {
  constexpr auto per_second = static_cast<std::int64_t>(3 * lease_revoke_rate / 4);
  MonotonicTime window = checks_.begin()->first;
  MonotonicTime window_end = window + 1s;
  std::int64_t in_window = 0;
  for (const auto& [expiry, id] : std::vector(checks_.begin(), checks_.end())) {
    if (expiry > window_end) {
      window = expiry;
      window_end = window + 1s;
      in_window = 1;
    } else if (++in_window > per_second) {
      const Duration delay = Duration(1s) * in_window / per_second - (expiry - window);
      window_end = window + delay;
      Lease& lease = leases_.at(id);
      lease.expiry += delay;
      schedule(id, lease, lease.expiry);
    }
  }
}

void Lessor::demote() {
  if (!std::exchange(primary_, false)) return;
  for (auto& [id, lease] : leases_) lease.expiry = forever;
  checks_.clear();
  checkpoints_.clear();
}

std::vector<LeaseId> Lessor::find_expired(sim::Context& context) {
  std::vector<LeaseId> expired;
  if (checks_.empty()) return expired;
  const MonotonicTime now = context.monotonic();
  while (checks_.begin()->first <= now && expired.size() < lease_revoke_rate / 2) {
    const LeaseId id = checks_.begin()->second;
    Lease& lease = leases_.at(id);
    if (lease.next_check == lease.expiry) context.emit(facts::LeaseExpired{"lease", lease.client, id});
    schedule(id, lease, now + retry_interval_);
    expired.push_back(id);
  }
  return expired;
}

void Lessor::refresh(sim::Context& context, LeaseId id, Lease& lease, Why why, Duration extension) {
  lease.expiry = context.monotonic() + lease.term() + extension;
  schedule(id, lease, lease.expiry);
  context.emit(facts::LeaseRenewed{"lease", lease.client, why, id, lease.term()});
}

void Lessor::schedule(LeaseId id, Lease& lease, MonotonicTime check) {
  if (auto node = checks_.extract({lease.next_check, id})) {
    node.value().first = check;
    checks_.insert(std::move(node));
  } else {
    checks_.emplace(check, id);
  }
  lease.next_check = check;
}

void Lessor::describe(Fields& out) const {
  std::size_t rows = 0;
  for (const auto& [id, lease] : leases_) {
    if (++rows > shown_rows) break;
    Fields& row = out.row("leases").add("lease", id).add("client", lease.client).add("ttl", lease.ttl);
    row.add("deadline", primary_ ? std::optional(lease.expiry) : std::nullopt);
    if (lease.remaining > 0s) row.add("checkpoint", lease.remaining);
  }
  count_the_rest(out, "leases", leases_.size());
}

}  // namespace locksim::etcd
