#pragma once

#include "protocols/protocol.hpp"

namespace locksim::etcd {

// Locks by lease and create revision, as etcd's Go client takes them, on servers that run Raft.
const protocols::Protocol& protocol();

}  // namespace locksim::etcd
