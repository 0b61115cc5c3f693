#include "analysis/debug/diagnosis/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/text.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim {
namespace {

std::uint64_t other_seeds(const Failure& failure, const RemedyOptions& options) {
  constexpr std::uint64_t events_of_a_long_run = 30'000;
  return options.other_seeds.value_or(failure.result.metrics.events < events_of_a_long_run ? 100 : 20);
}

void run_remedy(Remedy& remedy, const Failure& failure, const protocols::Registry& registry,
                const RemedyOptions& options, const std::function<void(std::uint64_t)>& progress) {
  Scenario scenario = failure.scenario;
  for (const std::string& change : remedy.changes) {
    const std::size_t equals = change.find('=');
    set_key(scenario, change.substr(0, equals), change.substr(equals + 1), registry);
  }
  const Plan plan = make_plan(scenario, *remedy.protocol);
  const std::uint64_t own = failure.result.seed;
  // The failure's own seed, and then 1, 2, ... without it.
  const auto play = [&](std::uint64_t i) {
    const std::uint64_t seed = i == 0 ? own : i + (own > 0 && i >= own ? 1 : 0);
    return evaluate(plan, seed, {.violations = 1, .limits = options.limits});
  };
  in_parallel(other_seeds(failure, options) + 1, {options.jobs, progress}, play,
              [&](std::uint64_t i, const Result& result) {
                if (i == 0) remedy.same_seed = result;
                if (i > 0) remedy.other_seeds.add(result);
                return true;
              });
  if (plan.effective_ttl != plan.ttl && plan.ttl != failure.plan.ttl) {
    remedy.costs.push_back("the servers make that " + rounded_text(plan.effective_ttl));
  }
}

Metrics all_metrics(const Remedy& remedy) {
  Metrics metrics = remedy.same_seed.metrics;
  metrics.merge(remedy.other_seeds.metrics);
  return metrics;
}

void add_costs(Remedy& remedy, const Remedy& unchanged, std::span<const Property> watched) {
  const std::uint64_t runs = remedy.other_seeds.runs + 1;
  const Metrics before = all_metrics(unchanged), after = all_metrics(remedy);
  std::vector<std::string>& costs = remedy.costs;
  const std::uint64_t idle = remedy.other_seeds.without_grant.runs + (remedy.same_seed.exercised() ? 0 : 1);
  if (idle > unchanged.other_seeds.without_grant.runs + (unchanged.same_seed.exercised() ? 0 : 1)) {
    costs.push_back(fmt::format("no grant at all in {} of {} runs", idle, runs));
  }
  for (const Property property : properties) {
    if (std::ranges::count(watched, property) == 0 &&
        remedy.failures(property) > unchanged.failures(property)) {
      costs.push_back(fmt::format("{} breaks in {} of {} runs, not {}", name(property),
                                  remedy.failures(property), runs, unchanged.failures(property)));
    }
  }
  const auto compare = [&](std::string_view what, Duration was, Duration is, Duration least) {
    if (is > was + std::max(was / 4, least)) {
      costs.push_back(fmt::format("{} {}, not {}", what, rounded_text(is), rounded_text(was)));
    }
  };
  compare("longest stall", before.longest_stall, after.longest_stall, 100ms);
  compare("acquire p50", before.acquire.quantile(0.5).value_or(0s), after.acquire.quantile(0.5).value_or(0s),
          1ms);
  if (10 * after.completed_rounds < 9 * before.completed_rounds) {
    costs.push_back(fmt::format("{}% fewer rounds complete",
                                100 - 100 * after.completed_rounds / before.completed_rounds));
  } else if (after.failed_acquires > before.failed_acquires + before.failed_acquires / 4) {
    costs.push_back(
        fmt::format("{} given up in {}", counted(after.failed_acquires, "acquire"), counted(runs, "run")));
  } else if (after.refused_writes > before.refused_writes) {
    costs.push_back(
        fmt::format("{} refused in {}", counted(after.refused_writes, "write"), counted(runs, "run")));
  }
  if (before.messages > 0 && 2 * after.messages > 3 * before.messages) {
    costs.push_back(fmt::format("{:.1f} times the messages",
                                static_cast<double>(after.messages) / static_cast<double>(before.messages)));
  }
}

}  // namespace

bool Remedies::helps(const Remedy& remedy) const {
  return remedy.refusal.empty() && std::ranges::any_of(watched, [&](Property property) {
           const std::uint64_t before = unchanged.failures(property), after = remedy.failures(property);
           const std::uint64_t runs = remedy.other_seeds.runs + 1;
           return 2 * after <= before &&
                  clopper_pearson(after, runs).high * static_cast<double>(runs) < static_cast<double>(before);
         });
}

Remedies try_remedies(const Failure& failure, const protocols::Registry& registry,
                      const RemedyOptions& options) {
  Remedies remedies{.watched = {failure.violation.property},
                    .unchanged = {.protocol = failure.plan.protocol},
                    .tried = candidate_remedies(failure, registry)};
  const std::uint64_t each = other_seeds(failure, options) + 1;
  std::uint64_t finished = 0;
  const auto progress = [&](std::uint64_t done) {
    if (options.progress) options.progress(finished * each + done, (remedies.tried.size() + 1) * each);
  };
  run_remedy(remedies.unchanged, failure, registry, options, progress);
  if (failure.violation.property == Property::mutual_exclusion &&
      remedies.unchanged.failures(Property::data_integrity) > 0) {
    remedies.watched.push_back(Property::data_integrity);
  }
  for (Remedy& remedy : remedies.tried) {
    ++finished;
    try {
      run_remedy(remedy, failure, registry, options, progress);
      add_costs(remedy, remedies.unchanged, remedies.watched);
    } catch (const InputError& error) {
      remedy.refusal = error.what();
    }
  }
  std::ranges::stable_sort(remedies.tried, {}, [&](const Remedy& remedy) {
    std::uint64_t failures = 0;
    for (const Property property : remedies.watched) failures += remedy.failures(property);
    return std::pair(!remedies.helps(remedy), failures);
  });
  return remedies;
}

}  // namespace locksim
