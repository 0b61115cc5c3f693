#include "protocols/redlock/keyspace.hpp"

#include <algorithm>

#include "protocols/redlock/constants.hpp"
#include "protocols/shown_rows.hpp"
#include "sim/error.hpp"

namespace locksim::redlock {

bool is_expired(const Key& key, WallTime now) { return whole_milliseconds(now) > key.deadline; }

std::size_t count_locks(std::span<const Key> keys) {
  return static_cast<std::size_t>(std::ranges::count(keys, Key::Role::lock, &Key::role));
}

void Change::describe(sim::Fields& out) const {
  if (key.role != Key::Role::lock) {
    const char* latch = what == What::set ? "SET unlock latch" : "DEL unlock latch";
    out.add("command", key.role == Key::Role::token_counter ? "INCR token" : latch).add("lock", key.lock);
    return;
  }
  constexpr std::array names{"SET PXAT", "DEL", "DEL (expired)", "SET", "DEL (operator)", "DEL (evicted)"};
  out.add("command", names[static_cast<std::size_t>(what)]);
  if (what != What::other) out.add("lock", key.lock).add("client", key.value.client);
  if (what == What::set) out.add("deadline", key.deadline);
  if (what == What::set && key.count > 0) out.add("holds", key.count);
}

Status Keyspace::execute(sim::Context& context, const Set& command) {
  if (!writable_) return Status::no_replicas;
  // NX refuses even the caller's own value.
  if (find_live(context, command.lock) != nullptr) return Status::refused;
  start_timer(context, {command.lock, command.value}, command.ttl);
  return Status::ok;
}

Status Keyspace::execute(sim::Context& context, const Delete& command) {
  const Key* key = find_live(context, command.lock);
  if (key == nullptr || (command.checked && key->value != command.value)) return Status::refused;
  if (!writable_) return Status::no_replicas;
  apply(context, {Change::What::deleted, command.value.client, *key});
  return Status::ok;
}

Status Keyspace::execute(sim::Context& context, const Extend& command) {
  const Key* key = find_live(context, command.lock);
  const bool allowed = key == nullptr ? command.recreate : key->value == command.value;
  if (!allowed) return Status::refused;
  if (!writable_) return Status::no_replicas;
  start_timer(context, {command.lock, command.value}, command.ttl);
  return Status::ok;
}

Status Keyspace::execute(sim::Context& context, const OtherWrite& /*command*/) {
  if (!writable_) return Status::no_replicas;
  apply(context, {});
  return Status::ok;
}

void Keyspace::delete_keys(sim::Context& context, NodeId client) {
  for (const Key& key : std::vector(keys_)) {
    if (key.value.client == client && !expire_if_needed(context, key))
      apply(context, {Change::What::removed, NodeId::none, key});
  }
}

void Keyspace::evict_all(sim::Context& context) {
  for (const Key& key : std::vector(keys_)) {
    if (!expire_if_needed(context, key)) apply(context, {Change::What::evicted, NodeId::none, key});
  }
}

void Keyspace::sweep(sim::Context& context) {
  std::size_t sampled = 0;
  std::size_t expired = 0;
  do {
    sampled = std::min(keys_.size(), active_expire_cycle_keys_per_loop);
    expired = 0;
    for (std::size_t i = 0; i < sampled; ++i) {
      // Backwards, because a removal moves the last key into the gap.
      if (expires_cursor_ == 0 || expires_cursor_ > keys_.size()) expires_cursor_ = keys_.size();
      if (expire_if_needed(context, keys_[--expires_cursor_])) ++expired;
    }
  } while (expired * 100 > sampled * active_expire_cycle_acceptable_stale);
}

void Keyspace::apply(sim::Context& context, const Change& change) {
  changes_.push_back(change);
  if (change.what == Change::What::other) return;
  if (change.key.role != Key::Role::lock) return apply_beside(context, change);
  Key* key = find(change.key.lock);
  if (change.what != Change::What::set) {
    if (key != nullptr) remove(context, {change.what, change.by, *key});
  } else if (key != nullptr && key->value == change.key.value) {
    *key = change.key;
  } else {
    if (key != nullptr) remove(context, {Change::What::deleted, change.by, *key});
    add(context, change.key, false);
  }
}

void Keyspace::load(sim::Context& context, const std::vector<Key>& keys) {
  if (!keys_.empty()) context.emit(facts::ClaimsCleared{});
  keys_.clear();
  places_.clear();
  beside_.clear();
  for (const Key& key : keys) {
    if (key.role == Key::Role::lock) {
      add(context, key, true);
    } else {
      beside_[key.name()] = key;
    }
  }
}

Snapshot Keyspace::snapshot() const {
  std::vector<Key> all = keys_;
  all.reserve(keys_.size() + beside_.size());
  for (const auto& entry : beside_) all.push_back(entry.second);
  return {std::make_shared<const std::vector<Key>>(std::move(all))};
}

void Keyspace::describe(sim::Fields& out) const {
  out.add("key_count", keys_.size());
  for (const Key& key : std::span(keys_).first(std::min(keys_.size(), shown_rows))) {
    sim::Fields& row = out.row("keys");
    row.add("lock", key.lock).add("client", key.value.client).add("value", key.value.random);
    row.add("deadline", key.deadline);
    if (key.count > 0) row.add("holds", key.count);
  }
  count_the_rest(out, "keys", keys_.size());
}

Key* Keyspace::find(LockId lock) {
  const std::size_t at = sim::index(lock);
  return at < places_.size() && places_[at] != 0 ? &keys_[places_[at] - 1] : nullptr;
}

const Key* Keyspace::find_live(sim::Context& context, LockId lock) {
  const Key* key = find(lock);
  return key == nullptr || expire_if_needed(context, *key) ? nullptr : key;
}

const Key* Keyspace::find_beside(const sim::Context& context, const Key::Name& name) const {
  const auto found = beside_.find(name);
  return found == beside_.end() || is_expired(found->second, context.wall()) ? nullptr : &found->second;
}

// Each server drops the latches that have expired as it goes, and they are last in the map.
void Keyspace::apply_beside(const sim::Context& context, const Change& change) {
  auto latch = beside_.lower_bound({Key::Role::unlock_latch, LockId{}, 0});
  while (latch != beside_.end())
    latch = is_expired(latch->second, context.wall()) ? beside_.erase(latch) : std::next(latch);
  if (change.what == Change::What::set) {
    beside_[change.key.name()] = change.key;
  } else {
    beside_.erase(change.key.name());
  }
}

bool Keyspace::expire_if_needed(sim::Context& context, const Key& key) {
  if (!is_expired(key, context.wall())) return false;
  context.emit(facts::LeaseExpired{"key", key.value.client, key.value.random});
  apply(context, {Change::What::expired, NodeId::none, key});
  return true;
}

void Keyspace::start_timer(sim::Context& context, Key key, Duration ttl) {
  using Why = facts::LeaseRenewed::Why;
  const Why why = find(key.lock) == nullptr ? Why::granted : Why::renewed;
  context.emit(facts::LeaseRenewed{"key", key.value.client, why, key.value.random, ttl});
  key.deadline = whole_milliseconds(context.wall()) + ttl;
  apply(context, {Change::What::set, key.value.client, key});
}

void Keyspace::add(sim::Context& context, const Key& key, bool recovered) {
  LOCKSIM_ASSERT(find(key.lock) == nullptr);
  const std::size_t at = sim::index(key.lock);
  if (at >= places_.size()) places_.resize(at + 1);
  keys_.push_back(key);
  places_[at] = static_cast<std::uint32_t>(keys_.size());
  context.emit(facts::ClaimAdded{
      .lock = key.lock, .client = key.value.client, .lease = key.value.random, .recovered = recovered});
}

void Keyspace::remove(sim::Context& context, const Change& change) {
  const Key& key = change.key;
  const std::uint32_t place = places_[sim::index(key.lock)];
  keys_[place - 1] = keys_.back();
  places_[sim::index(keys_.back().lock)] = place;
  places_[sim::index(key.lock)] = 0;
  keys_.pop_back();

  using Why = facts::ClaimRemoved::Why;
  Why why = change.by == key.value.client ? Why::released : Why::deleted_by_another;
  if (change.what == Change::What::expired) why = Why::lease_ended;
  if (change.what == Change::What::removed) why = Why::deleted_by_operator;
  if (change.what == Change::What::evicted) why = Why::evicted;
  context.emit(facts::ClaimRemoved{
      .lock = key.lock, .client = key.value.client, .lease = key.value.random, .why = why, .by = change.by});
}

}  // namespace locksim::redlock
