// One --set a line.
#include "tests/fuzz/round_trip.hpp"

void locksim::fuzz::feed_set(std::string_view input) {
  if (!fits_command_line(input)) return;
  const protocols::Registry registry = protocols::built_in_protocols();
  Scenario scenario;
  set_keys(scenario, input, registry);
  check_round_trip(scenario, registry);
}
