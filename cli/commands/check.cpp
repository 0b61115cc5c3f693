#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/challenge/challenge.hpp"
#include "analysis/expect/expectations.hpp"
#include "analysis/report/junit.hpp"
#include "analysis/study/sweep/wording.hpp"
#include "cli/files.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"
#include "scenarios/library.hpp"

namespace locksim::cli {
namespace {

constexpr Flag scenarios{
    .name = "SCENARIO", .help = "TOML files, or names of built-in scenarios.", .repeats = true};
constexpr Flag built_in{.name = "--built-in", .help = "Check every built-in scenario."};
constexpr Flag only{.name = "--protocol",
                    .value = "P,...",
                    .help = "Check only these. The default is all that the [expect] tables name.",
                    .repeats = true};
constexpr Flag verbose{.name = "--verbose",
                       .help = "Also show what was found for the expectations that are met."};
constexpr Flag graded_against{
    .name = "--challenge",
    .value = "FILE",
    .help = "Grade each SCENARIO as an answer to this challenge: by its rules and its goal, on its seeds."};

// One scenario, with a row of the sweep and findings for each protocol's expectations.
struct Checked {
  sweep::Sweep sweep;
  std::vector<Expectations> expectations;
  sweep::Replay replay;
  std::vector<Finding> breaches;  // Of a challenge's rules.
  std::vector<std::vector<Finding>> findings{};

  bool passed(std::size_t row) const {
    return sweep.rows[row].ok() &&
           std::all_of(findings[row].begin(), findings[row].end(), [](const Finding& f) { return f.met; });
  }
};

// Puts the file's name before the message of any InputError.
template <class Work>
auto about(const Source& source, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.name, error.what()));
  }
}

std::optional<Challenge> chosen_challenge(const Arguments& arguments) {
  if (!arguments.has(graded_against)) return std::nullopt;
  for (const Flag& flag : {built_in, only, flags::set}) {
    if (arguments.has(flag))
      throw InputError(fmt::format("--challenge grades answers as they are, so it takes no {}", flag.name));
  }
  const Source source = load_scenario(arguments, arguments.text(graded_against));
  return about(source, [&] { return Challenge(source.scenario, arguments.registry()); });
}

std::vector<Expectations> expectations_of(const Arguments& arguments, const Source& source) {
  if (has_task(source.scenario)) {
    throw InputError(fmt::format(
        "{}: an answer to a challenge could have changed its own goal; name the challenge with --challenge",
        source.name));
  }
  auto found = about(source, [&] { return Expectations::of(source.scenario, arguments.registry()); });
  // A built-in scenario whose faults take years to come has nothing to show in a few runs.
  if (found.empty() && !arguments.has(built_in)) {
    throw InputError(
        fmt::format("{}: there is nothing to check; add a table such as\n  [expect.all]\n  "
                    "mutual_exclusion = \"held\"",
                    source.name));
  }
  if (arguments.has(only)) {
    const auto chosen = chosen_protocols(arguments);
    std::erase_if(found, [&](const Expectations& each) {
      return std::find(chosen.begin(), chosen.end(), &each.protocol()) == chosen.end();
    });
    if (found.empty() && !arguments.has(built_in)) {
      throw InputError(
          fmt::format("{}: it expects nothing of the protocols that --protocol names", source.name));
    }
  }
  return found;
}

// Reads every file before any runs, so that a slip in the last one shows at once.
std::vector<Checked> prepare(const Arguments& arguments) {
  if (arguments.has(scenarios) == arguments.has(built_in)) {
    throw InputError("name the scenarios to check, or else give --built-in");
  }
  std::vector<std::string> names = arguments.texts(scenarios);
  if (arguments.has(built_in)) {
    for (const EmbeddedFile& file : built_in_scenarios()) names.emplace_back(file.name);
  }
  const std::optional<Challenge> challenge = chosen_challenge(arguments);
  const ChosenSeeds seeds = challenge ? chosen_seeds(arguments, challenge->seeds()) : chosen_seeds(arguments);
  std::vector<Checked> all;
  for (const std::string& name : names) {
    const Source source = load_scenario(arguments, name);
    std::vector<Expectations> expectations =
        challenge ? std::vector{challenge->goal(source.scenario)} : expectations_of(arguments, source);
    if (expectations.empty()) continue;
    std::vector<Finding> breaches;
    if (challenge) breaches = about(source, [&] { return challenge->breaches(source.scenario); });
    sweep::Design design{.seeds = {seeds.first, seeds.count}, .limits = chosen_limits(arguments)};
    for (const Expectations& each : expectations) design.protocols.emplace_back(each.protocol().name);
    sweep::Sweep sweep = plan_sweep(arguments, source, std::move(design));
    sweep::Replay replay = replay_of(arguments, sweep);
    all.push_back({std::move(sweep), std::move(expectations), std::move(replay), std::move(breaches)});
  }
  if (all.empty()) throw InputError("no scenario expects anything of the protocols that --protocol names");
  return all;
}

void run_check(const Arguments& arguments, Checked& checked) {
  std::vector<sweep::Row>& rows = checked.sweep.rows;
  std::vector<sweep::Batch> batches;
  batches.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    batches.push_back({&rows[i], checked.sweep.design.seeds,
                       [&checked, i](const Result& result) { checked.expectations[i].add(result); }});
  }
  execute(arguments, checked.replay, [&](const sweep::Execution& execution) {
    run_batches(batches, checked.sweep.design.limits, execution);
  });
  checked.findings.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].ok())
      checked.findings[i] = checked.expectations[i].judge(rows[i].summary, rows[i].fault_labels);
    checked.findings[i].insert(checked.findings[i].begin(), checked.breaches.begin(), checked.breaches.end());
  }
}

std::string findings_text(const Checked& checked, std::size_t place, bool all, const Screen& screen) {
  const sweep::Row& row = checked.sweep.rows[place];
  std::string text;
  const auto add = [&](const std::string& line, std::optional<std::uint64_t> seed) {
    text += wrap(row.protocol + ": " + line, screen.width, "      ", "        ");
    if (seed) text += "        " + screen.paint(checked.replay(row, *seed), Style::dim) + '\n';
  };
  if (!row.ok()) add(row.problem, row.problem_seed);
  for (const Finding& finding : checked.findings[place]) {
    if (!finding.met) {
      add(fmt::format("{}: expected {}, but found {}", finding.key, finding.expected, finding.found),
          finding.seed);
    } else if (all) {
      add(fmt::format("{}: expected {}, and found {}", finding.key, finding.expected, finding.found),
          finding.seed);
    }
  }
  return text;
}

std::string checked_text(const Checked& checked, bool all, bool with_notes, const Screen& screen) {
  std::string details;
  bool passed = true;
  for (std::size_t row = 0; row < checked.sweep.rows.size(); ++row) {
    details += findings_text(checked, row, all, screen);
    passed = passed && checked.passed(row);
  }
  if (with_notes || all || !passed) {
    for (const std::string& note : sweep::shared_notes(checked.sweep))
      details += wrap("note: " + note, screen.width, "      ", "        ");
  }
  return (passed ? screen.paint("ok    ", Style::good) : screen.paint("FAIL  ", Style::bad)) +
         printable(checked.sweep.origin.name) +
         screen.paint(" on " + sweep::joined(checked.sweep.design.protocols), Style::dim) + '\n' + details;
}

nlohmann::ordered_json checked_json(const Checked& checked, std::size_t place) {
  using Json = nlohmann::ordered_json;
  const sweep::Row& row = checked.sweep.rows[place];
  Json json;
  json["scenario"] = checked.sweep.origin.name;
  json["protocol"] = row.protocol;
  json["passed"] = checked.passed(place);
  json["status"] = row.ok() ? "ok" : row.problem;
  json["runs"] = row.summary.runs;
  json["runs_without_grant"] = row.summary.without_grant.runs;
  json["runs_unsettled"] = row.summary.unsettled.runs;
  json["skipped_faults"] = row.summary.metrics.skipped_faults;
  json["notes"] = row.notes();
  json["findings"] = Json::array();
  for (const Finding& finding : checked.findings[place]) {
    json["findings"].push_back(
        {{"key", finding.key},
         {"expected", finding.expected},
         {"found", finding.found},
         {"met", finding.met},
         {"seed", finding.seed ? Json(*finding.seed) : Json()},
         {"replay", finding.seed ? Json(checked.replay(row, *finding.seed)) : Json()}});
  }
  return json;
}

// A case for each expectation.
TestSuite checked_tests(const Checked& checked, std::size_t place) {
  using Outcome = TestCase::Outcome;
  const sweep::Row& row = checked.sweep.rows[place];
  TestSuite suite{fmt::format("{} on {}", checked.sweep.origin.name, row.protocol)};
  if (!row.ok()) suite.cases.push_back({"run", Outcome::error, {row.problem}});
  for (const Finding& finding : checked.findings[place]) {
    TestCase test{finding.key,
                  finding.met ? Outcome::passed : Outcome::failure,
                  {fmt::format("expected {}, and found {}", finding.expected, finding.found)}};
    if (finding.seed) test.lines.push_back(checked.replay(row, *finding.seed));
    suite.cases.push_back(std::move(test));
  }
  return suite;
}

Exit check(const Arguments& arguments) {
  std::vector<Checked> all = prepare(arguments);
  nlohmann::ordered_json results;
  std::vector<TestSuite> suites;
  const bool prints_text =
      !arguments.has(flags::json) && !takes_standard_output(arguments, std::array{flags::junit});
  std::string problem;
  std::size_t failed = 0, skipped = 0;
  for (Checked& checked : all) {
    run_check(arguments, checked);
    if (prints_text) print(checked_text(checked, arguments.has(verbose), !arguments.has(built_in), screen()));
    for (std::size_t place = 0; place < checked.sweep.rows.size(); ++place) {
      const sweep::Row& row = checked.sweep.rows[place];
      results.push_back(checked_json(checked, place));
      suites.push_back(checked_tests(checked, place));
      failed += checked.passed(place) ? 0 : 1;
      skipped += row.summary.metrics.skipped_faults;
      if (!row.ok() && problem.empty())
        problem = fmt::format("{} on {}: {}", checked.sweep.origin.name, row.protocol, row.problem);
    }
  }
  if (arguments.has(flags::junit)) write_file(arguments.text(flags::junit), junit_text(suites));
  const sweep::Seeds seeds = all.front().sweep.design.seeds;
  if (arguments.has(flags::json)) {
    print_json(
        {{"passed", failed == 0}, {"first_seed", seeds.first}, {"seeds", seeds.count}, {"results", results}});
  } else if (prints_text) {
    print(fmt::format("{} of {} passed on {}{}.\n", results.size() - failed, counted(results.size(), "check"),
                      sweep::seeds_text(seeds),
                      skipped == 0 ? "" : ", with " + counted(skipped, "skipped fault")));
  }
  if (!problem.empty()) throw InputError(problem);
  return failed == 0 ? Exit::done : Exit::unmet;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Hold each scenario to its [expect] tables.",
          .details =
              "It exits 1 if an expectation is unmet, if a run ends too soon to show one, if a run granted "
              "no lock, or if a fault was skipped on "
              "every seed. A scenario without expectations is an error.",
          .example = "locksim check gc-pause fencing\nlocksim check review/*.toml --seeds 1000",
          .flags = {scenarios, built_in, graded_against, only, flags::set, flags::seeds, flags::first_seed,
                    verbose, flags::json, flags::junit, flags::jobs, flags::max_events},
          .run = check};
}

}  // namespace locksim::cli
