#include "protocols/etcd/store.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace locksim::etcd {
namespace {

static_assert(std::has_unique_object_representations_v<Command>, "padding would reach the history's hash");

// The first key that was not created before `revision`.
auto place(auto& queue, Revision revision) {
  return std::partition_point(queue.begin(), queue.end(),
                              [revision](const Store::Key& key) { return key.created < revision; });
}

auto key_of(auto& lease, LockId lock) {
  return std::find_if(lease.keys.begin(), lease.keys.end(),
                      [lock](const auto& key) { return key.first == lock; });
}

Response found(const Store::Key* key) {
  if (key == nullptr) return {};
  return {.mode = key->mode, .owner = key->client, .lease = key->name.lease, .created = key->created};
}

}  // namespace

std::string_view name(Command::Op op) {
  constexpr std::array names{"empty",  "publish",     "grant",      "revoke", "lock",
                             "unlock", "store count", "downgrade",  "put",    "remove",
                             "swap",   "delete",      "checkpoint", "revoke"};
  return names[static_cast<std::size_t>(op)];
}

Response Store::apply(const raft::Entry& entry, std::vector<Change>& changes) {
  applied_ = {entry.term, applied_.index + 1};
  history_ = sim::fold(history_, static_cast<std::uint64_t>(entry.term));
  const Command command = Command::decode(entry.command);
  // The rest of a command follows from its request id, so this much tells entries apart on any byte order.
  history_ = sim::fold(history_, command.request);

  Response response;
  const std::size_t earlier_changes = changes.size();
  bool wrote = false;
  switch (command.op) {
    case Command::Op::empty:
    case Command::Op::publish:
      break;
    case Command::Op::grant:
      leases_.try_emplace(command.lease,
                          Lease{sim::node_id(command.subject), std::chrono::seconds(command.argument), {}});
      response.lease = command.lease;
      break;
    case Command::Op::revoke:
      revoke(command.lease, Change::Kind::revoked, changes);
      break;
    case Command::Op::remove_lease:
      revoke(command.lease, Change::Kind::removed, changes);
      break;
    case Command::Op::lock:
      response = lock(command, changes);
      break;
    case Command::Op::unlock:
      if (command.argument == 0 || found(find(command.key())).created == command.argument)
        unlock(command.key(), Change::Kind::deleted, changes);
      break;
    case Command::Op::checkpoint:
      if (const auto lease = leases_.find(command.lease); lease != leases_.end())
        lease->second.remaining = std::chrono::seconds(command.argument);
      break;
    case Command::Op::remove:
      unlock(command.key(), Change::Kind::removed, changes);
      break;
    case Command::Op::store_count:
    case Command::Op::downgrade:
      response.succeeded = update(command, changes);
      break;
    case Command::Op::put:
      wrote = true;
      break;
    case Command::Op::swap:
      wrote = response.succeeded = swap_record(command, changes);
      break;
    case Command::Op::delete_record:
      wrote = delete_record(command.key().lock, changes);
      break;
  }
  // One revision for the whole entry, and none if it changed no key.
  if (wrote || changes.size() > earlier_changes) ++revision_;
  response.revision = revision_;
  return response;
}

Response Store::range(const Range& request) const {
  Response response =
      found(request.before ? blocker(request.key.lock, *request.before, request.mode) : find(request.key));
  response.call = request.call;
  response.revision = revision_;
  return response;
}

const Store::Key* Store::find(KeyName name) const {
  const auto lease = leases_.find(name.lease);
  if (lease == leases_.end()) return nullptr;
  const auto key = key_of(lease->second, name.lock);
  return key == lease->second.keys.end() ? nullptr : &*place(queues_[sim::index(name.lock)], key->second);
}

// The queue rule: a writer waits for any earlier key, and a reader for earlier writers' only.
const Store::Key* Store::blocker(LockId lock, Revision before, Mode mode) const {
  if (sim::index(lock) >= queues_.size()) return nullptr;
  const std::vector<Key>& queue = queues_[sim::index(lock)];
  const auto key = std::find_if(std::make_reverse_iterator(place(queue, before)), queue.rend(),
                                [mode](const Key& earlier) { return conflict(mode, earlier.mode); });
  return key == queue.rend() ? nullptr : &*key;
}

Response Store::lock(const Command& command, std::vector<Change>& changes) {
  const KeyName name = command.key();
  const auto lease = leases_.find(name.lease);
  if (lease == leases_.end()) return {.error = Error::lease_not_found};
  if (sim::index(name.lock) >= queues_.size()) queues_.resize(sim::index(name.lock) + 1);
  std::vector<Key>& queue = queues_[sim::index(name.lock)];

  const Key* key = nullptr;
  if (const auto known = key_of(lease->second, name.lock); known != lease->second.keys.end()) {
    key = &*place(queue, known->second);
  } else {
    key = &queue.emplace_back(Key{name, revision_ + 1, lease->second.client, command.mode});
    lease->second.keys.emplace_back(name.lock, key->created);
    changes.push_back({Change::Kind::created, *key});
  }
  Response response = found(key);
  response.succeeded = blocker(name.lock, key->created, key->mode) == nullptr;
  return response;
}

void Store::unlock(KeyName name, Change::Kind kind, std::vector<Change>& changes) {
  const auto lease = leases_.find(name.lease);
  if (lease == leases_.end()) return;
  const auto key = key_of(lease->second, name.lock);
  if (key == lease->second.keys.end()) return;
  changes.push_back({kind, erase(name.lock, key->second)});
  lease->second.keys.erase(key);
}

bool Store::update(const Command& command, std::vector<Change>& changes) {
  const Key* current = find(command.key());
  if (current == nullptr || current->created != command.argument) return false;
  Key& key = *place(queues_[sim::index(current->name.lock)], current->created);
  ++key.version;
  if (command.op == Command::Op::downgrade && key.mode == Mode::write) {
    // The key keeps its create revision, so no queued writer can slip in between.
    key.mode = Mode::read;
    changes.push_back({Change::Kind::downgraded, key});
  } else {
    if (command.op == Command::Op::store_count) key.count = command.count;
    changes.push_back({Change::Kind::counted, key});
  }
  return true;
}

void Store::revoke(LeaseId id, Change::Kind kind, std::vector<Change>& changes) {
  const auto lease = leases_.find(id);
  if (lease == leases_.end()) return;
  for (const auto& [lock, created] : lease->second.keys) {
    changes.push_back({kind, erase(lock, created)});
  }
  leases_.erase(lease);
}

Store::Key Store::erase(LockId lock, Revision created) {
  std::vector<Key>& queue = queues_[sim::index(lock)];
  const auto position = place(queue, created);
  LOCKSIM_ASSERT(position != queue.end() && position->created == created);
  const Key key = *position;
  queue.erase(position);
  return key;
}

void Store::describe(Fields& out) const {
  out.add("applied", applied_.index).add("revision", revision_);
  std::size_t rows = 0, all = 0;
  for (const std::vector<Key>& queue : queues_) {
    all += queue.size();
    for (const Key& key : queue) {
      if (++rows > shown_rows) break;
      Fields& row = out.row("keys");
      key.name.describe(row);
      row.add("owner", key.client).add("create_revision", key.created).add("mode", name(key.mode));
      row.add("count", key.count).add("version", key.version);
    }
  }
  count_the_rest(out, "keys", all);
  rows = 0;
  for (const auto& [lock, record] : records_) {
    if (++rows > shown_rows) break;
    record.describe(out.row("records").add("lock", lock));
  }
  count_the_rest(out, "records", records_.size());
}

}  // namespace locksim::etcd
