#include "analysis/checkers/mutual_exclusion.hpp"

#include <algorithm>

#include "sim/world.hpp"

namespace locksim::checkers {
namespace {

bool past_own_deadline(const sim::World& world, NodeId client, const Ledger::Hold& hold) {
  // It gave that grant back, and knows it.
  if (hold.cached) return true;
  if (!hold.grant.deadline) return false;
  if (const auto* wall = std::get_if<WallTime>(&*hold.grant.deadline)) return world.wall(client) >= *wall;
  return world.monotonic(client) >= std::get<MonotonicTime>(*hold.grant.deadline);
}

bool unrenewed_for_a_ttl(const Ledger::Node& client, const Ledger::Hold& hold, TrueTime now) {
  if (!hold.grant.lease) return false;
  const Ledger::Lease* lease = client.lease(*hold.grant.lease);
  return lease == nullptr || now >= lease->lasts_until;
}

}  // namespace

void MutualExclusion::on_change(const sim::World& world, const sim::Record& record,
                                const Ledger::Change& change) {
  if (change.began_hold) check_grant(world, record.node, ledger_.node(record.node).holds.back(), record.id);
  for (const Ledger::Hold& hold : change.ended_holds) {
    if (!new_.empty()) withdraw(world, hold.number);
    std::erase_if(open_, [&](const Overlap& overlap) {
      if (overlap.earlier != hold.number && overlap.later != hold.number) return false;
      findings_.end(overlap.handle, record.at);
      return true;
    });
    const auto since = contested_since_.find(hold.lock);
    if (since != contested_since_.end() && !contested(hold.lock)) {
      measure(since->second, record.at);
      contested_since_.erase(since);
    }
  }
}

void MutualExclusion::check_grant(const sim::World& world, NodeId client, const Ledger::Hold& later,
                                  sim::EventId event) {
  const Ledger::Node& newcomer = ledger_.node(client);
  const Ledger::Lock& lock = ledger_.lock(later.lock);
  if (lock.writers == 0) return;
  // The latest rival says most about this grant. Any earlier one was reported when that rival came in.
  const auto rival =
      std::find_if(lock.holders.rbegin(), lock.holders.rend(), [&](const Ledger::Party& holder) {
        return holder.client != client && conflict(holder.mode, later.mode) &&
               ledger_.node(holder.client).hold(later.lock, holder.mode)->number < later.number;
      });
  if (rival == lock.holders.rend()) return;
  const Ledger::Node& incumbent = ledger_.node(rival->client);
  const Ledger::Hold& earlier = *incumbent.hold(later.lock, rival->mode);

  std::string_view cause = "double_grant";
  if (past_own_deadline(world, rival->client, earlier) || past_own_deadline(world, client, later)) {
    cause = "stale_holder";
  } else if (unrenewed_for_a_ttl(incumbent, earlier, later.since) ||
             unrenewed_for_a_ttl(newcomer, later, later.since)) {
    cause = "unaware_holder";
  }
  new_.push_back({earlier.number,
                  later.number,
                  later.mode,
                  {.property = Property::mutual_exclusion,
                   .cause = cause,
                   .at = later.since,
                   .since = later.since,
                   .lock = later.lock,
                   .clients = {rival->client, client},
                   .event = event}});
}

void MutualExclusion::withdraw(const sim::World& world, std::uint64_t ended) {
  for (NewOverlap& overlap : std::exchange(new_, {})) {
    const NodeId client = overlap.violation.clients.back();
    if (overlap.earlier == ended) {
      // It may have had a second rival.
      check_grant(world, client, *ledger_.node(client).hold(overlap.violation.lock, overlap.mode),
                  overlap.violation.event);
    } else if (overlap.later != ended) {
      new_.push_back(std::move(overlap));
    }
  }
}

void MutualExclusion::confirm_if_real(const sim::Record& record) {
  if (record.at > new_.front().violation.at || record.payload.is<facts::ReadServed>() ||
      record.payload.is<facts::WriteAccepted>() || record.payload.is<facts::JobDone>()) {
    confirm();
  }
}

void MutualExclusion::confirm() {
  for (NewOverlap& overlap : new_) {
    ++findings_.metrics().overlaps;
    contested_since_.try_emplace(overlap.violation.lock, overlap.violation.at);
    const Findings::Handle handle = findings_.add(std::move(overlap.violation));
    if (handle) open_.push_back({overlap.earlier, overlap.later, handle});
  }
  new_.clear();
}

bool MutualExclusion::contested(LockId lock) const {
  const Ledger::Lock& state = ledger_.lock(lock);
  return state.writers > 0 &&
         std::any_of(state.holders.begin(), state.holders.end(), [&state](const Ledger::Party& holder) {
           return holder.client != state.holders.front().client;
         });
}

void MutualExclusion::measure(TrueTime since, TrueTime until) {
  Duration& longest = findings_.metrics().longest_overlap;
  longest = std::max(longest, until - since);
}

void MutualExclusion::on_end(TrueTime end) {
  confirm();
  for (const auto& [lock, since] : contested_since_) measure(since, end);
}

}  // namespace locksim::checkers
