#pragma once

#include "protocols/protocol.hpp"

namespace locksim::zookeeper {

// Locks made of ephemeral znodes, on a ZooKeeper ensemble that replicates by Zab.
const protocols::Protocol& protocol();

}  // namespace locksim::zookeeper
