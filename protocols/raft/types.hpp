#pragma once

#include <array>
#include <cstdint>

#include "sim/ids.hpp"

namespace locksim::raft {

using sim::NodeId;

using Term = std::int64_t;
// Entries count from 1.
using Index = std::int64_t;

// What the service wants replicated. Raft does not look inside. All zeros is a new leader's empty entry.
using Command = std::array<std::uint64_t, 4>;

struct Entry {
  Term term = 0;
  Command command{};
  bool operator==(const Entry&) const = default;
};

// Names an entry. The order is Raft's "more up to date" (section 5.4.1).
struct Position {
  Term term = 0;
  Index index = 0;
  bool operator==(const Position&) const = default;
  bool operator<(const Position& other) const {
    return term != other.term ? term < other.term : index < other.index;
  }
};

// The term and the vote must be on disk before any message that rests on them leaves.
struct HardState {
  Term term = 0;
  NodeId vote = NodeId::none;
  Index commit = 0;
};

}  // namespace locksim::raft
