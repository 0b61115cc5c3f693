#pragma once

#include "protocols/protocol.hpp"

namespace locksim::postgres {

// A lock in the database: an advisory lock, a row lock or a lease row, with standbys and PgBouncer if wanted.
const protocols::Protocol& protocol();

}  // namespace locksim::postgres
