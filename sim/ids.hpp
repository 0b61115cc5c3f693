#pragma once

#include <cstddef>
#include <cstdint>

namespace locksim::sim {

// Nodes count from 0 in the order that they were added.
enum class NodeId : std::uint32_t { none = UINT32_MAX };
// One end of a connection. Never reused in a run, and ordered by age.
enum class ConnectionId : std::uint64_t { none = 0 };
enum class TimerId : std::uint64_t { none = 0 };
// Counts from 1 in the order of the records.
enum class EventId : std::uint64_t { none = 0 };
// The number of something that only the layers above can name.
enum class Label : std::uint32_t { none = UINT32_MAX };
// 0 to 31.
using Port = std::uint8_t;

constexpr std::size_t index(NodeId id) { return static_cast<std::size_t>(id); }
constexpr std::size_t index(Label label) { return static_cast<std::size_t>(label); }
constexpr NodeId node_id(std::size_t index) { return static_cast<NodeId>(index); }

}  // namespace locksim::sim
