#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/study/advice/report.hpp"
#include "analysis/study/advice/yearly.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

constexpr Flag require{
    .name = "--require",
    .value = "CONDITION",
    .help =
        "A bound on a property's chance per run, on a metric or on a yearly figure, in quotes: "
        "'data_integrity<1%', 'acquire_p99<50ms', 'availability>99%', "
        "'data_integrity<1/100y', 'downtime<5m/y'.",
    .repeats = true,
    .required = true};
constexpr Flag choices{
    .name = flags::vary.name,
    .value = flags::vary.value,
    .help = "The settings to choose among. The default is a range of TTLs around the scenario's.",
    .repeats = true};
constexpr Flag most_seeds{
    .name = flags::seeds.name,
    .value = flags::seeds.value,
    .help = "The most for one candidate, before the fresh ones. The default is 10,000."};

Exit advise(const Arguments& arguments) {
  std::vector<advice::Condition> conditions;
  for (const std::string& text : arguments.texts(require))
    conditions.push_back(advice::Condition::parse(text));
  const Source source = load_scenario(arguments);
  const sweep::Base base = base_of(arguments, source);
  sweep::Design design = chosen_design(arguments, source, 10'000);
  if (design.seeds.first >= std::uint64_t{1} << 52U) {
    throw InputError("--first-seed must be below 2^52, to leave room for the fresh seeds");
  }
  if (design.axes.empty())
    design.axes.push_back(advice::usual_ttls(base, advice::goals_of(conditions).empty()));
  sweep::Sweep sweep = plan_sweep(arguments, source, std::move(design));
  const sweep::Replay replay = replay_of(arguments, sweep);

  advice::Advice advice;
  execute(arguments, replay, [&](const sweep::Execution& execution) {
    advice = advice::advise(base, std::move(sweep), std::move(conditions), execution);
  });
  require_a_row(advice.search.sweep);
  if (arguments.has(flags::json)) {
    print_json(advice_json(advice, replay));
  } else {
    print(advice_text(advice, replay, screen()));
  }
  return advice.search.pick ? Exit::done : Exit::unmet;
}

}  // namespace

Command advise_command() {
  return {.name = "advise",
          .summary = "Which protocol and settings meet your conditions.",
          .details =
              "A condition counts as met only if its whole interval does, and the pick is confirmed on "
              "fresh seeds. If nothing qualifies it exits 1, after trying a guard on the resource and doing "
              "without the lock.",
          .example =
              "locksim advise gc-pause --require 'data_integrity<1%'\n"
              "locksim advise chaos --require 'data_integrity<5%' --require 'availability>80%'",
          .flags = {flags::scenario, require, choices, flags::protocols, flags::set, most_seeds,
                    flags::first_seed, flags::json, flags::jobs, flags::max_events, flags::max_rows},
          .run = advise};
}

}  // namespace locksim::cli
