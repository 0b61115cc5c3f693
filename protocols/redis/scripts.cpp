#include "protocols/redis/scripts.hpp"

#include "protocols/redlock/constants.hpp"

namespace locksim::redis {
namespace {

using redlock::Change;
using redlock::Key;
using redlock::Keyspace;
using redlock::Reply;
using redlock::Status;

Key latch_key(LockId lock, std::uint64_t request) {
  return {.lock = lock, .owner = request, .role = Key::Role::unlock_latch};
}

// The counter is an ordinary key, so it goes back whenever the server's data does.
Token next_token(sim::Context& context, Keyspace& keys, LockId lock) {
  Key counter{.lock = lock, .deadline = WallTime::max(), .role = Key::Role::token_counter};
  const Key* stored = keys.find_beside(context, counter.name());
  counter.count = (stored != nullptr ? stored->count : 0) + 1;
  keys.apply(context, {Change::What::set, NodeId::none, counter});
  return counter.count;
}

void add_holds(sim::Context& context, Keyspace& keys, Key key, int holds, Duration ttl) {
  const bool stood = key.count > 0;
  key.count += holds;
  keys.start_timer(context, key, ttl);
  if (stood) context.emit(facts::HoldsCounted{key.lock, key.value.client, key.value.random, key.count});
}

}  // namespace

Reply evaluate(sim::Context& context, Keyspace& keys, const TryLock& script) {
  const Key* found = keys.find_live(context, script.lock);
  if (found != nullptr && found->owner != script.owner) {
    const Duration left = found->deadline - redlock::whole_milliseconds(context.wall());
    return {.status = Status::refused, .integer = left / 1ms};
  }
  if (!keys.writable()) return {Status::no_replicas};
  const Key key =
      found != nullptr ? *found : Key{.lock = script.lock, .value = script.value, .owner = script.owner};
  Reply reply{.lease = key.value.random};
  if (script.fenced) reply.integer = next_token(context, keys, script.lock);
  add_holds(context, keys, key, 1, script.ttl);
  return reply;
}

Reply evaluate(sim::Context& context, Keyspace& keys, const Unlock& script) {
  Key latch = latch_key(script.lock, script.request);
  if (keys.find_beside(context, latch.name()) != nullptr) return {};
  const Key* key = keys.find_live(context, script.lock);
  if (key == nullptr || key->owner != script.owner ||
      key->value.random != script.only_lease.value_or(key->value.random)) {
    return {Status::refused};
  }
  if (!keys.writable()) return {Status::no_replicas};
  if (key->count > 1) {
    add_holds(context, keys, *key, -1, script.ttl);
  } else {
    keys.apply(context, {Change::What::deleted, key->value.client, *key});
  }
  if (script.latch_ttl > 0s) {
    latch.deadline = redlock::whole_milliseconds(context.wall()) + script.latch_ttl;
    keys.apply(context, {Change::What::set, NodeId::none, latch});
  }
  return {};
}

Reply evaluate(sim::Context& context, Keyspace& keys, const Renew& script) {
  const Key* key = keys.find_live(context, script.lock);
  if (key == nullptr || key->owner != script.owner) return {Status::refused};
  if (!keys.writable()) return {Status::no_replicas};
  keys.start_timer(context, *key, script.ttl);
  return {};
}

Reply evaluate(sim::Context& context, Keyspace& keys, const DropLatch& command) {
  if (!keys.writable()) return {Status::no_replicas};
  const Key latch = latch_key(command.lock, command.request);
  if (keys.find_beside(context, latch.name()) == nullptr) return {Status::refused};
  keys.apply(context, {Change::What::deleted, NodeId::none, latch});
  return {};
}

}  // namespace locksim::redis
