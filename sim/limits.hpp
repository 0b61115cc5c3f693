#pragma once

#include <cstdint>

namespace locksim::sim {

// Well above real use. They end runs that would never end, the same way on every machine.
struct Limits {
  std::uint64_t events_per_instant = 2'000'000;
  std::uint64_t events_per_boot = 5'000'000;
  std::uint64_t events_per_run = 500'000'000;  // --max-events
  std::uint64_t packets_in_flight = 2'000'000;
  std::uint64_t held_by_pause = 1'000'000;
};

}  // namespace locksim::sim
