#include "analysis/debug/diagnosis/necessity.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/debug/shrink/pinning.hpp"
#include "analysis/debug/shrink/reduce.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim {

Necessity find_necessity(const Failure& failure, const sim::Limits& limits) {
  const Violation& violation = failure.violation;
  const Duration slack = failure.plan.effective_ttl;
  std::vector<facts::Firing> firings = failure.result.faults;
  std::erase_if(firings, [&](const facts::Firing& firing) { return firing.at > violation.at; });
  const std::vector<Table> tables = pinned_faults(failure.scenario, failure.plan, firings);

  const auto run_with = [&](const std::vector<std::size_t>& places, Duration duration, bool play_on) {
    Scenario scenario = failure.scenario;
    scenario.settings.set(keys::duration, duration);
    scenario.faults.clear();
    for (const std::size_t place : places) scenario.faults.push_back(tables[place]);
    return evaluate(make_plan(scenario, *failure.plan.protocol), failure.result.seed,
                    {.limits = limits, .play_on = play_on});
  };
  const auto enough = [&](const std::vector<std::size_t>& places) {
    const Duration duration = std::min(failure.plan.duration, violation.at.time_since_epoch() + slack);
    const Result result = run_with(places, duration, false);
    return std::ranges::any_of(result.list_of(violation.property), [&](const Violation& other) {
      return other.cause == violation.cause && std::chrono::abs(other.at - violation.at) <= slack &&
             std::ranges::is_permutation(other.clients, violation.clients);
    });
  };

  std::vector<std::size_t> all(firings.size());
  std::iota(all.begin(), all.end(), 0);
  Necessity necessity{.known = all.empty() || enough(all)};
  if (!necessity.known) return necessity;
  const std::vector<std::size_t> needed = reduce(all, enough);
  for (const std::size_t place : all) {
    std::vector<std::size_t> others = needed;
    if (std::erase(others, place) == 0) {
      necessity.spare.push_back(firings[place]);
      continue;
    }
    const Result result = run_with(others, failure.plan.duration, true);
    const Violation* other = Goal{violation.property}.find(result);
    necessity.needed.push_back({firings[place], other != nullptr ? std::optional(*other) : std::nullopt,
                                result.unsettled(violation.property)});
  }
  return necessity;
}

}  // namespace locksim
