#pragma once

#include "protocols/etcd/config.hpp"
#include "protocols/protocol.hpp"

namespace locksim::etcd {

// Locks by lease and create revision, as etcd's Go client takes them, on servers that run Raft.
const protocols::Protocol& protocol();

// For a service that keeps its own data in etcd. An empty table gives the defaults.
Config read_config(const Table& table, const protocols::Cluster& cluster);

}  // namespace locksim::etcd
