#pragma once

#include <memory>

#include "protocols/protocol.hpp"
#include "protocols/zookeeper/config.hpp"

namespace locksim::zookeeper {

// The config must outlive it.
std::unique_ptr<protocols::LockClient> make_client(const Config& config,
                                                   const protocols::ClientOptions& options);

}  // namespace locksim::zookeeper
