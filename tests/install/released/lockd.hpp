#pragma once

#include "protocols/protocol.hpp"

namespace lockd {

// One server that keeps leases in memory, and clients that poll it.
const locksim::protocols::Protocol& protocol();

}  // namespace lockd
