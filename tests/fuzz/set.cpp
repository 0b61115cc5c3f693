// One --set a line.
#include "tests/fuzz/round_trip.hpp"

void locksim::fuzz::feed(std::string_view input) {
  if (!fits_command_line(input)) return;
  const protocols::Registry registry = protocols::built_in_protocols();
  Scenario scenario;
  while (!input.empty()) {
    const std::string_view line = take_line(input);
    set_key(scenario, line.substr(0, line.find('=')), line.substr(line.find('=') + 1), registry);
  }
  check_round_trip(scenario, registry);
}
