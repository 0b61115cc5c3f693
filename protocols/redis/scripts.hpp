#pragma once

// Redisson's Lua scripts, as a server runs them. The lock is a hash whose one field names the owner, a thread
// of one client, and counts its holds.

#include "protocols/redlock/keyspace.hpp"

namespace locksim::redis {

// RedissonLock.tryLockInnerAsync. If the key is missing or the owner's, it adds a hold and resets the TTL,
// and a fenced lock returns a new token. Otherwise it returns the milliseconds that the key has left.
struct TryLock {
  static constexpr std::string_view kind = "EVAL lock";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId lock{};
  redlock::Value value;  // What the reader is to call the key, if this creates it.
  std::uint64_t owner = 0;
  Duration ttl{};
  bool fenced = false;
  redlock::Wait wait;
  void describe(sim::Fields& out) const {
    wait.describe(out.add("lock", lock).add("owner", owner).add("ttl", ttl));
  }
};

// RedissonLock.unlockInnerAsync. It takes one hold off. If others are left it resets the TTL, and otherwise
// it deletes the key and publishes. It leaves a latch under the request's id, which makes a repeat harmless.
struct Unlock {
  static constexpr std::string_view kind = "EVAL unlock";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId lock{};
  std::uint64_t owner = 0;
  Duration ttl{};
  std::uint64_t request = 0;
  Duration latch_ttl{};               // 0 for no latch.
  std::optional<LeaseId> only_lease;  // A guard that Redisson does not have.
  redlock::Wait wait;
  void describe(sim::Fields& out) const {
    wait.describe(out.add("lock", lock).add("owner", owner).add("request", request));
  }
};

// The watchdog's. It resets the TTL if the key is the owner's.
struct Renew {
  static constexpr std::string_view kind = "EVAL renew";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
  LockId lock{};
  std::uint64_t owner = 0;
  Duration ttl{};
  redlock::Wait wait;
  void describe(sim::Fields& out) const {
    wait.describe(out.add("lock", lock).add("owner", owner).add("ttl", ttl));
  }
};

// The client deletes the latch as soon as it has an answer to its unlock.
struct DropLatch {
  static constexpr std::string_view kind = "DEL latch";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LockId lock{};
  std::uint64_t request = 0;
  void describe(sim::Fields& out) const { out.add("lock", lock).add("request", request); }
};

redlock::Reply evaluate(sim::Context& context, redlock::Keyspace& keys, const TryLock& script);
redlock::Reply evaluate(sim::Context& context, redlock::Keyspace& keys, const Unlock& script);
redlock::Reply evaluate(sim::Context& context, redlock::Keyspace& keys, const Renew& script);
redlock::Reply evaluate(sim::Context& context, redlock::Keyspace& keys, const DropLatch& command);

}  // namespace locksim::redis
