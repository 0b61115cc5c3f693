#include "analysis/debug/hunt/hunt.hpp"

#include <fmt/core.h>

namespace locksim {

Hunt hunt(const Scenario& scenario, const protocols::Protocol& protocol, const HuntOptions& options) {
  const Plan plan = make_plan(scenario, protocol);
  // This many are enough to find out that a scenario is too short, and cost a long search nothing.
  constexpr std::uint64_t most_played_on = 100;
  const auto variant_of = [&](std::uint64_t seed) {
    return options.swarm ? swarm_variant(scenario, seed) : SwarmVariant{scenario, {}};
  };
  const auto play = [&](std::uint64_t offset) {
    const std::uint64_t seed = options.first_seed + offset;
    const RunOptions run_options{
        .violations = 1, .limits = options.limits, .play_on = offset < most_played_on};
    try {
      if (!options.swarm) return evaluate(plan, seed, run_options);
      return evaluate(make_plan(variant_of(seed).scenario, protocol), seed, run_options);
    } catch (const std::exception&) {
      if (options.on_error) options.on_error(seed, variant_of(seed).changes);
      throw;
    }
  };

  Hunt outcome{.notes = plan.notes};
  for (std::size_t fault = 0; fault < plan.faults.size(); ++fault) outcome.never_fired.push_back(fault);
  in_parallel(options.seeds, options.parallel, play, [&](std::uint64_t offset, const Result& result) {
    const std::optional<Property> property = options.goal.property;
    if (property && result.verdict(*property) == Verdict::not_applicable) {
      throw InputError(fmt::format("{} does not apply to {}", name(*property), protocol.name));
    }
    ++outcome.runs;
    if (offset < most_played_on) ++outcome.runs_played_on;
    if (property ? result.unsettled(*property) : !result.settled()) ++outcome.runs_unsettled;
    if (!result.exercised()) ++outcome.runs_without_grant;
    if (!result.losses.empty()) ++outcome.runs_with_loss;
    std::erase_if(outcome.never_fired, [&](std::size_t fault) { return result.fired[fault] > 0; });
    if (const Violation* violation = options.goal.find(result)) {
      outcome.find = Find{result.seed, variant_of(result.seed), *violation};
    } else if (!result.violations.empty()) {
      ++outcome.runs_failing_otherwise;
    }
    return !outcome.find;
  });
  return outcome;
}

}  // namespace locksim
