#pragma once

#include <memory>
#include <vector>

#include "protocols/facts.hpp"
#include "protocols/redlock/commands.hpp"
#include "sim/process.hpp"

namespace locksim::redlock {

struct Key {
  LockId lock{};
  Value value;
  WallTime deadline;  // Absolute, in whole milliseconds, on disk and on replicas too.
};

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
  void describe(sim::Fields& out) const { out.add("keys", keys->size()); }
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

  // Takes over a primary's write, whatever this server's clock says.
  void apply(sim::Context& context, const Change& change);
  // Replaces all keys.
  void load(sim::Context& context, const std::vector<Key>& keys);
  Snapshot snapshot() const { return {std::make_shared<const std::vector<Key>>(keys_)}; }

  std::size_t size() const { return keys_.size(); }
  // The writes since the caller last cleared this.
  std::vector<Change>& changes() { return changes_; }
  void describe(sim::Fields& out) const;

 private:
  Key* find(LockId lock);
  // As find, after expireIfNeeded.
  Key* find_live(sim::Context& context, LockId lock);
  bool expire_if_needed(sim::Context& context, const Key& key);
  void start_timer(sim::Context& context, LockId lock, const Value& value, Duration ttl);
  void add(sim::Context& context, const Key& key, bool recovered);
  void remove(sim::Context& context, const Change& change);

  std::vector<Key> keys_;
  std::vector<std::uint32_t> places_;  // By lock: its place in keys_ plus 1, or 0.
  std::size_t expires_cursor_ = 0;
  std::vector<Change> changes_;
};

// A key is still alive during the millisecond of its deadline.
bool is_expired(const Key& key, WallTime now);

}  // namespace locksim::redlock
