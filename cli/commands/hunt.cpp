#include "analysis/debug/hunt/hunt.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/report/result_json.hpp"
#include "analysis/story/narration.hpp"
#include "cli/failure.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr Flag hunt_seeds_flag{
    .name = "--seeds", .value = "N", .help = "How many seeds at most. The default is 10,000."};
constexpr Flag swarm_flag{
    .name = "--swarm",
    .help = "Let each seed also choose which kinds of fault are on, and how strong they are."};
constexpr Flag find_only_flag{.name = "--find-only",
                              .help = "Stop at the failing seed: do not shrink or explain."};

std::vector<Flag> hunt_flags() {
  return {flags::scenario, flags::protocol, hunt_seeds_flag,  flags::first_seed,  flags::property,
          flags::cause,    swarm_flag,      find_only_flag,   flags::save_shrunk, flags::set,
          flags::json,     flags::jobs,     flags::max_events};
}

struct HuntReport {
  Json json;
  std::string text;
};

Hunt search_seeds(const Arguments& arguments, const Source& source, const protocols::Protocol& protocol) {
  const ChosenSeeds seeds = chosen_seeds(arguments, HuntOptions().seeds);
  ProgressBar bar(seeds.count);
  const auto name_the_run = [&](std::uint64_t seed, const std::vector<std::string>& changes) {
    const std::string command = reproduce_command(arguments, source, protocol.name, seed, changes);
    try {
      throw;
    } catch (const Bug& bug) {
      throw ReproducibleBug(bug.what(), command);
    } catch (const LimitExceeded& limit) {
      throw LimitExceeded(fmt::format("{}\nThe run: {}", limit.what(), command));
    }
  };
  return hunt(
      source.scenario, protocol,
      {.goal = chosen_goal(arguments),
       .first_seed = seeds.first,
       .seeds = seeds.count,
       .swarm = arguments.has(swarm_flag),
       .limits = chosen_limits(arguments),
       .parallel = {chosen_jobs(arguments), [&](std::uint64_t done) { bar.update(done, seeds.count); }},
       .on_error = name_the_run});
}

// Rounded up to one digit, or two near 100%, so that it stays a bound.
std::string chance_bound_text(double bound) {
  const double step = bound > 0.1 ? 0.01 : std::pow(10, std::floor(std::log10(bound)));
  return fmt::format("{}%", number_text(100 * std::min(1.0, std::ceil(bound / step) * step)));
}

void report_nothing(HuntReport& report, const Hunt& outcome, const Plan& plan, const Arguments& arguments) {
  const double bound = clopper_pearson(0, outcome.runs).high;
  std::vector<std::string> notes = outcome.notes;
  if (outcome.runs_without_grant > 0) {
    notes.push_back(fmt::format("In {} nobody got the lock, so those show nothing.",
                                counted(outcome.runs_without_grant, "run")));
  }
  if (outcome.runs_unsettled > 0) {
    notes.push_back(
        fmt::format("Of the first {}, {} too soon to prove anything. The bound covers only what happens "
                    "within `duration`.",
                    counted(outcome.runs_played_on, "run"), counted(outcome.runs_unsettled, "ends", "end")));
  }
  for (const std::size_t fault : outcome.never_fired)
    notes.push_back(fmt::format("In no run did {} fire.", fault_label(plan, fault)));
  if (outcome.runs_failing_otherwise > 0) {
    notes.push_back(
        fmt::format("{} had a violation of another kind.", counted(outcome.runs_failing_otherwise, "run")));
  }
  if (outcome.runs_with_loss > 0 && chosen_goal(arguments).property != Property::lost_locks) {
    notes.push_back(fmt::format("In {} a healthy holder lost its lock. --property lost_locks hunts for that.",
                                counted(outcome.runs_with_loss, "run")));
  }
  if (arguments.has(flags::save_shrunk)) notes.emplace_back("There was nothing to save.");
  report.json.update(
      {{"chance_high", bound}, {"runs_without_grant", outcome.runs_without_grant}, {"notes", notes}});
  report.text = hanging(screen(), "",
                        fmt::format("No {} in {} on {}: below {} per run at 95%, under these faults.",
                                    chosen_goal(arguments).text(), counted(outcome.runs, "run"),
                                    plan.protocol->name, chance_bound_text(bound)));
  for (const std::string& note : notes) report.text += hanging(screen(), "Note: ", note);
}

void report_find(HuntReport& report, const Find& find, const Source& source,
                 const protocols::Protocol& protocol, const Arguments& arguments) {
  const Failure failure = play(find.variant.scenario, protocol, find.seed, chosen_goal(arguments), arguments);
  const std::string reproduce =
      reproduce_command(arguments, source, protocol.name, find.seed, find.variant.changes);
  report.json.update({{"seed", find.seed},
                      {"set", find.variant.changes},
                      {"violation", violation_json(failure.plan, failure.violation)},
                      {"reproduce", reproduce}});
  report.text = hanging(screen(), "",
                        fmt::format("Seed {} is the first to fail on {}. {}", find.seed, protocol.name,
                                    headline_text(failure.plan, failure.violation))) +
                "Reproduce: " + reproduce + '\n';
  if (arguments.has(find_only_flag)) return add_not_compared(failure.plan, report.text, report.json);

  const Shrunk shrunk = shrink(failure, chosen_limits(arguments));
  save_shrunk(shrunk, arguments);
  const Diagnosis diagnosis = diagnose(shrunk.failure, std::nullopt, arguments);
  report.json["shrunk"] = shrunk_json(failure, shrunk, arguments);
  report.json["explanation"] = diagnosis_json(shrunk.failure.plan, diagnosis);
  report.text += fmt::format("\n{}\nIn the shrunk scenario:\n{}", shrunk_text(failure, shrunk, arguments),
                             diagnosis_text(shrunk.failure.plan, diagnosis, screen()));
  report.text += hanging(
      screen(), "",
      "These remedies were tried on this one failure. Hunt again with a change to see what it leaves.");
  add_not_compared(shrunk.failure.plan, report.text, report.json);
}

Exit run_hunt(const Arguments& arguments) {
  if (arguments.has(find_only_flag) && arguments.has(flags::save_shrunk)) {
    throw InputError("--save writes the shrunk scenario, which --find-only does not make");
  }
  const Source source = load_scenario(arguments);
  const protocols::Protocol& protocol = chosen_protocol(arguments, source.scenario);
  if (arguments.has(swarm_flag) && source.scenario.faults.empty()) {
    throw InputError("--swarm chooses among the scenario's faults, and it has none; `chaos` has every kind");
  }
  const Hunt outcome = search_seeds(arguments, source, protocol);
  HuntReport report{
      {{"protocol", protocol.name}, {"runs", outcome.runs}, {"found", outcome.find.has_value()}}, ""};
  if (outcome.find) {
    report_find(report, *outcome.find, source, protocol, arguments);
  } else {
    report_nothing(report, outcome, make_plan(source.scenario, protocol), arguments);
  }
  if (arguments.has(flags::json)) {
    print(report.json.dump(2) + '\n');
  } else if (!takes_standard_output(arguments, hunt_flags())) {
    print(report.text);
  } else if (!outcome.find) {
    warn(report.text);
  }
  return Exit::done;
}

}  // namespace

Command hunt_command() {
  return {
      .name = "hunt",
      .summary = "Search seeds for a failure, then shrink and explain it.",
      .details =
          "It reports the lowest failing seed, whatever --jobs is. If none fails, it gives an upper bound on "
          "the chance per run.",
      .example =
          "locksim hunt chaos --protocol zookeeper --save found.toml\n"
          "locksim hunt chaos --cause double_grant --swarm",
      .flags = hunt_flags(),
      .run = run_hunt};
}

}  // namespace locksim::cli
