#include "cli/sweeping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/study/sweep/data.hpp"
#include "analysis/study/sweep/report.hpp"
#include "cli/files.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::cli {
namespace {

// For a scenario of any other protocol, the default stays what it was in release 0.1.0.
constexpr std::array<std::string_view, 3> studied_on_their_own{"kubernetes", "postgres", "queue"};

std::vector<std::string> studied_protocols(const Arguments& arguments, const Scenario& scenario) {
  std::vector<std::string> names;
  for (const protocols::Protocol* protocol : chosen_protocols(arguments)) names.emplace_back(protocol->name);
  const std::string own = scenario.settings.text(keys::protocol);
  if (arguments.has(flags::protocols) || std::ranges::count(names, own) > 0) return names;
  if (std::ranges::count(studied_on_their_own, own) == 0) {
    warn(fmt::format("the scenario's own protocol is not among these; `--protocol {}` plays it", own));
    return names;
  }
  const auto expected = [&](std::string_view name) {
    return std::ranges::count(scenario.expectations, name, &Expectation::protocol) > 0;
  };
  std::vector<std::string> about{own};
  for (const protocols::Protocol* other : arguments.registry()) {
    const bool usual = std::ranges::count(names, other->name) > 0;
    if (other->name != own && (expected(other->name) || (usual && expected("all"))))
      about.emplace_back(other->name);
  }
  return about;
}

}  // namespace

sweep::Base base_of(const Arguments& arguments, const Source& source) {
  return {source.scenario, arguments.registry(), source.files,
          arguments.integer(flags::max_rows, 1, 10'000'000).value_or(sweep::usual_most_rows)};
}

sweep::Design chosen_design(const Arguments& arguments, const Source& source, std::uint64_t default_seeds) {
  sweep::Design design;
  design.protocols = studied_protocols(arguments, source.scenario);
  design.axes = sweep::parse_axes(arguments.texts(flags::vary), base_of(arguments, source));
  const ChosenSeeds seeds = chosen_seeds(arguments, default_seeds);
  design.seeds = {seeds.first, seeds.count};
  design.limits = chosen_limits(arguments);
  return design;
}

sweep::Sweep plan_sweep(const Arguments& arguments, const Source& source, sweep::Design design) {
  sweep::Sweep sweep = sweep::make_sweep(base_of(arguments, source), std::move(design));
  sweep.origin.name = source.name;
  sweep.origin.overrides = source.overrides;
  return sweep;
}

void require_a_row(const sweep::Sweep& sweep) {
  std::set<std::string_view> problems;
  std::string reasons;
  for (const sweep::Row& row : sweep.rows) {
    if (row.ok()) return;
    if (problems.size() < 5 && problems.insert(row.problem).second) {
      reasons += fmt::format("\n  {}: {}", label_of(row), row.problem);
    }
  }
  throw InputError(sweep.origin.name + ": " +
                   (problems.size() == 1 ? sweep.rows.front().problem : "nothing can run" + reasons));
}

sweep::Replay replay_of(const Arguments& arguments, const sweep::Sweep& sweep) {
  // The limit comes from the sweep, since `merge` has no flag for it.
  Arguments::Values values;
  if (const std::uint64_t most = sweep.design.limits.events_per_run; most != sim::Limits().events_per_run) {
    values[std::string(flags::max_events.name)] = {std::to_string(most)};
  }
  return [limits = Arguments(arguments.program(), std::move(values), arguments.registry()),
          source = Source{sweep.origin.name, sweep.origin.overrides}](const sweep::Row& row,
                                                                      std::uint64_t seed) {
    return reproduce_command(limits, source, row.protocol, seed, row.settings);
  };
}

void execute(const Arguments& arguments, const sweep::Replay& replay,
             const std::function<void(const sweep::Execution&)>& work, std::uint64_t done_before) {
  ProgressBar bar(done_before + 1, "runs", done_before);
  try {
    work({.jobs = chosen_jobs(arguments),
          .progress = [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); },
          .within_run = bar.part_of_a_step()});
  } catch (const sweep::BugInRun& bug) {
    throw ReproducibleBug(bug.what(), replay(*bug.row, bug.seed));
  }
}

std::string study_command(const Arguments& arguments, const sweep::Sweep& sweep, std::string_view command) {
  const auto& [design, origin, shard, rows] = sweep;
  std::string line =
      fmt::format("{} {} {}", shell_quote(arguments.program()), command, shell_quote(origin.name));
  for (const std::string& change : origin.overrides) line += " --set " + shell_quote(change);
  for (const sweep::Axis& axis : design.axes) {
    std::string values;
    for (const sweep::Value& value : axis.values) values += (values.empty() ? "=" : ",") + value.text;
    line += " --vary " + shell_quote(axis.key + values);
  }
  for (const std::string& protocol : design.protocols) {
    line += (&protocol == design.protocols.data() ? " --protocol " : ",") + protocol;
  }
  return line;
}

page::Source page_source(const Arguments& arguments, const sweep::Sweep& sweep, std::string_view command) {
  const auto& [design, origin, shard, rows] = sweep;
  std::string line = study_command(arguments, sweep, command);
  line += fmt::format(" --seeds {}", design.seeds.count);
  if (design.seeds.first != 1) line += fmt::format(" --first-seed {}", design.seeds.first);
  if (design.precision) line += fmt::format(" --precision {}", *design.precision);
  if (design.limits.events_per_run != sim::Limits().events_per_run) {
    line += fmt::format(" --max-events {}", design.limits.events_per_run);
  }
  return {origin.title.empty() ? origin.name : origin.title, origin.lesson, design.scenario, line};
}

void print_json(const nlohmann::ordered_json& json) {
  // A file's name need not be UTF-8.
  print(json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n');
}

bool prints_data(const Arguments& arguments) {
  const auto takes_it = [&](const Flag& flag) {
    return arguments.has(flag) && is_standard_output(arguments.text(flag));
  };
  return arguments.has(flags::json) || takes_it(flags::csv) || takes_it(flags::sweep_page);
}

void write_sweep(const Arguments& arguments, const sweep::Sweep& sweep) {
  const sweep::Replay replay = replay_of(arguments, sweep);
  if (arguments.has(flags::csv)) write_file(arguments.text(flags::csv), sweep_csv(sweep));
  if (arguments.has(flags::sweep_page)) {
    write_file(arguments.text(flags::sweep_page),
               page::sweep_page(page_source(arguments, sweep, "sweep"), sweep_json(sweep, replay)));
  }
  if (arguments.has(flags::json)) print_json(sweep_json(sweep, replay));
  if (!prints_data(arguments)) print(sweep_text(sweep, replay, screen()));
}

}  // namespace locksim::cli
