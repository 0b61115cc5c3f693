#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "protocols/lock.hpp"
#include "protocols/zab/types.hpp"

namespace locksim::zookeeper {

using sim::ConnectionId;
using sim::Fields;
using zab::Zxid;

using SessionId = LeaseId;

// A znode's name. Each lock has a parent node, and its children sort in the order of the queue.
struct Path {
  // In place of a sequence number.
  static constexpr std::int32_t parent = -1;      // The lock's parent node itself.
  static constexpr std::int32_t fixed = -2;       // The one child that the herd recipe fights over.
  static constexpr std::int32_t sequential = -3;  // In a create: the leader is to append the next number.
  static constexpr std::int32_t highest = INT32_MAX;

  LockId lock = LockId::none;  // None for a persistent node that has nothing to do with locks.
  std::int32_t sequence = parent;
  Mode mode = Mode::write;
  std::uint64_t guid = 0;  // A protected create's prefix, or 0.

  auto operator<=>(const Path&) const = default;
  // Whether its number may be another node's too, or has wrapped round.
  bool out_of_order() const { return sequence == highest || sequence < sequential; }
  // The last part, as in "_c_1f3a9c2e-lock-0000000007".
  std::string name() const;
  void describe(Fields& out) const;
};

struct Stat {
  Zxid czxid = 0;
  SessionId ephemeral_owner = 0;
};

// An ephemeral child of a lock's parent.
struct Znode {
  Path path;
  Stat stat;
  Zxid mzxid = 0;
  Zxid place = 0;  // The czxid of the first node to have had its sequence number.
  std::int32_t version = 0;
  // Its data.
  NodeId client = NodeId::none;
  std::int32_t count = 1;
};

// Sorted by path. A client may act only on the paths, which are all that getChildren returns.
using Children = std::vector<Znode>;

// The first child that does not sort before the path.
Children::const_iterator lower_bound(const Children& children, const Path& path);
const Znode* find(const Children& children, const Path& path);
const Znode* find_guid(const Children& children, std::uint64_t guid);

}  // namespace locksim::zookeeper
