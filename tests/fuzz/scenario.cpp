// A scenario file.
#include "tests/fuzz/round_trip.hpp"

void locksim::fuzz::feed(std::string_view input) {
  const protocols::Registry registry = protocols::built_in_protocols();
  check_round_trip(read_scenario(input, "fuzz", registry), registry);
}
