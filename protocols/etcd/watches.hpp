#pragma once

#include <map>
#include <vector>

#include "protocols/etcd/store.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// One server's watchers. They are served from what it has applied, so on a member that is cut off they stay
// silent. A watcher that starts at a revision already applied is "unsynced": it hears nothing until a loop
// that runs every 100 ms has caught it up. Mutex starts at the revision of its last read, so this delays many
// a handover.
class Watches {
 public:
  void start(sim::Context& context) { loop_began_ = context.monotonic(); }
  void create(sim::Context& context, const Store& store, sim::ConnectionId connection, NodeId client,
              const WatchCreate& request);
  void cancel(NodeId client, const WatchCancel& request);
  // The key was deleted or downgraded at `revision`.
  void notify(sim::Context& context, const Store::Change& change, Revision revision);
  // The store has jumped ahead to a snapshot.
  void unsync_all(sim::Context& context);
  bool on_timer(sim::Context& context, const Store& store, sim::View tag);

  void describe(Fields& out) const;

 private:
  using Id = std::pair<KeyName, NodeId>;
  struct Watcher {
    sim::ConnectionId connection{};
    WatchCreate request;
    bool synced = true;
  };

  void unsync(sim::Context& context, const Id& id, Watcher& watcher);

  MonotonicTime loop_began_;
  std::map<Id, Watcher> watchers_;
  std::vector<Id> unsynced_;
};

}  // namespace locksim::etcd
