// One line of [expect] a line, as PROTOCOL KEY=VALUE. They are judged against a run.
#include <algorithm>

#include "analysis/expect/expectations.hpp"
#include "analysis/run.hpp"
#include "scenarios/format/reader.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_expect(std::string_view input) {
  static const protocols::Registry registry = protocols::built_in_protocols();
  static const Scenario unlocked = read_scenario("duration = '5s'\nclients = [{ count = 3 }]", "f", registry);
  static const Result result = evaluate(make_plan(unlocked, protocols::find_protocol(registry, "none")), 1);
  Scenario scenario = unlocked;
  while (!input.empty()) {
    std::string_view line = take_line(input);
    const auto take_until = [&line](char mark) {
      std::string word(line.substr(0, line.find(mark)));
      line.remove_prefix(std::min(word.size() + 1, line.size()));
      return word;
    };
    scenario.expectations.push_back({take_until(' '), take_until('='), std::string(line)});
  }
  Summary summary;
  summary.add(result);
  for (Expectations& expectations : Expectations::of(scenario, registry)) {
    expectations.add(result);
    for (const Finding& finding : expectations.judge(summary, {})) LOCKSIM_ASSERT(!finding.key.empty());
  }
}
