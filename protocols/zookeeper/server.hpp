#pragma once

#include <memory>

#include "protocols/zookeeper/config.hpp"
#include "sim/process.hpp"

namespace locksim::zookeeper {

// A voter or an observer, by its id. The config must outlive it.
std::unique_ptr<sim::Process> make_server(const Config& config, sim::NodeId id);

}  // namespace locksim::zookeeper
