#pragma once

#include "protocols/protocol.hpp"

namespace locksim::kubernetes {

// client-go's leader election on a Lease, through API servers that keep it in etcd.
const protocols::Protocol& protocol();

}  // namespace locksim::kubernetes
