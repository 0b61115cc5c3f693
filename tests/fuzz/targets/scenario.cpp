// A scenario file.
#include "scenarios/format/keys.hpp"
#include "scenarios/planning/plan.hpp"
#include "tests/fuzz/round_trip.hpp"

void locksim::fuzz::feed_scenario(std::string_view input) {
  const protocols::Registry registry = protocols::built_in_protocols();
  const Scenario scenario = read_scenario(input, "fuzz", registry);
  check_round_trip(scenario, registry);
  make_plan(scenario, protocols::find_protocol(registry, scenario.settings.text(keys::protocol)));
}
