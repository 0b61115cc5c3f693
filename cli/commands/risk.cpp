#include "cli/commands/risk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/study/risk/episodes/sizes.hpp"
#include "analysis/study/risk/report/document.hpp"
#include "analysis/study/risk/report/shards.hpp"
#include "analysis/study/risk/report/text.hpp"
#include "analysis/study/sweep/data.hpp"
#include "cli/files.hpp"
#include "cli/save.hpp"
#include "cli/shards.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::cli {
namespace {

constexpr Flag relative_precision{.name = "--precision",
                                  .value = "P",
                                  .help =
                                      "Stop a row once each figure that was found is known to within this "
                                      "share of itself. The default is 30%."};
constexpr Flag budget{
    .name = "--budget", .value = "RUNS", .help = "The most episodes for a row. The default is 20,000."};
constexpr Flag save_causes{
    .name = "--save-causes", .value = "FOLDER", .help = "Write a saved run for each cause."};

// The chart shows a trend, for which rougher figures will do.
constexpr std::uint64_t chart_budget = 1'500;

risk::Options chosen_risk_options(const Arguments& arguments, const Source& source) {
  risk::Options options{.seed = chosen_seed(arguments, source.scenario),
                        .limits = chosen_limits(arguments),
                        .jobs = chosen_jobs(arguments)};
  options.precision = chosen_share(arguments, relative_precision, "0.001..1").value_or(options.precision);
  options.budget = arguments.integer(budget, 30, 100'000'000).value_or(options.budget);
  return options;
}

std::string risk_command_line(const Arguments& arguments, const sweep::Sweep& sweep,
                              const risk::Options& options) {
  std::string line = study_command(arguments, sweep, "risk");
  const risk::Options usual;
  if (options.seed != usual.seed) line += fmt::format(" --seed {}", options.seed);
  if (options.precision != usual.precision) line += fmt::format(" --precision {}", options.precision);
  if (options.budget != usual.budget) line += fmt::format(" --budget {}", options.budget);
  return line;
}

std::vector<std::string> save_examples(RunFolder& folder, const sweep::Row& row, std::size_t place,
                                       const risk::Risk& risk) {
  std::vector<std::string> files(risk.causes.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const risk::Cause& cause = risk.causes[i];
    if (!cause.example) continue;
    const std::string row_name =
        row.values.empty() ? row.protocol : fmt::format("{}-row{}", row.protocol, place + 1);
    files[i] = folder.save(fmt::format("{}-{}-{}", row_name, name(cause.property), cause.mechanism),
                           cause.example->scenario, *row.plan->protocol, cause.example->result);
  }
  return files;
}

// With a folder, it saves the causes there, under the row's place in the study.
risk::Json assess_row(const sweep::Base& base, const sweep::Design& design, sweep::Row row,
                      risk::Options options, RunFolder* folder = nullptr, std::size_t place = 0) {
  std::optional<risk::Risk> risk;
  try {
    options.examples = folder != nullptr;
    ProgressBar bar(1, "episodes of " + label_of(row));
    options.progress = [&bar](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
    if (row.ok()) risk = risk::assess(scenario_of(base, row), *row.plan->protocol, options);
  } catch (const InputError& error) {
    row.problem = error.what();
  }
  std::vector<std::string> files;
  if (risk && folder != nullptr) files = save_examples(*folder, row, place, *risk);
  risk::Json json = row_head_json(design, row);
  json.update(risk::risk_json(risk ? &*risk : nullptr, files));
  return json;
}

// A page always shows what the TTL trades, also when the rows vary nothing.
risk::Json other_ttls(const sweep::Base& base, sweep::Design design, risk::Options options) {
  std::string values;
  for (const double factor : {0.5, 2.0, 4.0}) {
    const Duration ttl = risk::to_duration(factor * seconds(base.scenario.settings.duration(keys::ttl)));
    values += (values.empty() ? "" : ",") + exact_text(std::max<Duration>(ttl, 1ms));
  }
  design.axes = sweep::parse_axes(std::vector{fmt::format("{}={}", keys::ttl.key, values)}, base);
  options.budget = std::min(options.budget, chart_budget);
  options.figures_only = true;
  risk::Json rows = risk::Json::array();
  const sweep::Sweep sweep = make_sweep(base, std::move(design));
  for (const sweep::Row& row : sweep.rows) rows.push_back(assess_row(base, sweep.design, row, options));
  return rows;
}

void require_figures(const risk::Json& study) {
  sweep::Sweep sweep;
  sweep.origin.name = study.at("name");
  for (const risk::Json& row : study.at("rows")) {
    if (row.at("status") == "ok") return;
    sweep.rows.push_back({.protocol = risk::label_of(row), .problem = row["status"]});
  }
  require_a_row(sweep);
}

Exit assess_all(const Arguments& arguments) {
  const Source source = load_scenario(arguments);
  const sweep::Base base = base_of(arguments, source);
  const risk::Options options = chosen_risk_options(arguments, source);
  const sweep::Sweep sweep = plan_sweep(arguments, source, chosen_design(arguments, source, 1));
  const sweep::Shard shard = chosen_shard(arguments);
  require_a_row(sweep);
  std::optional<RunFolder> folder;
  if (arguments.has(save_causes)) folder.emplace(arguments.text(save_causes), arguments.registry());

  risk::Json study = risk::study_json(sweep, options, risk_command_line(arguments, sweep, options));
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    if (risk::falls_to(shard, i))
      study["rows"].push_back(
          assess_row(base, sweep.design, sweep.rows[i], options, folder ? &*folder : nullptr, i));
  }
  if (arguments.has(flags::shard)) {
    write_shard(arguments, risk::save_shard(study, shard));
    return Exit::done;
  }
  require_figures(study);
  if (arguments.has(flags::sweep_page) && sweep.design.axes.empty())
    study["other_ttls"] = other_ttls(base, sweep.design, options);
  write_risk(arguments, study);
  return Exit::done;
}

}  // namespace

void write_risk(const Arguments& arguments, const risk::Json& study) {
  require_figures(study);
  if (arguments.has(flags::csv)) write_file(arguments.text(flags::csv), risk::risk_csv(study));
  if (arguments.has(flags::sweep_page))
    write_file(arguments.text(flags::sweep_page), risk::risk_document(study).html());
  if (arguments.has(flags::json)) print_json(study);
  if (!prints_data(arguments)) print(risk::risk_text(study, screen()));
}

Command risk_command() {
  return {.name = "risk",
          .summary = "How often a year the lock fails, at your load and fault rates.",
          .details =
              "Give each fault its true rate, as in every = \"exp(90d)\". It plays short episodes in which "
              "rare faults "
              "happen and meet, and weights each by its chance. Where it finds nothing it gives an upper "
              "bound. The "
              "scenario's duration plays no part, and the figures do not depend on --jobs or --shard.",
          .example =
              "locksim risk production --protocol etcd\n"
              "locksim risk production --vary lock.ttl=5s,10s,30s --html risk.html",
          .flags = {flags::scenario, flags::protocols, flags::set, flags::vary, flags::seed,
                    relative_precision, budget, flags::json, flags::csv, flags::sweep_page, save_causes,
                    flags::shard, flags::shard_file, flags::jobs, flags::max_events, flags::max_rows},
          .run = assess_all};
}

}  // namespace locksim::cli
