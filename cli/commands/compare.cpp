#include <nlohmann/json.hpp>

#include "analysis/study/sweep/comparison.hpp"
#include "analysis/study/sweep/data.hpp"
#include "cli/files.hpp"
#include "cli/pictures.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim::cli {
namespace {

nlohmann::ordered_json comparison_json(const sweep::Sweep& sweep, const sweep::Replay& replay) {
  nlohmann::ordered_json json = sweep_json(sweep, replay);
  json["differences"] = differences(sweep);
  return json;
}

// The lowest seed that breaks the first of the properties that any row breaks: the headline begins with that
// one.
std::uint64_t seed_to_draw(const sweep::Sweep& sweep) {
  for (const Property property : properties) {
    Tally failing;
    for (const sweep::Row& row : sweep.rows) {
      if (row.ok()) failing.merge(row.summary.outcome(property).violated);
    }
    if (failing.seed) return *failing.seed;
  }
  return sweep.design.seeds.first;
}

std::string comparison_html(const Arguments& arguments, const Source& source, const sweep::Sweep& sweep,
                            const sweep::Replay& replay) {
  const std::uint64_t seed = seed_to_draw(sweep);
  std::vector<page::ComparedRun> runs;
  for (const sweep::Row& row : sweep.rows) {
    if (!row.ok()) continue;
    Scenario scenario = source.scenario;
    for (const std::string_view setting : row.settings) {
      const std::size_t equals = setting.find('=');
      set_key(scenario, setting.substr(0, equals), setting.substr(equals + 1), arguments.registry(),
              source.files);
    }
    runs.push_back({row.plan.get(), seed, label_of(row), replay(row, seed),
                    scenario_of_run(std::move(scenario), *row.plan, seed, arguments.registry())});
  }
  return page::comparison_page(page_source(arguments, sweep, "compare"), runs, comparison_json(sweep, replay),
                               sweep.design.limits);
}

Exit compare(const Arguments& arguments) {
  const Source source = load_scenario(arguments);
  sweep::Sweep sweep = plan_sweep(arguments, source, chosen_design(arguments, source));
  const sweep::Replay replay = replay_of(arguments, sweep);
  execute(arguments, replay, [&](const sweep::Execution& execution) { run_sweep(sweep, execution); });
  require_a_row(sweep);

  if (arguments.has(flags::csv)) write_file(arguments.text(flags::csv), sweep_csv(sweep));
  if (arguments.has(flags::sweep_page)) {
    write_file(arguments.text(flags::sweep_page), comparison_html(arguments, source, sweep, replay));
  }
  if (arguments.has(flags::json)) print_json(comparison_json(sweep, replay));
  if (!prints_data(arguments)) print(comparison_text(sweep, replay, screen()));
  for (const sweep::Row& row : sweep.rows) {
    if (row.problem_seed) throw LimitExceeded(label_of(row) + ", " + row.problem);
  }
  return Exit::done;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "The protocols side by side, under the same seeds, faults and work.",
      .details =
          "It says where the protocols are not alike, and gives the command that shows each violation. "
          "A protocol that refuses the scenario gets its reason, and the others still run.",
      .example = "locksim compare gc-pause\nlocksim compare gc-pause --vary resource.guard=none,fence",
      .flags = {flags::scenario, flags::protocols, flags::vary, flags::set, flags::seeds, flags::first_seed,
                flags::sweep_page, flags::csv, flags::json, flags::jobs, flags::max_events, flags::max_rows},
      .run = compare};
}

}  // namespace locksim::cli
