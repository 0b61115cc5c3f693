#include "protocols/zab/log.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace locksim::zab {
namespace {

// Far below ZooKeeper's snapCount, to keep a run small. A snapshot takes no simulated time.
constexpr std::size_t min_entries_between_snapshots = 1000;
constexpr std::int64_t entries_shown = 8;

struct EntryRecord : Entry {
  static constexpr std::string_view kind = "TxnLog";
};

struct EpochRecord {
  static constexpr std::string_view kind = "Epochs";
  Epoch accepted = 0;
  Epoch current = 0;
};

struct TruncateRecord {
  static constexpr std::string_view kind = "Truncate";
  Zxid zxid = 0;
};

struct CheckpointRecord {
  static constexpr std::string_view kind = "Snapshot";
  EpochRecord epochs;
  Snapshot snapshot;
  std::vector<Entry> tail;
};

struct Flushed {
  static constexpr std::string_view kind = "fsync";
  Log::Mark mark = 0;
};

}  // namespace

void Log::recover(Host& host) {
  EpochRecord epochs;
  for (const sim::Payload& payload : host.stored()) {
    const sim::View record = payload.view();
    if (const auto* logged = record.get_if<EntryRecord>()) {
      push(*logged, recovered_mark);
    } else if (const auto* newer = record.get_if<EpochRecord>()) {
      epochs = *newer;
    } else if (const auto* cut = record.get_if<TruncateRecord>()) {
      pop_after(cut->zxid);
    } else if (const auto* checkpoint = record.get_if<CheckpointRecord>()) {
      epochs = checkpoint->epochs;
      snapshot_ = checkpoint->snapshot;
      before_ = last_ = snapshot_.at;
      for (const Entry& each : checkpoint->tail) push(each, recovered_mark);
    }
  }
  accepted_epoch_ = epochs.accepted;
  current_epoch_ = epochs.current;
  if (snapshot_.image) load_snapshot(host);
  // After a crash, some of it may be in the page cache alone.
  flush(host);
}

void Log::on_synced(Host& host, sim::View tag) {
  synced_ = tag.get_if<Flushed>()->mark;
  syncing_ = false;
  flush(host);
}

void Log::set_accepted_epoch(Host& host, Epoch epoch) {
  accepted_epoch_ = epoch;
  write(host, EpochRecord{accepted_epoch_, current_epoch_});
}

void Log::set_current_epoch(Host& host, Epoch epoch) {
  current_epoch_ = epoch;
  write(host, EpochRecord{accepted_epoch_, current_epoch_});
}

std::optional<std::int64_t> Log::floor(Zxid zxid) const {
  if (zxid < before_.zxid) return std::nullopt;
  const auto above = std::partition_point(slots_.begin(), slots_.end(),
                                          [zxid](const Slot& each) { return each.entry.zxid <= zxid; });
  return before_.index + (above - slots_.begin());
}

Position Log::position(std::int64_t index) const {
  if (index == before_.index) return before_;
  const Slot& found = slot(index);
  return {index, found.entry.zxid, found.history};
}

void Log::append(Host& host, const Entry& entry) {
  write(host, EntryRecord{entry});
  push(entry, written_);
}

void Log::commit_next(Host& host) {
  LOCKSIM_ASSERT(committed_ < last().index);
  const Slot& next = slot(++committed_);
  state_committed(host);
  host.deliver(next.entry, next.mark == recovered_mark);
  compact(host);
}

void Log::commit_through(Host& host, Zxid zxid) {
  while (committed_ < last().index && entry(committed_ + 1).zxid <= zxid) commit_next(host);
}

bool Log::truncate(Host& host, Zxid zxid) {
  // It takes a lost disk, or quorums that need not meet. ZooKeeper obeys, and reloads its data.
  const bool undoes_commits = zxid < committed().zxid;
  if (undoes_commits) host.emit(facts::InvariantBroken{"committed_entry_dropped"});
  if (zxid < snapshot_.at.zxid) {
    install(host, {}, {});
    return false;
  }
  const std::int64_t old_end = last().index;
  pop_after(zxid);
  write(host, TruncateRecord{zxid});
  host.emit(Truncated{zxid, old_end - last().index});
  if (undoes_commits) load_snapshot(host);
  return true;
}

void Log::install(Host& host, const Snapshot& snapshot, const std::vector<Entry>& tail) {
  snapshot_ = snapshot;
  before_ = last_ = snapshot.at;
  slots_.clear();
  for (const Entry& each : tail) push(each, written_ + 1);
  write_checkpoint(host);
  load_snapshot(host);
}

void Log::describe(Fields& out) const {
  out.add("epoch", current_epoch_).add("accepted_epoch", accepted_epoch_);
  out.add("last_zxid", hex(last().zxid)).add("committed_zxid", hex(committed().zxid));
  const std::int64_t end = last().index;
  for (std::int64_t index = std::max(before_.index, end - entries_shown) + 1; index <= end; ++index) {
    Fields& row = out.row("log");
    entry(index).describe(row);
    row.add("on_disk", entry_durable(index)).add("committed", index <= committed_);
  }
}

void Log::push(const Entry& entry, Mark mark) {
  LOCKSIM_ASSERT(entry.zxid > last_.zxid);
  last_ = {last_.index + 1, entry.zxid, sim::fold(sim::fold(last_.history, entry.zxid), entry.digest)};
  slots_.push_back({entry, last_.history, mark});
}

void Log::pop_after(Zxid zxid) {
  while (!slots_.empty() && slots_.back().entry.zxid > zxid) slots_.pop_back();
  last_ = position(before_.index + std::ssize(slots_));
}

void Log::load_snapshot(Host& host) {
  committed_ = snapshot_.at.index;
  if (committed_ > 0) state_committed(host);
  host.restore(snapshot_.image);
}

void Log::state_committed(Host& host) const {
  const Position at = committed();
  host.emit(facts::Committed{at.index, epoch_of(at.zxid), current_epoch_, at.history});
}

void Log::compact(Host& host) {
  const auto since_snapshot = static_cast<std::size_t>(committed_ - snapshot_.at.index);
  if (since_snapshot < min_entries_between_snapshots || since_snapshot < host.image_size()) return;
  snapshot_ = {committed(), host.image()};
  write_checkpoint(host);
  // An entry that is not yet durable has still to be acknowledged.
  while (before_.index < committed_ - commit_log_count && entry_durable(before_.index + 1)) {
    before_ = position(before_.index + 1);
    slots_.pop_front();
  }
}

void Log::write_checkpoint(Host& host) {
  CheckpointRecord record{{accepted_epoch_, current_epoch_}, snapshot_, {}};
  for (std::int64_t index = snapshot_.at.index + 1; index <= last().index; ++index) {
    record.tail.push_back(entry(index));
  }
  host.append_checkpoint(std::move(record));
  ++written_;
  flush(host);
}

void Log::write(Host& host, sim::Payload record) {
  host.append(std::move(record));
  ++written_;
  flush(host);
}

void Log::flush(Host& host) {
  if (syncing_ || synced_ == written_) return;
  syncing_ = true;
  host.sync(Flushed{written_});
}

}  // namespace locksim::zab
