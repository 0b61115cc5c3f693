// A challenge, and then the --set lines that make an answer of it.
#include "analysis/challenge/challenge.hpp"

#include "tests/fuzz/round_trip.hpp"

void locksim::fuzz::feed_challenge(std::string_view input) {
  static const protocols::Registry registry = protocols::built_in_protocols();
  const Challenge challenge(read_scenario(take_part(input), "fuzz", registry), registry);
  if (!fits_command_line(input)) return;
  Scenario answer = challenge.scenario();
  set_keys(answer, input, registry);
  for (const Finding& breach : challenge.breaches(answer)) LOCKSIM_ASSERT(!breach.met && !breach.key.empty());
  LOCKSIM_ASSERT(!challenge.goal(answer).protocol().name.empty());
}
