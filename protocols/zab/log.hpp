#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "protocols/zab/host.hpp"

namespace locksim::zab {

// What a peer keeps on disk: two epochs, a snapshot and the entries after it. Writes are group-committed:
// one fsync runs at a time, and covers everything written before it began.
class Log {
 public:
  // Counts writes. A promise waits until its mark is durable.
  using Mark = std::uint64_t;

  // Reads the disk, and hands the snapshot to the service. The entries wait until they are known committed.
  void recover(Host& host);
  void on_synced(Host& host, sim::View tag);

  Mark written() const { return written_; }
  bool durable(Mark mark) const { return mark <= synced_; }
  bool entry_durable(std::int64_t index) const { return durable(slot(index).mark); }

  Epoch accepted_epoch() const { return accepted_epoch_; }
  Epoch current_epoch() const { return current_epoch_; }
  void set_accepted_epoch(Host& host, Epoch epoch);
  void set_current_epoch(Host& host, Epoch epoch);

  Position last() const { return last_; }
  Position committed() const { return position(committed_); }
  const Entry& entry(std::int64_t index) const { return slot(index).entry; }
  // The index of the last entry at or below the zxid, unless that is no longer in memory.
  std::optional<std::int64_t> floor(Zxid zxid) const;
  Position position(std::int64_t index) const;

  void append(Host& host, const Entry& entry);
  // Delivers the first entry that is not yet committed.
  void commit_next(Host& host);
  void commit_through(Host& host, Zxid zxid);
  // Drops the entries after the zxid. False if that reaches into the snapshot, which leaves the log empty.
  bool truncate(Host& host, Zxid zxid);
  // Replaces the whole log in one write.
  void install(Host& host, const Snapshot& snapshot, const std::vector<Entry>& tail);

  void describe(Fields& out) const;

 private:
  struct Slot {
    Entry entry;
    std::uint64_t history = 0;
    Mark mark = 0;
  };
  static constexpr Mark recovered_mark = 1;

  const Slot& slot(std::int64_t index) const {
    return slots_[static_cast<std::size_t>(index - before_.index - 1)];
  }
  void push(const Entry& entry, Mark mark);
  void pop_after(Zxid zxid);
  void load_snapshot(Host& host);
  void state_committed(Host& host) const;
  void compact(Host& host);
  void write_checkpoint(Host& host);
  void write(Host& host, sim::Payload record);
  void flush(Host& host);

  Epoch accepted_epoch_ = 0;
  Epoch current_epoch_ = 0;
  Snapshot snapshot_;
  Position before_;  // What precedes the first slot. Never past the snapshot.
  std::deque<Slot> slots_;
  Position last_;
  std::int64_t committed_ = 0;

  Mark written_ = recovered_mark;
  Mark synced_ = 0;
  bool syncing_ = false;
};

}  // namespace locksim::zab
