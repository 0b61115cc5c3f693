#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "sim/ids.hpp"
#include "sim/payload.hpp"
#include "sim/time.hpp"

namespace locksim::zab {

using sim::ConnectionId;
using sim::Fields;
using sim::NodeId;

// ZooKeeper's constants, under its names.
inline constexpr Duration finalize_wait = 200ms;
inline constexpr Duration min_notification_interval = 200ms;
inline constexpr Duration max_notification_interval = 60s;
inline constexpr Duration cnx_timeout = 5s;
inline constexpr int leader_connect_tries = 5;
inline constexpr Duration leader_connect_delay_during_retry = 100ms;
inline constexpr std::int64_t commit_log_count = 500;

inline constexpr sim::Port quorum_port = 1;
inline constexpr sim::Port election_port = 2;

using Epoch = std::int64_t;
// The epoch in the high 32 bits, and a counter in the low 32.
using Zxid = std::int64_t;

constexpr Zxid make_zxid(Epoch epoch, std::int64_t counter) { return epoch << 32 | counter; }
constexpr Epoch epoch_of(Zxid zxid) { return zxid >> 32; }
// As ZooKeeper's logs print zxids and session ids.
std::string hex(std::uint64_t number);

// Voters are nodes 0 to voters - 1. Observers come after them.
struct Config {
  NodeId self{};
  int voters = 0;
  int observers = 0;
  int quorum = 0;
  Duration tick{};
  Duration init_timeout{};  // initLimit ticks.
  Duration sync_timeout{};  // syncLimit ticks.

  bool votes(NodeId node) const { return static_cast<int>(node) < voters; }
  std::size_t peers() const { return static_cast<std::size_t>(voters) + static_cast<std::size_t>(observers); }
};

// Zab orders transactions and ships images of the state. It looks inside neither.
using Txn = sim::Box<48>;
using Image = std::shared_ptr<const void>;

struct Entry {
  Zxid zxid = 0;
  std::uint64_t digest = 0;  // Of the transaction's content.
  Txn txn;
  void describe(Fields& out) const;
};

// The end of a prefix of the history.
struct Position {
  std::int64_t index = 0;
  Zxid zxid = 0;
  std::uint64_t history = 0;  // A hash of the whole prefix.
};

struct Snapshot {
  Position at;
  Image image;  // Null for the empty state.
};

}  // namespace locksim::zab
