#pragma once

#include "protocols/etcd/config.hpp"
#include "protocols/etcd/lessor.hpp"
#include "protocols/etcd/proposals.hpp"
#include "protocols/etcd/read_loop.hpp"

namespace locksim::etcd {

// What the parts of a server share.
struct Member {
  bool leads() const { return leader == self; }
  // ensureLeadership, from 3.5.13. A recent tick passes for proof, though after a pause it proves nothing.
  bool must_confirm_leadership(const sim::Context& context) const {
    return config.version != Version::v3_4 &&
           context.monotonic() >= latest_tick + active_ticks * config.heartbeat;
  }

  Config config;
  NodeId self;
  raft::Raft raft;
  Proposals proposals;
  ReadLoop reads;
  Store store;
  Lessor lessor;
  // As of the last Ready. While the disk stalls, Raft itself may know better.
  NodeId leader = NodeId::none;
  MonotonicTime latest_tick;
};

}  // namespace locksim::etcd
