#pragma once

// What only etcd states.

#include "protocols/facts.hpp"

namespace locksim::etcd {

struct EntriesDropped {
  static constexpr std::string_view kind = "EntriesDropped";
  static constexpr std::string_view text = "drops its uncommitted entries {first} to {last} for the leader's";
  std::int64_t first = 0, last = 0;
  void describe(sim::Fields& out) const { out.add("first", first).add("last", last); }
};

struct SnapshotInstalled {
  static constexpr std::string_view kind = "SnapshotInstalled";
  static constexpr std::string_view text = "installs the leader's snapshot at entry {index}";
  std::int64_t index = 0;
  void describe(sim::Fields& out) const { out.add("index", index); }
};

struct RequestTimedOut {
  static constexpr std::string_view kind = "RequestTimedOut";
  static constexpr std::string_view text = "gives up on {client}'s write, which may still commit";
  NodeId client = NodeId::none;
  void describe(sim::Fields& out) const { out.add("client", client); }
};

struct RelayTimedOut {
  static constexpr std::string_view kind = "RelayTimedOut";
  static constexpr std::string_view text =
      "gives up relaying {client}'s keep-alive to {leader} after {waited}";
  static constexpr bool notable = true;
  NodeId client = NodeId::none;
  NodeId leader = NodeId::none;
  Duration waited{};
  void describe(sim::Fields& out) const {
    out.add("client", client).add("leader", leader).add("waited", waited);
  }
};

struct RevokeForwarded {
  static constexpr std::string_view kind = "RevokeForwarded";
  static constexpr std::string_view text = "no longer leads, yet proposes to revoke {client}'s lease";
  static constexpr bool notable = true;
  NodeId client = NodeId::none;
  LeaseId lease = 0;
  void describe(sim::Fields& out) const { out.add("client", client).add("lease", lease); }
};

struct RevokeOrdered {
  static constexpr std::string_view kind = "RevokeOrdered";
  static constexpr std::string_view text = "proposes to revoke {client}'s lease, as the operator asks";
  static constexpr bool notable = true;
  NodeId client = NodeId::none;
  LeaseId lease = 0;
  void describe(sim::Fields& out) const { out.add("client", client).add("lease", lease); }
};

struct HandingOver {
  static constexpr std::string_view kind = "HandingOver";
  static constexpr std::string_view text = "begins to hand its leadership to {successor}";
  static constexpr bool notable = true;
  NodeId successor = NodeId::none;
  void describe(sim::Fields& out) const { out.add("successor", successor); }
};

struct RevokesDropped {
  static constexpr std::string_view kind = "RevokesDropped";
  static constexpr std::string_view text = "cannot confirm that it leads, and revokes nothing";
  static constexpr bool notable = true;
};

}  // namespace locksim::etcd
