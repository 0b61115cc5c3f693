// One --vary.
#include "analysis/study/sweep/axis.hpp"
#include "scenarios/format/reader.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_vary(std::string_view input) {
  if (!fits_command_line(input)) return;
  const protocols::Registry registry = protocols::built_in_protocols();
  Scenario scenario{.clients = {Table()}, .faults = {Table()}};
  const std::vector texts{std::string(input)};
  const sweep::Axis axis =
      sweep::parse_axes(texts, {.scenario = scenario, .registry = registry, .most_rows = 50}).at(0);
  LOCKSIM_ASSERT(!axis.values.empty());
  for (const sweep::Value& value : axis.values) {
    if (!value.text.empty()) must_accept([&] { set_key(scenario, axis.key, value.text, registry); });
  }
}
