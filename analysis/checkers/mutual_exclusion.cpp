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
  if (change.began_hold) check_grant(world, record);
  for (const Ledger::Hold& hold : change.ended_holds) {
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

void MutualExclusion::check_grant(const sim::World& world, const sim::Record& record) {
  const Ledger::Node& newcomer = ledger_.node(record.node);
  const Ledger::Hold& later = newcomer.holds.back();
  const Ledger::Lock& lock = ledger_.lock(later.lock);
  if (lock.writers == 0) return;
  // The latest rival says most about this grant. Any earlier one was reported when that rival came in.
  const auto rival =
      std::find_if(lock.holders.rbegin(), lock.holders.rend(), [&](const Ledger::Party& holder) {
        return holder.client != record.node && conflict(holder.mode, later.mode);
      });
  if (rival == lock.holders.rend()) return;
  const Ledger::Node& incumbent = ledger_.node(rival->client);
  const Ledger::Hold& earlier = *incumbent.hold(later.lock, rival->mode);

  std::string_view cause = "double_grant";
  if (past_own_deadline(world, rival->client, earlier) || past_own_deadline(world, record.node, later)) {
    cause = "stale_holder";
  } else if (unrenewed_for_a_ttl(incumbent, earlier, record.at) ||
             unrenewed_for_a_ttl(newcomer, later, record.at)) {
    cause = "unaware_holder";
  }
  ++findings_.metrics().overlaps;
  contested_since_.try_emplace(later.lock, record.at);
  const Findings::Handle handle = findings_.add({.property = Property::mutual_exclusion,
                                                 .cause = cause,
                                                 .at = record.at,
                                                 .since = record.at,
                                                 .lock = later.lock,
                                                 .clients = {rival->client, record.node},
                                                 .event = record.id});
  if (handle) open_.push_back({earlier.number, later.number, handle});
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
  for (const auto& [lock, since] : contested_since_) measure(since, end);
}

}  // namespace locksim::checkers
