#pragma once

#include "scenarios/format/reader.hpp"
#include "tests/fuzz/target.hpp"

namespace locksim::fuzz {

inline void check_round_trip(const Scenario& scenario, const protocols::Registry& registry) {
  const std::string text = write_scenario(scenario, registry);
  LOCKSIM_ASSERT(
      write_scenario(must_accept([&] { return read_scenario(text, "saved", registry); }), registry) == text);
}

}  // namespace locksim::fuzz
