#pragma once

#include "protocols/protocol.hpp"

namespace locksim::queue {

// An ordered queue with one consumer for each partition. It is a textbook model, not one of any product.
const protocols::Protocol& protocol();

}  // namespace locksim::queue
