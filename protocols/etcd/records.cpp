// The store's records.

#include <limits>

#include "protocols/etcd/store.hpp"
#include "sim/error.hpp"

namespace locksim::etcd {
namespace {

constexpr unsigned swap_revision_bits = 32;

}  // namespace

// A duration of 0 stands for a record without a holder.
Command Command::swapping(const SwapTxn& txn) {
  const Record& record = txn.record;
  LOCKSIM_ASSERT(record.modified <= std::numeric_limits<std::uint32_t>::max());
  const std::int64_t duration = record.holder == 0 ? 0 : record.duration_s;
  return {.op = Op::swap,
          .count = record.renewed_s,
          .subject = static_cast<std::uint32_t>(txn.lock),
          .lease = txn.writer,
          .argument = (duration << swap_revision_bits) | record.modified};
}

Store::Key Store::claim_of(LockId lock, const Record& record) {
  return {{lock, record.holder}, record.since, node_of(record.holder)};
}

Record Store::record(LockId lock) const {
  const auto found = records_.find(lock);
  return found == records_.end() ? Record{} : found->second;
}

bool Store::swap_record(const Command& command, std::vector<Change>& changes) {
  const LockId lock = command.key().lock;
  const Record before = record(lock);
  if (before.modified != static_cast<std::uint32_t>(command.argument)) return false;
  const auto duration = static_cast<std::uint32_t>(command.argument >> swap_revision_bits);
  const LeaseId holder = duration == 0 ? 0 : command.lease;
  const Revision next = revision_ + 1;
  const Record after{holder, holder == before.holder ? before.since : next, next, duration, command.count};
  records_[lock] = after;
  if (holder == before.holder) return true;
  if (before.holder != 0) {
    const Change::Kind kind = holder != 0                      ? Change::Kind::taken_over
                              : command.lease == before.holder ? Change::Kind::deleted
                                                               : Change::Kind::cleared;
    changes.push_back({kind, claim_of(lock, before), node_of(command.lease)});
  }
  if (holder != 0) changes.push_back({Change::Kind::created, claim_of(lock, after)});
  return true;
}

bool Store::delete_record(LockId lock, std::vector<Change>& changes) {
  const Record before = record(lock);
  if (before.holder != 0) changes.push_back({Change::Kind::removed, claim_of(lock, before)});
  return records_.erase(lock) > 0;
}

}  // namespace locksim::etcd
