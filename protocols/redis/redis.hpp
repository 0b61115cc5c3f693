#pragma once

#include "protocols/protocol.hpp"

namespace locksim::redis {

// A lock as most teams run it: one key on a Redis primary, with asynchronous replicas and Sentinel failover.
const protocols::Protocol& protocol();

}  // namespace locksim::redis
