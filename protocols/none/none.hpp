#pragma once

#include "protocols/protocol.hpp"

namespace locksim::none {

// No lock at all: every acquire succeeds at once. The baseline that shows what a lock buys.
const protocols::Protocol& protocol();

}  // namespace locksim::none
