#include "cli/pictures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/export/exports.hpp"
#include "analysis/report/page/page.hpp"
#include "cli/files.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "values/quantity.hpp"

namespace locksim::cli {
namespace {

constexpr Flag page_flag{.name = "--html",
                         .value = "FILE",
                         .help = "Write an interactive page, which opens with no network.",
                         .output = true};
constexpr Flag svg_flag{
    .name = "--svg", .value = "FILE", .help = "Write the diagram, for slides.", .output = true};
constexpr Flag mermaid_flag{.name = "--mermaid",
                            .value = "FILE",
                            .help = "Write the causal chain as a Mermaid sequence diagram.",
                            .output = true};
constexpr Flag perfetto_flag{
    .name = "--perfetto", .value = "FILE", .help = "Write a trace for Perfetto, as JSON.", .output = true};
constexpr Flag focus_flag{.name = "--focus",
                          .value = "FROM..TO",
                          .help = "The time that the page opens on and the SVG shows, such as 10s..12s."};
constexpr std::array picture_flags{page_flag, svg_flag, mermaid_flag, perfetto_flag};

page::Interval parse_focus(std::string_view text, Duration duration) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) throw InputError("give two times, such as 10s..12s");
  const Duration from = parse_duration(text.substr(0, dots)), to = parse_duration(text.substr(dots + 2));
  if (from >= to) throw InputError("the first time must come before the second");
  if (from >= duration || to <= 0s) throw InputError("the run lasts from 0s to " + exact_text(duration));
  return {TrueTime(from), TrueTime(to)};
}

std::optional<page::Interval> chosen_focus(const Arguments& arguments, const Plan& plan) {
  if (!arguments.has(focus_flag)) return std::nullopt;
  try {
    return parse_focus(arguments.text(focus_flag), plan.duration);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--focus {}: {}", arguments.text(focus_flag), error.what()));
  }
}

page::Source source_of_run(const Arguments& arguments, const Source& source, const Plan& plan,
                           std::uint64_t seed) {
  const Table& settings = source.scenario.settings;
  const std::string title = settings.text(keys::title);
  return {.title = title.empty() ? source.name : title,
          .lesson = settings.text(keys::lesson),
          .toml = scenario_of_run(source.scenario, plan, seed, arguments.registry()),
          .command = reproduce_command(arguments, source, plan.protocol->name, seed)};
}

}  // namespace

std::string scenario_of_run(Scenario scenario, const Plan& plan, std::uint64_t seed,
                            const protocols::Registry& registry) {
  scenario.settings.set(keys::protocol, std::string(plan.protocol->name));
  scenario.settings.set(keys::seed, static_cast<std::int64_t>(seed));
  scenario.saved.reset();
  return write_scenario(scenario, registry);
}

std::vector<Flag> with_picture_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(), picture_flags.begin(), picture_flags.end());
  flags.push_back(focus_flag);
  return flags;
}

void write_pictures(const Arguments& arguments, const Source& source, const Plan& plan, std::uint64_t seed) {
  if (std::ranges::none_of(picture_flags, [&](const Flag& flag) { return arguments.has(flag); })) {
    if (arguments.has(focus_flag)) throw InputError("--focus needs --html, --svg, --mermaid or --perfetto");
    return;
  }
  const page::Picture picture = page::make_picture(
      plan, seed,
      {.focus = chosen_focus(arguments, plan),
       .states = arguments.has(page_flag),
       .limits = chosen_limits(arguments),
       .most_explained = arguments.has(page_flag) ? page::PictureOptions().most_explained : 1});
  if (arguments.has(page_flag)) {
    write_file(arguments.text(page_flag),
               page::run_page(source_of_run(arguments, source, plan, seed), picture));
  }
  if (arguments.has(svg_flag)) write_file(arguments.text(svg_flag), page::svg_text(picture));
  if (arguments.has(mermaid_flag)) write_file(arguments.text(mermaid_flag), page::mermaid_text(picture));
  if (arguments.has(perfetto_flag)) write_file(arguments.text(perfetto_flag), page::perfetto_text(picture));
  if (picture.cut) warn(picture.notices.back());
}

}  // namespace locksim::cli
