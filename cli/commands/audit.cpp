#include <fmt/core.h>

#include <algorithm>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/study/audit/review.hpp"
#include "cli/files.hpp"
#include "cli/save.hpp"
#include "cli/sweeping.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {
namespace auditing {

constexpr Flag protocols{.name = flags::protocols.name,
                         .value = flags::protocols.value,
                         .help = "The default is the scenario's, or else redlock,zookeeper,etcd.",
                         .repeats = true};
constexpr Flag require{
    .name = "--require",
    .value = "MARGIN",
    .help =
        "In quotes: 'pause:holder>5s'. It exits 1 unless the attack is shown to break neither "
        "mutual_exclusion nor data_integrity up to that size.",
    .repeats = true};
constexpr Flag battery{
    .name = "--battery", .value = "F", .help = "Add the attacks of this file.", .repeats = true};
constexpr Flag only{.name = "--only",
                    .value = "ATTACK,...",
                    .help = "Play only these, and any that --require names.",
                    .repeats = true};
constexpr Flag phases{
    .name = "--phases",
    .value = "N",
    .help = "The harmless runs that clear an attack. The default is 84, or fewer if runs are long."};
constexpr Flag no_remedies{.name = "--no-remedies",
                           .help = "Leave out the remedies, which take most of the time."};
constexpr Flag html{
    .name = "--html", .value = "F", .help = "Write the review as a self-contained page.", .output = true};
constexpr Flag markdown{.name = "--markdown",
                        .value = "[F]",
                        .help = "Write the review as Markdown, by default to standard output.",
                        .output = true};
constexpr Flag save_findings{
    .name = "--save-findings", .value = "FOLDER", .help = "Write a saved run for each finding."};

audit::Options chosen_options(const Arguments& arguments) {
  audit::Options options{.battery = audit::standard_battery(arguments.registry()),
                         .phases = arguments.integer(phases, audit::fewest_phases, 100'000),
                         .remedies = !arguments.has(no_remedies),
                         .risk = !arguments.has(only),
                         .limits = chosen_limits(arguments),
                         .jobs = chosen_jobs(arguments)};
  for (const std::string& path : arguments.texts(battery)) {
    const FileReader beside = [&path](std::string_view name) {
      return read_file((std::filesystem::path(path).parent_path() / name).string());
    };
    for (audit::Attack& attack : audit::read_battery(read_file(path), path, arguments.registry(), beside))
      options.battery.push_back(std::move(attack));
  }
  std::set<std::string> chosen;
  for (const std::string& text : arguments.texts(require)) {
    options.requirements.push_back(audit::Requirement::parse(text, options.battery));
    chosen.insert(options.requirements.back().attack);
  }
  for (const std::string& list : arguments.texts(only)) {
    for (const std::string_view name : split(list, ',')) chosen.insert(attack_named(options.battery, name));
  }
  if (arguments.has(only))
    std::erase_if(options.battery,
                  [&](const audit::Attack& attack) { return !chosen.contains(attack.name); });
  return options;
}

std::string command_of(const Arguments& arguments, const Source& source) {
  std::string line = fmt::format("{} audit {}", shell_quote(arguments.program()), shell_quote(source.name));
  for (const Flag& flag : {protocols, flags::set, battery, only, phases, require, flags::max_events}) {
    for (const std::string& value : arguments.texts(flag))
      line += fmt::format(" {} {}", flag.name, shell_quote(value));
  }
  return arguments.has(no_remedies) ? fmt::format("{} {}", line, no_remedies.name) : line;
}

void save_replays(audit::Row& row, RunFolder& folder) {
  for (auto* list : {&row.findings, &row.losses}) {
    for (audit::Finding& finding : *list) {
      finding.file =
          folder.save(fmt::format("{}-{}-{}", row.protocol->name, finding.attack, name(finding.property)),
                      finding.replay.scenario, *row.protocol, finding.replay.result);
    }
  }
}

void write_review(const Arguments& arguments, const audit::Review& review) {
  if (arguments.has(html) || arguments.has(markdown)) {
    const Document document = review_document(review, arguments.registry(), arguments.has(html));
    if (arguments.has(html)) write_file(arguments.text(html), document.html());
    if (arguments.has(markdown)) write_file(arguments.text(markdown), document.markdown());
  }
  if (arguments.has(flags::junit)) write_file(arguments.text(flags::junit), junit_text(review_tests(review)));
  if (arguments.has(flags::json)) {
    print_json(review_json(review));
  } else if (!takes_standard_output(arguments, std::array{html, markdown, flags::junit})) {
    print(review_text(review, screen()));
  }
}

Exit run(const Arguments& arguments) {
  const Source source = load_scenario(arguments);
  audit::Options options = chosen_options(arguments);
  const bool own_protocol = !arguments.has(protocols) && source.scenario.settings.has(keys::protocol);
  const auto chosen =
      own_protocol ? std::vector{&chosen_protocol(arguments, source.scenario)} : chosen_protocols(arguments);
  std::optional<RunFolder> folder;
  if (arguments.has(save_findings)) folder.emplace(arguments.text(save_findings), arguments.registry());

  audit::Review review{source.name, source.scenario.settings.text(keys::title),
                       write_scenario(source.scenario, arguments.registry()), arguments.program(),
                       command_of(arguments, source)};
  for (const auto* protocol : chosen) {
    ProgressBar bar(options.battery.size(), "attacks");
    options.progress = [&bar](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
    audit::Row& row =
        review.rows.emplace_back(audit::audit(source.scenario, *protocol, arguments.registry(), options));
    if (folder) save_replays(row, *folder);
  }
  if (std::ranges::none_of(review.rows, [](const audit::Row& row) { return row.problem.empty(); }))
    throw InputError(review.rows.front().problem);
  write_review(arguments, review);
  const auto met = [](const audit::Row& row) {
    return std::ranges::all_of(row.requirements, &audit::Judged::met);
  };
  return std::ranges::all_of(review.rows, met) ? Exit::done : Exit::unmet;
}

}  // namespace auditing
}  // namespace

Command audit_command() {
  using namespace auditing;
  return {
      .name = "audit",
      .summary = "Review a design against a battery of faults, and find its margins.",
      .details =
          "The scenario needs no faults. For each attack it searches for the shortest pause, partition or "
          "clock step that breaks each property, and it tries remedies against the whole battery.",
      .example =
          "locksim audit baseline --protocol etcd --html review.html\n"
          "locksim audit design.toml --require 'pause:holder>5s' --no-remedies --junit audit.xml",
      .flags = {flags::scenario, auditing::protocols, flags::set, auditing::require, battery, auditing::only,
                phases, no_remedies, flags::json, auditing::html, auditing::markdown, flags::junit,
                save_findings, flags::jobs, flags::max_events},
      .run = auditing::run};
}

}  // namespace locksim::cli
