#include "analysis/debug/diagnosis/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/report/text.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim {
namespace {

std::uint64_t other_seeds(const Failure& failure, const RemedyOptions& options) {
  constexpr std::uint64_t events_of_a_long_run = 30'000;
  return options.other_seeds.value_or(failure.result.metrics.events < events_of_a_long_run ? 100 : 20);
}

class Trials {
 public:
  Trials(const Failure& failure, const protocols::Registry& registry, const RemedyOptions& options,
         std::size_t batches)
      : failure_(failure),
        registry_(registry),
        options_(options),
        runs_(other_seeds(failure, options) + 1),
        batches_(batches) {}

  // Stops, and says false, once the remedy has done worse than `rival` on a watched property.
  bool run(Remedy& remedy, std::span<const Property> watched, const Remedy* rival = nullptr) {
    Scenario scenario = failure_.scenario;
    for (const std::string& change : remedy.changes) {
      const std::size_t equals = change.find('=');
      set_key(scenario, change.substr(0, equals), change.substr(equals + 1), registry_);
    }
    const Plan plan = make_plan(scenario, *remedy.protocol);
    const std::uint64_t own = failure_.result.seed;
    // The failure's own seed, and then 1, 2, ... without it.
    const auto play = [&](std::uint64_t i) {
      const std::uint64_t seed = i == 0 ? own : i + (own > 0 && i >= own ? 1 : 0);
      return evaluate(plan, seed, {.violations = 1, .limits = options_.limits});
    };
    if (rival != nullptr) ++batches_;
    const auto progress = [&](std::uint64_t done) {
      if (options_.progress) options_.progress(finished_ * runs_ + done, batches_ * runs_);
    };
    const auto keeps_up = [&] {
      return rival == nullptr || std::ranges::all_of(watched, [&](Property property) {
               return remedy.doubts(property) <= rival->doubts(property);
             });
    };
    in_parallel(runs_, {options_.jobs, progress}, play, [&](std::uint64_t i, Result result) {
      if (i == 0) remedy.same_seed = result;
      if (i > 0) remedy.other_seeds.add(result);
      for (const Property property : watched) {
        if (remedy.why_unsettled.empty()) remedy.why_unsettled = result.ending.why_of(property);
      }
      if (result.settled() && result.ending.inside_fault.empty() &&
          result.ending.played_out.longest_wait < max_duration) {
        result.metrics = result.ending.played_out;
        remedy.complete.add(result);
      }
      return keeps_up();
    });
    ++finished_;
    if (plan.protocol != failure_.plan.protocol) refuse_if_spared(remedy, plan);
    if (plan.effective_ttl != plan.ttl && remedy.ttl)
      remedy.costs.push_back("the servers make that " + rounded_text(plan.effective_ttl));
    if (plan.protocol != failure_.plan.protocol && plan.semantics.by_primary() && !plan.semantics.has_ttl()) {
      remedy.caveat =
          "Its lock has no deadline, so everyone waits for as long as a holder is frozen. The lock also ends "
          "with its connection or its server, while the holder works on.";
    }
    return keeps_up();
  }

  // Bisects for the least TTL that does as well as this longer one.
  void lower_ttl(Remedy& remedy, std::span<const Property> watched) {
    Duration step = 1ms;
    while (step * 100 <= *remedy.ttl) step *= 10;
    std::int64_t too_short = failure_.plan.ttl / step;
    std::int64_t enough = (*remedy.ttl + step - 1ns) / step;
    const Remedy longest = remedy;
    while (enough - too_short > 1) {
      const std::int64_t middle = std::midpoint(too_short, enough);
      Remedy probe = ttl_remedy(failure_, middle * step);
      if (run(probe, watched, &longest)) {
        enough = middle;
        remedy = std::move(probe);
      } else {
        too_short = middle;
      }
    }
    remedy.caveat = fmt::format(
        "That is the least TTL, to within {}, that helps this much. It only moves the threshold: any longer "
        "pause, delay or clock error breaks the lock again.",
        rounded_text(step));
  }

 private:
  // A service that a fault passes by, as when it has no follower to strike, has not been put to the test.
  void refuse_if_spared(const Remedy& remedy, const Plan& plan) const {
    const std::vector<std::uint64_t>& others = remedy.other_seeds.fired;
    for (std::size_t i = 0; i < plan.faults.size(); ++i) {
      const FaultKind kind = plan.faults[i].kind;
      if (failure_.result.fired[i] == 0 || !failure_.plan.has_effect(kind)) continue;
      if (!plan.has_effect(kind)) throw InputError(fault_label(plan, i) + " has no effect there");
      if (remedy.same_seed.fired[i] == 0 && (others.empty() || others[i] == 0))
        throw InputError(fault_label(plan, i) + " never fires there");
    }
  }

  const Failure& failure_;
  const protocols::Registry& registry_;
  const RemedyOptions& options_;
  std::uint64_t runs_, batches_, finished_ = 0;
};

void add_broken_properties(Remedy& remedy, const Remedy& unchanged, std::span<const Property> watched) {
  for (const Property property : properties) {
    if (std::ranges::count(watched, property) > 0) continue;
    if (remedy.failures(property) > unchanged.failures(property)) {
      remedy.costs.push_back(fmt::format("{} breaks in {} of {} runs, not {}", name(property),
                                         remedy.failures(property), remedy.runs(),
                                         unchanged.failures(property)));
    } else if (remedy.doubts(property) > unchanged.doubts(property)) {
      remedy.costs.push_back(fmt::format("{} is unsettled in {} of {} runs", name(property),
                                         remedy.unsettled(property), remedy.runs()));
    }
  }
}

void add_costs(Remedy& remedy, const Remedy& unchanged, std::span<const Property> watched,
               std::size_t clients) {
  std::vector<std::string>& costs = remedy.costs;
  const std::uint64_t idle = remedy.other_seeds.without_grant.runs + (remedy.same_seed.exercised() ? 0 : 1);
  if (idle > unchanged.other_seeds.without_grant.runs + (unchanged.same_seed.exercised() ? 0 : 1))
    costs.push_back(fmt::format("no grant at all in {} of {} runs", idle, remedy.runs()));
  add_broken_properties(remedy, unchanged, watched);
  if (remedy.complete.runs == 0 || unchanged.complete.runs == 0) {
    costs.emplace_back("not measured: the runs to compare end inside a fault or a wait");
    return;
  }

  const Metrics &before = unchanged.complete.metrics, &after = remedy.complete.metrics;
  const auto compare = [&](std::string_view what, Duration was, Duration is, Duration least) {
    if (is > was + std::max(was / 4, least)) {
      costs.push_back(fmt::format("{} {}, not {}", what, rounded_text(is), rounded_text(was)));
    }
  };
  compare("longest stall", before.longest_stall, after.longest_stall, 100ms);
  compare("acquire p50", before.acquire.quantile(0.5).value_or(0s), after.acquire.quantile(0.5).value_or(0s),
          1ms);
  // A count in one run, before and after.
  const auto mean = [&](std::uint64_t Metrics::* count) {
    return std::pair(static_cast<double>(before.*count) / static_cast<double>(unchanged.complete.runs),
                     static_cast<double>(after.*count) / static_cast<double>(remedy.complete.runs));
  };
  const std::string runs = counted(remedy.complete.runs, "run");
  // The end of the run may cut one round of each client short.
  if (const auto [was, is] = mean(&Metrics::completed_rounds);
      is < 0.9 * was && was - is > static_cast<double>(clients)) {
    costs.push_back(fmt::format("{:.0f}% fewer rounds complete", 100 - 100 * is / was));
  } else if (const auto [failed, fail] = mean(&Metrics::failed_acquires); fail > 1.25 * failed) {
    costs.push_back(fmt::format("{} given up in {}", counted(after.failed_acquires, "acquire"), runs));
  } else if (const auto [refused, refuse] = mean(&Metrics::refused_writes); refuse > refused) {
    costs.push_back(fmt::format("{} refused in {}", counted(after.refused_writes, "write"), runs));
  }
  if (const auto [was, is] = mean(&Metrics::messages); was > 0 && is > 1.5 * was)
    costs.push_back(fmt::format("{:.1f} times the messages", is / was));
}

}  // namespace

bool Remedies::helps(const Remedy& remedy) const {
  return remedy.refusal.empty() && std::ranges::any_of(watched, [&](Property property) {
           const std::uint64_t before = unchanged.failures(property), after = remedy.doubts(property);
           return 2 * after <= before &&
                  clopper_pearson(after, remedy.runs()).high * static_cast<double>(remedy.runs()) <
                      static_cast<double>(before);
         });
}

Remedies try_remedies(const Failure& failure, const protocols::Registry& registry,
                      const RemedyOptions& options) {
  Remedies remedies{.watched = {failure.violation.property},
                    .unchanged = {.protocol = failure.plan.protocol},
                    .tried = candidate_remedies(failure, registry)};
  Trials trials(failure, registry, options, remedies.tried.size() + 1);
  trials.run(remedies.unchanged, remedies.watched);
  if (failure.violation.property == Property::mutual_exclusion &&
      remedies.unchanged.failures(Property::data_integrity) > 0) {
    remedies.watched.push_back(Property::data_integrity);
  }
  for (Remedy& remedy : remedies.tried) {
    try {
      trials.run(remedy, remedies.watched);
      if (remedy.ttl && remedies.helps(remedy)) {
        if (failure.violation.property == Property::progress) {
          remedy.caveat = "A shorter TTL also lets a shorter pause or delay make two holders.";
        } else {
          trials.lower_ttl(remedy, remedies.watched);
        }
      }
      add_costs(remedy, remedies.unchanged, remedies.watched,
                failure.plan.nodes.size() - failure.plan.first_client());
    } catch (const InputError& error) {
      remedy.refusal = error.what();
    }
  }
  // Among equals, one with a caveat comes after those without.
  std::ranges::stable_sort(remedies.tried, {}, [&](const Remedy& remedy) {
    std::uint64_t doubts = 0;
    for (const Property property : remedies.watched) doubts += remedy.doubts(property);
    return std::tuple(!remedies.helps(remedy), doubts, !remedy.caveat.empty());
  });
  return remedies;
}

}  // namespace locksim
