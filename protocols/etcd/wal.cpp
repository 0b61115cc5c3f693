#include "protocols/etcd/wal.hpp"

#include <algorithm>

namespace locksim::etcd {
namespace {

// Checkpoints only bound the simulator's memory. They take no time, and change nothing that a server
// recovers.
constexpr std::size_t records_per_checkpoint = 256;

struct WalRecord {
  static constexpr std::string_view kind = "WalRecord";
  raft::HardState hard;
  raft::Index index = 0;  // 0 if there is no entry.
  raft::Entry entry;
};

struct Checkpoint {
  static constexpr std::string_view kind = "Checkpoint";
  std::shared_ptr<const Wal::Contents> contents;
};

}  // namespace

Wal::Contents Wal::recover(const sim::Context& context) {
  Contents contents;
  records_ = context.stored().size();
  for (const sim::Payload& stored : context.stored()) {
    if (const auto* checkpoint = stored.view().get_if<Checkpoint>()) {
      contents = *checkpoint->contents;
    } else if (const auto* record = stored.view().get_if<WalRecord>()) {
      contents.hard = record->hard;
      if (record->index == 0) continue;
      if (record->index <= contents.log.last().index) contents.log.truncate(record->index);
      contents.log.append(record->entry);
    }
  }
  std::vector<Store::Change> changes;
  while (contents.store.applied().index < contents.hard.commit) {
    contents.store.apply(contents.log.at(contents.store.applied().index + 1), changes);
  }
  return contents;
}

void Wal::save(sim::Context& context, const raft::Ready& ready, const raft::Log& log, const Store& store,
               raft::Index snapshot_index) {
  if (ready.snapshot || records_ >= records_per_checkpoint + 4 * store.size()) {
    const Store& state = ready.snapshot ? *static_cast<const Store*>(ready.snapshot->data.get()) : store;
    context.append_checkpoint(
        Checkpoint{std::make_shared<const Contents>(Contents{ready.hard, log, state, snapshot_index})});
    records_ = 0;
    return;
  }
  if (ready.first_unsaved > log.last().index) {
    context.append(WalRecord{ready.hard, 0, {}});
    ++records_;
  }
  for (raft::Index index = ready.first_unsaved; index <= log.last().index; ++index, ++records_) {
    const raft::HardState hard{ready.hard.term, ready.hard.vote, std::min(ready.hard.commit, index)};
    context.append(WalRecord{hard, index, log.at(index)});
  }
}

}  // namespace locksim::etcd
