#include "cli/failure.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/report/result_json.hpp"
#include "analysis/story/narration.hpp"
#include "cli/save.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/planning/steps.hpp"

namespace locksim::cli {
namespace {

std::size_t client_count(const Plan& plan) { return plan.nodes.size() - plan.first_client(); }

std::string size_text(const Failure& failure, std::size_t faults) {
  return fmt::format("{}, {} and {}", counted(faults, "fault"), counted(client_count(failure.plan), "client"),
                     rounded_text(failure.plan.duration));
}

nlohmann::ordered_json size_json(const Failure& failure, std::size_t faults) {
  return {{"faults", faults},
          {"clients", client_count(failure.plan)},
          {"duration_s", seconds(failure.plan.duration)},
          {"events", failure.result.metrics.events}};
}

// Empty if the scenario is not saved.
std::string replay_command(const Arguments& arguments) {
  const std::string path = arguments.text(flags::save_shrunk);
  if (path.empty()) return "";
  return fmt::format("{} run {}", shell_quote(arguments.program()),
                     shell_quote(path.starts_with('-') ? "./" + path : path));
}

}  // namespace

Goal chosen_goal(const Arguments& arguments) {
  return Goal::parse(arguments.text(flags::property), arguments.text(flags::cause));
}

Failure play(const Scenario& scenario, const protocols::Protocol& protocol, std::uint64_t seed,
             const Goal& goal, const Arguments& arguments) {
  Failure run{.scenario = scenario, .plan = make_plan(scenario, protocol)};
  run.result = evaluate(run.plan, seed, {.history = true, .limits = chosen_limits(arguments)});
  if (const Violation* violation = goal.find(run.result)) run.violation = *violation;
  return run;
}

Failure play(const Source& source, const Arguments& arguments) {
  return play(source.scenario, chosen_protocol(arguments, source.scenario),
              chosen_seed(arguments, source.scenario), chosen_goal(arguments), arguments);
}

std::string nothing_found(const Failure& run, const Goal& goal) {
  std::string text =
      fmt::format("Seed {} on {} has no {}.", run.result.seed, run.plan.protocol->name, goal.text());
  if (!run.result.worst().empty()) {
    const Violation& other = run.result.worst().front();
    return text + fmt::format(" It has a {}{}.", Goal{other.property, other.cause}.text(),
                              other.property == Property::lost_locks ? ", for --property lost_locks" : "");
  }
  for (const Property property : finding_kinds) {
    if (!run.result.unsettled(property) || goal.property.value_or(property) != property) continue;
    return text + fmt::format(" But it ends too soon to settle {}: {}. Raise `duration`.", name(property),
                              run.result.ending.why_of(property));
  }
  if (!run.result.exercised()) text += " Nobody ever got the lock, so the run shows nothing.";
  return text + " `locksim hunt` searches other seeds.";
}

void add_not_compared(const Plan& plan, std::string& text, nlohmann::ordered_json& json) {
  const std::vector<std::string> notes = planning::notes_not_compared(plan);
  json["notes"] = notes;
  for (const std::string& note : notes) text += hanging(screen(), "Note: ", note);
}

Diagnosis diagnose(const Failure& failure, std::optional<std::uint64_t> other_seeds,
                   const Arguments& arguments) {
  const sim::Limits limits = chosen_limits(arguments);
  ProgressBar bar(1);
  const RemedyOptions options{other_seeds, limits, chosen_jobs(arguments),
                              [&bar](std::uint64_t done, std::uint64_t total) { bar.update(done, total); }};
  return {explain(failure.plan, failure.result.seed, failure.violation, limits),
          find_necessity(failure, limits), try_remedies(failure, arguments.registry(), options)};
}

void save_shrunk(const Shrunk& shrunk, const Arguments& arguments) {
  if (!arguments.has(flags::save_shrunk)) return;
  const Failure& small = shrunk.failure;
  save_run(arguments.text(flags::save_shrunk), small.scenario, *small.plan.protocol, small.result,
           arguments.registry());
}

std::string shrunk_text(const Failure& before, const Shrunk& shrunk, const Arguments& arguments) {
  const Failure& small = shrunk.failure;
  std::string text = hanging(
      screen(), "",
      fmt::format(
          "Shrunk from {} to {}{}, in {}.", size_text(before, before.result.faults.size()),
          size_text(small, small.scenario.faults.size()),
          small.result.seed == before.result.seed ? "" : fmt::format(" on seed {}", small.result.seed),
          counted(shrunk.runs, "run")));
  if (arguments.has(flags::save_shrunk)) return text + "Replay: " + replay_command(arguments) + '\n';
  return text + "--save FILE would write it:\n\n" + write_scenario(small.scenario, arguments.registry());
}

nlohmann::ordered_json shrunk_json(const Failure& before, const Shrunk& shrunk, const Arguments& arguments) {
  const Failure& small = shrunk.failure;
  nlohmann::ordered_json json{{"before", size_json(before, before.result.faults.size())},
                              {"after", size_json(small, small.scenario.faults.size())},
                              {"seed", small.result.seed},
                              {"runs", shrunk.runs},
                              {"violation", violation_json(small.plan, small.violation)},
                              {"scenario", write_scenario(small.scenario, arguments.registry())}};
  if (arguments.has(flags::save_shrunk)) json["reproduce"] = replay_command(arguments);
  return json;
}

}  // namespace locksim::cli
