#include "protocols/etcd/watches.hpp"

#include "protocols/etcd/constants.hpp"

namespace locksim::etcd {
namespace {

struct SyncWatchers {
  static constexpr std::string_view kind = "SyncWatchers";
};

}  // namespace

void Watches::create(sim::Context& context, const Store& store, sim::ConnectionId connection, NodeId client,
                     const WatchCreate& request) {
  const Id id{request.key, client};
  Watcher& watcher = watchers_[id];
  // A request from a connection that the client has since replaced may come last.
  if (connection < watcher.connection) return;
  watcher = {connection, request};
  if (request.start <= store.revision()) unsync(context, id, watcher);
}

void Watches::cancel(NodeId client, const WatchCancel& request) {
  const auto watcher = watchers_.find({request.key, client});
  if (watcher != watchers_.end() && watcher->second.request.call == request.call) watchers_.erase(watcher);
}

void Watches::notify(sim::Context& context, const Store::Change& change, Revision revision) {
  const bool gone = change.kind != Store::Change::Kind::downgraded;
  auto next = watchers_.lower_bound({change.key.name, NodeId{}});
  while (next != watchers_.end() && next->first.first == change.key.name) {
    const auto current = next++;
    const auto& [connection, request, synced] = current->second;
    if (!synced || revision < request.start || (!gone && request.mode == Mode::write)) continue;
    context.send(connection, WatchEvent{request.call, request.key});
    watchers_.erase(current);
  }
}

void Watches::unsync_all(sim::Context& context) {
  for (auto& [id, watcher] : watchers_) unsync(context, id, watcher);
}

void Watches::unsync(sim::Context& context, const Id& id, Watcher& watcher) {
  // Passes of the loop that would find nothing to do are left out.
  if (unsynced_.empty()) {
    const Duration into_period = (context.monotonic() - loop_began_) % sync_watchers_period;
    context.set_timer(sync_watchers_period - into_period, SyncWatchers{});
  }
  watcher.synced = false;
  unsynced_.push_back(id);
}

bool Watches::on_timer(sim::Context& context, const Store& store, sim::View tag) {
  if (!tag.is<SyncWatchers>()) return false;
  for (const Id& id : unsynced_) {
    const auto found = watchers_.find(id);
    if (found == watchers_.end()) continue;
    auto& [connection, request, synced] = found->second;
    synced = true;
    // The key stood at the start revision, so its present state tells what a replay of the history would.
    const Store::Key* key = store.find(request.key);
    const bool blocks =
        key != nullptr && key->created == request.created && conflict(key->mode, request.mode);
    if (blocks || store.revision() < request.start) continue;
    context.send(connection, WatchEvent{request.call, request.key});
    watchers_.erase(found);
  }
  unsynced_.clear();
  return true;
}

void Watches::describe(Fields& out) const {
  std::size_t rows = 0;
  for (const auto& [id, watcher] : watchers_) {
    if (++rows > shown_rows) break;
    Fields& row = out.row("watches").add("client", id.second);
    id.first.describe(row);
    row.add("synced", watcher.synced);
  }
  count_the_rest(out, "watches", watchers_.size());
}

}  // namespace locksim::etcd
