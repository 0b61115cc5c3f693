// The requests that take many runs.

#include <algorithm>

#include "analysis/challenge/challenge.hpp"
#include "analysis/debug/diagnosis/diagnosis.hpp"
#include "playground/findings.hpp"
#include "playground/requests.hpp"
#include "scenarios/format/keys.hpp"
#include "sim/error.hpp"

namespace locksim::playground {
namespace {

constexpr std::uint64_t remedy_seeds = 20;

// Plays the seeds from 1 to `seeds`.
Summary summarise(const Plan& plan, std::uint64_t seeds, const std::function<void(const Result&)>& each) {
  Summary summary;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const Result result = evaluate(plan, seed, {.limits = limits});
    summary.add(result);
    each(result);
  }
  return summary;
}

Json chances_json(const Summary& summary) {
  Json list = Json::array();
  for (const Property property : finding_kinds) {
    const Tally& violated = summary.outcome(property).violated;
    if (property == Property::lost_locks && violated.runs == 0) continue;
    const Interval chance = summary.chance(property);
    list.push_back({{"property", name(property)},
                    {"verdict", summary.verdict(property)},
                    {"violated", violated.runs},
                    {"unsettled", summary.outcome(property).unsettled.runs},
                    {"low", chance.low},
                    {"high", chance.high},
                    {"seed", seed_json(violated.seed)}});
  }
  return list;
}

}  // namespace

Json diagnose(const Json& request, const Progress& progress) {
  Failure failure{.scenario = read_text(request.at("toml"))};
  failure.plan = plan_of(failure.scenario);
  const std::uint64_t seed = failure.scenario.settings.integer(keys::seed);
  failure.result = evaluate(failure.plan, seed, {.history = true, .limits = limits});
  if (failure.result.worst().empty()) throw InputError("Nothing breaks in this run.");
  failure.violation = failure.result.worst().front();
  return diagnosis_json(
      failure.plan, {explain(failure.plan, seed, failure.violation, limits), find_necessity(failure, limits),
                     try_remedies(failure, registry(), {remedy_seeds, limits, 1, progress})});
}

Json count_failures(const Json& request, const Progress& progress) {
  const Scenario scenario = read_text(request.at("toml"));
  const std::vector<std::string> names = request.at("protocols");
  const std::uint64_t seeds = request.at("seeds");
  Json rows = Json::array();
  for (const std::string& name : names) {
    const std::uint64_t before = rows.size() * seeds;
    Json row{{"protocol", name}};
    try {
      const Plan plan = make_plan(scenario, protocols::find_protocol(registry(), name));
      const Summary summary = summarise(
          plan, seeds, [&](const Result& result) { progress(before + result.seed, names.size() * seeds); });
      row["chances"] = chances_json(summary);
      row["withoutGrant"] = summary.without_grant.runs;
      row["notes"] = summary.all_notes(fault_labels(plan));
    } catch (const InputError& error) {
      row["refusal"] = error.what();
    }
    rows.push_back(std::move(row));
  }
  return {{"seeds", seeds}, {"rows", rows}};
}

Json grade(const Json& request, const Progress& progress) {
  const Scenario answer = read_text(request.at("toml"));
  const Challenge challenge(read_text(request.at("challenge"), challenge_source), registry());
  std::vector<Finding> findings = challenge.breaches(answer);
  if (findings.empty()) {
    Expectations goal = challenge.goal(answer);
    const Plan plan = plan_of(answer);
    const Summary summary = summarise(plan, challenge.seeds(), [&](const Result& result) {
      goal.add(result);
      progress(result.seed, challenge.seeds());
    });
    findings = goal.judge(summary, fault_labels(plan));
  }
  return {{"passed", std::ranges::all_of(findings, &Finding::met)}, {"findings", findings_json(findings)}};
}

}  // namespace locksim::playground
