#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "analysis/challenge/challenge.hpp"
#include "analysis/report/page/escape.hpp"
#include "cli/files.hpp"
#include "cli/options.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim::cli {
namespace {

constexpr Flag opening_scenario{
    .name = "SCENARIO", .help = "The scenario or challenge that it opens on: a file, or a built-in name."};
constexpr Flag playground_file{
    .name = "--html", .value = "FILE", .help = "Where to write it.", .required = true, .output = true};
constexpr Flag built_playground{
    .name = "--from",
    .value = "FILE",
    .help =
        "The built playground. By default it is looked for beside this program, and in ../share/locksim."};

std::string find_playground() {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const auto& path : {folder / "playground.html", folder / "../share/locksim/playground.html"}) {
    if (std::filesystem::exists(path, ignored)) return path.string();
  }
  throw InputError(
      "this locksim was built without the playground. `./dev playground`, in a checkout of the source, "
      "builds "
      "it as build/playground.html, which --from can name");
}

// As it will be played: a slip is easier to mend here than in a class's browsers.
std::string opening_text(const Arguments& arguments) {
  Source source = load_scenario(arguments);
  Scenario& scenario = source.scenario;
  if (!source.overrides.empty() || arguments.has(flags::protocol) || arguments.has(flags::seed)) {
    scenario.saved.reset();
  }
  const protocols::Protocol& protocol = chosen_protocol(arguments, scenario);
  if (arguments.has(flags::protocol)) scenario.settings.set(keys::protocol, std::string(protocol.name));
  if (arguments.has(flags::seed)) {
    scenario.settings.set(keys::seed, static_cast<std::int64_t>(chosen_seed(arguments, scenario)));
  }
  make_plan(scenario, protocol);
  if (has_task(scenario)) scenario = Challenge(scenario, arguments.registry()).scenario();
  return write_scenario(scenario, arguments.registry());
}

Exit write_playground(const Arguments& arguments) {
  const bool opens = arguments.has(opening_scenario);
  if (!opens && (arguments.has(flags::set) || arguments.has(flags::protocol) || arguments.has(flags::seed))) {
    throw InputError("--set, --protocol and --seed need a SCENARIO");
  }
  const std::string opening = opens ? opening_text(arguments) : "";
  const std::string path =
      arguments.has(built_playground) ? arguments.text(built_playground) : find_playground();
  std::string html = read_file(path);
  constexpr std::string_view lead = R"(<script id="opening" type="application/json">)";
  const std::size_t start = html.find(lead), end = html.find("</script>", start);
  if (end == std::string::npos) throw InputError(fmt::format("{} is not a playground", path));
  if (opens) {
    // Nothing in a scenario can then end the script element, or open a comment in it.
    html.replace(start + lead.size(), end - start - lead.size(),
                 boost::replace_all_copy(page::json_text(opening), "<", "\\u003c"));
  }
  write_file(arguments.text(playground_file), html);
  return Exit::done;
}

}  // namespace

Command playground_command() {
  return {.name = "playground",
          .summary = "Write the whole simulator as one page, to click on in a browser.",
          .details = "The page needs no server and no network.",
          .example =
              "locksim playground --html playground.html\nlocksim playground gc-pause --protocol etcd --html "
              "lesson.html",
          .flags = {opening_scenario, playground_file, flags::protocol, flags::seed, flags::set,
                    built_playground},
          .run = write_playground};
}

}  // namespace locksim::cli
