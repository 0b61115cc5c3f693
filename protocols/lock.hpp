#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "sim/ids.hpp"
#include "sim/time.hpp"

namespace locksim {

using sim::NodeId;

// Locks count from 0. The scenario knows their names.
using LockId = sim::Label;
// What a lock is held under: a ZooKeeper session, an etcd lease, or the value of a Redis key.
// Unique among one client's leases, across its restarts too.
using LeaseId = std::uint64_t;
// A fencing token.
using Token = std::int64_t;

enum class Mode : std::uint8_t { write, read };

constexpr bool conflict(Mode a, Mode b) { return a == Mode::write || b == Mode::write; }
constexpr std::string_view name(Mode mode) { return mode == Mode::write ? "write" : "read"; }

// When a client's lease ends by its own reckoning, on the clock that it uses for that.
using Deadline = std::variant<MonotonicTime, WallTime>;

}  // namespace locksim
