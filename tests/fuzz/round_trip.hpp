#pragma once

#include "scenarios/format/reader.hpp"
#include "tests/fuzz/target.hpp"

namespace locksim::fuzz {

// One --set a line.
inline void set_keys(Scenario& scenario, std::string_view lines, const protocols::Registry& registry) {
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    set_key(scenario, line.substr(0, line.find('=')), line.substr(line.find('=') + 1), registry);
  }
}

inline void check_round_trip(const Scenario& scenario, const protocols::Registry& registry) {
  const std::string text = write_scenario(scenario, registry);
  LOCKSIM_ASSERT(
      write_scenario(must_accept([&] { return read_scenario(text, "saved", registry); }), registry) == text);
}

}  // namespace locksim::fuzz
