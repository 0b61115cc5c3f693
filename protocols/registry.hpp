#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "protocols/protocol.hpp"

namespace locksim::protocols {

// A program that embeds locksim may append protocols of its own. The pointers must outlive their use.
using Registry = std::vector<const Protocol*>;

Registry built_in_protocols();

// Those that are compared unless others are named, and that `[expect.all]` speaks of.
inline constexpr std::array<std::string_view, 3> default_protocols{"redlock", "zookeeper", "etcd"};

// Ignores case. Throws InputError, which lists the names.
const Protocol& find_protocol(const Registry& registry, std::string_view name);

}  // namespace locksim::protocols
