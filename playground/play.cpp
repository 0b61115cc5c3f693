// Edits a scenario, plays it, and gives all that the page draws.

#include <fmt/core.h>

#include "analysis/challenge/challenge.hpp"
#include "analysis/report/page/page.hpp"
#include "analysis/report/page/picture.hpp"
#include "analysis/report/result_json.hpp"
#include "analysis/story/narration.hpp"
#include "playground/findings.hpp"
#include "playground/lease_recorder.hpp"
#include "playground/requests.hpp"
#include "scenarios/format/challenge_keys.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "scenarios/run/run.hpp"
#include "values/words.hpp"

namespace locksim::playground {
namespace {

constexpr std::uint64_t most_events = 100'000;

Json nodes_json(const std::vector<NodeId>& nodes) {
  Json list = Json::array();
  for (const NodeId node : nodes) list.push_back(sim::index(node));
  return list;
}

Json time_json(std::optional<TrueTime> time) { return time ? Json(seconds(*time)) : Json(); }

Json leases_json(const LeaseRecorder& recorder) {
  Json leases = Json::object();
  for (const auto& [client, readings] : recorder.readings()) {
    Json& list = leases[std::to_string(sim::index(client))];
    for (const LeaseReading& each : readings) {
      list.push_back(
          {{"since", seconds(each.since)}, {"ends", time_json(each.ends)}, {"ttl", seconds(each.ttl)}});
    }
  }
  return leases;
}

Json firings_json(const Plan& plan, const Result& result, TrueTime until) {
  Json list = Json::array();
  for (const facts::Firing& firing : result.faults) {
    if (firing.at > until) continue;
    list.push_back({{"fault", firing.fault + 1},
                    {"kind", name(firing.kind)},
                    {"targets", nodes_json(firing.targets)},
                    {"from", nodes_json(firing.from)},
                    {"at", seconds(firing.at)},
                    {"until", time_json(firing.until)},
                    {"text", fault_text(plan, firing)}});
  }
  return list;
}

Json violations_json(const Plan& plan, const std::vector<Violation>& violations) {
  Json list = Json::array();
  for (const Violation& violation : violations) {
    list.push_back({{"property", name(violation.property)},
                    {"at", seconds(violation.at)},
                    {"text", violation_text(plan, violation)}});
  }
  return list;
}

Json idle_kinds_json(const Plan& plan) {
  Json list = Json::array();
  const std::vector<std::string_view> kinds = split(keys::fault::kind.range, '|');
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (!plan.has_effect(static_cast<FaultKind>(i))) list.push_back(kinds[i]);
  }
  return list;
}

Json challenge_json(const Challenge& challenge, const Scenario& answer) {
  namespace rule = keys::challenge;
  const Table& rules = challenge.scenario().settings;
  return {{"task", rules.text(rule::task)},
          {"hints", rules.names(rule::hints)},
          {"mayChange", rules.names(rule::may_change)},
          {"givenFaults", challenge.scenario().faults.size()},
          {"moreFaults", rules.integer(rule::faults)},
          {"kinds", challenge.kinds()},
          {"targets", rules.text(rule::targets)},
          {"seeds", challenge.seeds()},
          {"breaches", findings_json(challenge.breaches(answer))}};
}

std::string saved_text(Scenario scenario, const Plan& plan, const Result& result) {
  scenario.settings.set(keys::protocol, std::string(plan.protocol->name));
  scenario.settings.set(keys::seed, static_cast<std::int64_t>(result.seed));
  scenario.saved = SavedRun{saved_format, model_version, digest_text(result.digest)};
  return write_scenario(scenario, registry());
}

}  // namespace

Json play(const Json& request) {
  Json toml = request.at("toml");
  Scenario scenario = read_text(toml);
  if (const Json changes = request.value("set", Json::array()); !changes.empty()) {
    for (const Json& change : changes) {
      set_key(scenario, change.at(0).get<std::string>(), change.at(1).get<std::string>(), registry());
    }
    scenario.saved.reset();
    toml = write_scenario(scenario, registry());
  }
  const Plan plan = plan_of(scenario);
  const std::uint64_t seed = scenario.settings.integer(keys::seed);

  // A scenario that is opened with a task is its own challenge, unless it is a saved answer.
  const bool sets_task = request.value("opening", false) && has_task(scenario) && !scenario.saved;
  const Json rules = sets_task ? toml : request.value("challenge", Json());
  Json challenge;
  if (!rules.is_null()) {
    challenge = challenge_json({read_text(rules, challenge_source), registry()}, scenario);
    challenge["toml"] = rules;
  }

  const page::Picture picture =
      page::make_picture(plan, seed,
                         {.most_events = most_events,
                          .focus = page::Interval{TrueTime(), TrueTime(plan.duration)},
                          .states = request.value("states", false),
                          .limits = limits,
                          .most_explained = 1});
  LeaseRecorder leases(plan, picture.lanes, picture.window.to);
  const Result result = evaluate(plan, seed, {.history = true, .limits = limits, .observers = {&leases}});

  Json reply{{"toml", toml},
             {"values", given_values(scenario)},
             {"faults", scenario.faults.size()},
             {"servers", plan.cluster.servers},
             {"resource", sim::index(plan.resource)},
             {"hasTtl", plan.semantics.has_ttl()},
             {"keepsResource", plan.service->features().keeps_resource},
             {"idleKinds", idle_kinds_json(plan)},
             {"saved", saved_text(scenario, plan, result)},
             {"notes", result.notes},
             {"challenge", challenge}};
  if (scenario.saved && scenario.saved->digest != digest_text(result.digest)) {
    reply["notes"].push_back(fmt::format(
        "This is not the run that was saved: the text has changed, or the model has (it was {}, and is {}).",
        scenario.saved->model, model_version));
  }
  reply["leases"] = leases_json(leases);
  reply["firings"] = firings_json(plan, result, picture.window.to);
  reply["violations"] = violations_json(plan, result.violations);
  reply["losses"] = violations_json(plan, result.losses);
  reply["run"] = page::run_json(picture, plan.protocol->title, "");
  return reply;
}

}  // namespace locksim::playground
