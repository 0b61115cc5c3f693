#pragma once

#include "protocols/etcd/store.hpp"
#include "protocols/raft/raft.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// A server's disk: the write-ahead log, and the backend that holds the applied store.
class Wal {
 public:
  struct Contents {
    raft::HardState hard;
    raft::Log log;
    Store store;
    raft::Index snapshot_index = 0;  // Where the log was last cut.
  };

  // The store is brought up to the commit index that was saved.
  Contents recover(const sim::Context& context);
  // Writes to the page cache what `ready` wants saved. Call it before the log changes again.
  void save(sim::Context& context, const raft::Ready& ready, const raft::Log& log, const Store& store,
            raft::Index snapshot_index);

 private:
  std::size_t records_ = 0;  // Since the last checkpoint.
};

}  // namespace locksim::etcd
