#include <nlohmann/json.hpp>

#include "analysis/story/narration.hpp"
#include "cli/failure.hpp"
#include "cli/terminal.hpp"

namespace locksim::cli {
namespace {

std::vector<Flag> shrink_flags() {
  return {flags::scenario,    flags::protocol, flags::seed, flags::property,  flags::cause,
          flags::save_shrunk, flags::set,      flags::json, flags::max_events};
}

Exit run_shrink(const Arguments& arguments) {
  const Failure failure = play(load_scenario(arguments), arguments);
  if (failure.violation.cause.empty()) {
    throw InputError("there is nothing to shrink. " + nothing_found(failure, chosen_goal(arguments)));
  }
  const Shrunk shrunk = shrink(failure, chosen_limits(arguments));
  save_shrunk(shrunk, arguments);
  const Failure& small = shrunk.failure;
  nlohmann::ordered_json json = shrunk_json(failure, shrunk, arguments);
  std::string text = hanging(screen(), "", headline_text(small.plan, small.violation), Style::bold);
  // The note comes early, since the text may end with a scenario to copy.
  add_not_compared(small.plan, text, json);
  if (arguments.has(flags::json)) {
    print(json.dump(2) + '\n');
  } else if (!takes_standard_output(arguments, shrink_flags())) {
    print(text + shrunk_text(failure, shrunk, arguments));
  }
  return Exit::done;
}

}  // namespace

Command shrink_command() {
  return {
      .name = "shrink",
      .summary = "Cut a failing run down to a small scenario that fails the same way.",
      .details =
          "Random faults become a fixed list. Then faults, clients and rounds are taken out, faults and the "
          "run are shortened, and numbers are rounded, for as long as the property and the cause stay the "
          "same.",
      .example = "locksim shrink chaos --protocol etcd --seed 7 --save small.toml",
      .flags = shrink_flags(),
      .run = run_shrink};
}

}  // namespace locksim::cli
