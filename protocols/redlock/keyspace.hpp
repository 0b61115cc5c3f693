#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "protocols/facts.hpp"
#include "protocols/redlock/commands.hpp"
#include "sim/process.hpp"

namespace locksim::redlock {

struct Key {
  // Redisson keeps two other kinds of key beside a lock's own.
  enum class Role : std::uint8_t { lock, token_counter, unlock_latch };
  using Name = std::tuple<Role, LockId, std::uint64_t>;

  LockId lock{};
  Value value;
  WallTime deadline;  // Absolute, in whole milliseconds, on disk and on replicas too.
  // Redisson's lock is a hash with one field. Its `value` then only tells the reader which acquire made it.
  // A latch has its request's id in `owner`, and the counter has its number in `count`.
  std::uint64_t owner = 0;
  std::int64_t count = 0;
  Role role = Role::lock;

  Name name() const { return {role, lock, role == Role::unlock_latch ? owner : 0}; }
};

std::size_t count_locks(std::span<const Key> keys);

// One write, as the append-only file and the replicas get it.
struct Change {
  static constexpr std::string_view kind = "Change";
  enum class What : std::uint8_t { set, deleted, expired, other, removed, evicted };
  What what = What::other;
  NodeId by = NodeId::none;
  Key key;
  void describe(sim::Fields& out) const;
};

// An RDB file.
struct Snapshot {
  static constexpr std::string_view kind = "RDB";
  std::shared_ptr<const std::vector<Key>> keys;
  void describe(sim::Fields& out) const { out.add("keys", count_locks(*keys)); }
};

// One server's lock keys. They expire by its wall clock: when a command touches them, or in a sweep.
class Keyspace {
 public:
  Status execute(sim::Context& context, const Set& command);
  Status execute(sim::Context& context, const Delete& command);
  Status execute(sim::Context& context, const Extend& command);
  Status execute(sim::Context& context, const OtherWrite& command);
  // An operator's DEL of the client's keys.
  void delete_keys(sim::Context& context, NodeId client);
  void evict_all(sim::Context& context);
  // activeExpireCycle
  void sweep(sim::Context& context);

  // For scripts. The key is null if it is missing or has expired, and valid until the next write.
  const Key* find_live(sim::Context& context, LockId lock);
  const Key* find_beside(const sim::Context& context, const Key::Name& name) const;
  // Writes a lock's key, with a deadline of `ttl` from now.
  void start_timer(sim::Context& context, Key key, Duration ttl);
  // Under min-replicas-to-write, a command or script fails at its first write. Keys still expire.
  void allow_writes(bool allowed) { writable_ = allowed; }
  bool writable() const { return writable_; }

  // Takes over a primary's write, whatever this server's clock says.
  void apply(sim::Context& context, const Change& change);
  // Replaces all keys.
  void load(sim::Context& context, const std::vector<Key>& keys);
  Snapshot snapshot() const;

  // Of the locks' own keys.
  std::size_t size() const { return keys_.size(); }
  // The writes since the caller last cleared this.
  std::vector<Change>& changes() { return changes_; }
  void describe(sim::Fields& out) const;

 private:
  Key* find(LockId lock);
  bool expire_if_needed(sim::Context& context, const Key& key);
  void apply_beside(const sim::Context& context, const Change& change);
  void add(sim::Context& context, const Key& key, bool recovered);
  void remove(sim::Context& context, const Change& change);

  std::vector<Key> keys_;
  std::vector<std::uint32_t> places_;  // By lock: its place in keys_ plus 1, or 0.
  std::size_t expires_cursor_ = 0;
  std::map<Key::Name, Key> beside_;  // Counters and latches.
  std::vector<Change> changes_;
  bool writable_ = true;
};

// A key is still alive during the millisecond of its deadline.
bool is_expired(const Key& key, WallTime now);

}  // namespace locksim::redlock
