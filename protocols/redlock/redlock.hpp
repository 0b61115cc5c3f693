#pragma once

#include "protocols/protocol.hpp"

namespace locksim::redlock {

// Redlock: a client holds a lock while its key stands on a quorum of independent Redis servers.
const protocols::Protocol& protocol();

}  // namespace locksim::redlock
