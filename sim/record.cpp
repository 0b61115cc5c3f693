#include "sim/record.hpp"

#include <array>

namespace locksim::sim {

std::string_view name(RecordKind kind) {
  constexpr std::array names{"fact", "start", "stop",      "pause",    "resume", "send",   "deliver", "stall",
                             "drop", "timer", "connected", "accepted", "closed", "synced", "signal"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name(CloseReason reason) {
  constexpr std::array names{"closed", "reset", "refused", "timed out"};
  return names.at(static_cast<std::size_t>(reason));
}

}  // namespace locksim::sim
