#include <nlohmann/json.hpp>

#include "analysis/story/narration.hpp"
#include "cli/failure.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

constexpr Flag other_seeds_flag{
    .name = "--seeds",
    .value = "N",
    .help = "On how many other seeds to try each remedy. The default is 100, or 20 for long runs."};
constexpr Flag no_reruns_flag{
    .name = "--no-reruns", .help = "Leave out the necessary faults and the remedies, which take many runs."};

Exit run_explain(const Arguments& arguments) {
  const Source source = load_scenario(arguments);
  const std::optional<std::uint64_t> other_seeds = arguments.integer(other_seeds_flag, 0, 1'000'000);
  Failure failure = play(source, arguments);
  if (!chosen_goal(arguments).property && !failure.result.worst().empty())
    failure.violation = failure.result.worst().front();
  const std::uint64_t seed = failure.result.seed;
  const std::string reproduce = reproduce_command(arguments, source, failure.plan.protocol->name, seed);
  nlohmann::ordered_json json{
      {"protocol", failure.plan.protocol->name}, {"seed", seed}, {"violation", nullptr}};
  std::string text;

  if (failure.violation.cause.empty()) {
    json["headline"] = text = nothing_found(failure, chosen_goal(arguments));
    text = hanging(screen(), "", text);
  } else {
    const Diagnosis diagnosis =
        arguments.has(no_reruns_flag)
            ? Diagnosis{explain(failure.plan, seed, failure.violation, chosen_limits(arguments))}
            : diagnose(failure, other_seeds, arguments);
    json.update(diagnosis_json(failure.plan, diagnosis));
    text = diagnosis_text(failure.plan, diagnosis, screen()) + "\nReproduce: " + reproduce + '\n';
  }
  json["reproduce"] = reproduce;
  add_not_compared(failure.plan, text, json);
  print(arguments.has(flags::json) ? json.dump(2) + '\n' : text);
  return Exit::done;
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "Say why a run failed, and try remedies.",
      .details =
          "It explains the run's first violation or else its first lost lock, or the first of the given "
          "property or cause. The chain of "
          "events comes from the run's causal graph; the necessary faults and the remedies come from "
          "running it again with changes.",
      .example =
          "locksim explain gc-pause --protocol etcd\n"
          "locksim explain chaos --seed 7 --property data_integrity",
      .flags = {flags::scenario, flags::protocol, flags::seed, flags::property, flags::cause,
                other_seeds_flag, no_reruns_flag, flags::set, flags::json, flags::jobs, flags::max_events},
      .run = run_explain};
}

}  // namespace locksim::cli
