#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "importers/import.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

using importers::Format;
using Json = nlohmann::ordered_json;

constexpr Flag into_flag{
    .name = "--into",
    .value = "KEY",
    .help = "The key that the histogram or CSV file before it is for, such as disk.fsync.",
    .repeats = true};
constexpr Flag metric_flag{.name = "--metric",
                           .value = "NAME",
                           .help = "Which Prometheus histogram: NAME, or NAME{label=\"value\"}.",
                           .repeats = true};
constexpr Flag column_flag{.name = "--column",
                           .value = "C",
                           .help = "Which CSV column, by its title or its number from 1.",
                           .repeats = true};
constexpr Flag unit_flag{
    .name = "--unit", .value = "U", .help = "The unit, such as ms, if the file lacks one.", .repeats = true};
constexpr Flag system_flag{
    .name = "--protocol", .value = "P", .help = "The scenario's protocol, if the files do not settle it."};

struct FileToRead {
  const Format* format;
  std::string path;
};

// Files, and the --into, --metric, --column and --unit that follow them.
struct Group {
  std::vector<FileToRead> files;
  std::map<std::string_view, std::string> options;
  bool is_closed = false;

  std::string option(const Flag& flag) const {
    return options.contains(flag.name) ? options.at(flag.name) : "";
  }
  bool has(std::string_view flag) const {
    return std::any_of(files.begin(), files.end(),
                       [flag](const FileToRead& file) { return file.format->flag == flag; });
  }
};

// The first group has the files that take no options.
std::vector<Group> groups_of(const Arguments& arguments) {
  std::vector<Group> groups(2);
  for (const auto& [flag, value] : arguments.in_order()) {
    const std::string_view name = flag.name;
    const auto formats = importers::formats();
    const auto format =
        std::find_if(formats.begin(), formats.end(), [name](const Format& f) { return f.flag == name; });
    if (format != formats.end()) {
      const bool takes_options = format->use == Format::Use::chosen_key;
      if (takes_options && groups.back().is_closed) groups.emplace_back();
      (takes_options ? groups.back() : groups.front()).files.push_back({&*format, value});
    } else if (name != flags::json.name && name != system_flag.name) {
      if (!groups.back().options.emplace(name, value).second)
        throw InputError(std::string(name) +
                         " is given twice for one file; write it after the file that it belongs to");
      groups.back().is_closed = !groups.back().files.empty();
    }
  }
  return groups;
}

importers::Series series_of(const Group& group) {
  if (group.files.empty() && !group.options.empty())
    throw InputError(fmt::format("{} goes with --prometheus, --hgrm or --csv", group.options.begin()->first));
  for (const auto& [flag, format] :
       {std::pair{metric_flag, "--prometheus"}, std::pair{column_flag, "--csv"}}) {
    if (group.options.contains(flag.name) && !group.has(format))
      throw InputError(fmt::format("{} goes after the {} that it belongs to", flag.name, format));
  }
  const std::string unit = group.option(unit_flag);
  if (!unit.empty() && !find_unit(unit))
    throw InputError("--unit: " + in_quotes(unit) + " is not a unit; write ns, us, ms or s");
  return {group.option(metric_flag), group.option(column_flag),
          unit.empty() ? std::nullopt : find_unit(unit)};
}

void read_group(const Group& group, importers::Import& all) {
  const importers::Series series = series_of(group);
  for (const auto& [format, path] : group.files) {
    std::ifstream file;
    if (path != "-") file.open(path, std::ios::binary);
    std::error_code ignored;
    if (const int error = file.fail() ? errno : std::filesystem::is_directory(path, ignored) ? EISDIR : 0)
      throw InputError(fmt::format("cannot read {}: {}", path, std::generic_category().message(error)));
    importers::Input input(path == "-" ? std::cin : file, path == "-" ? "standard input" : printable(path));
    all.read(*format, input, group.option(into_flag), series);
  }
}

Json value_json(const SettingValue& value) {
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return value_text(value);
}

// An infinite or unknown figure comes out as null.
std::string import_json(const importers::Import& all, const importers::Draft& draft) {
  Json json{{"scenario", draft.toml()},
            {"settings", Json::object()},
            {"guesses", Json::object()},
            {"warnings", draft.warnings()},
            {"measurements", Json::array()}};
  for (const importers::Value& value : draft.values()) {
    if (value.is_guess) json["guesses"][value.key] = value_json(value.value);
    if (!value.is_guess || value.key == "protocol") json["settings"][value.key] = value_json(value.value);
  }
  for (const auto& [format, file, into, found] : all.measurements()) {
    json["measurements"].push_back({{"file", file},
                                    {"count", found.values.count()},
                                    {"max_s", found.max_s.value_or(seconds(found.values.longest()))},
                                    {"sum_s", found.sum_s.value_or(found.values.sum_s())},
                                    {"basis", found.basis},
                                    {"span_s", found.span > 0s ? Json(seconds(found.span)) : Json()},
                                    {"sent", found.sent > 0 ? Json(found.sent) : Json()}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Exit import_files(const Arguments& arguments) {
  const std::vector<Group> groups = groups_of(arguments);
  if (groups[0].files.empty() && groups[1].files.empty())
    throw InputError("name a file, as in --zoo-cfg zoo.cfg\nSee `locksim import --help`.");
  importers::Import all(arguments.registry());
  for (const Group& group : groups) read_group(group, all);
  const importers::Draft draft = all.draft(arguments.text(system_flag));
  if (arguments.has(flags::json)) {
    print(import_json(all, draft));
  } else {
    print(draft.toml());
    for (const std::string& warning : draft.warnings()) warn(warning);
  }
  return Exit::done;
}

}  // namespace

Command import_command() {
  std::vector<Flag> all;
  for (const Format& format : importers::formats())
    all.push_back({.name = format.flag, .value = "FILE", .help = format.help, .repeats = true});
  all.insert(all.end(), {into_flag, metric_flag, column_flag, unit_flag, system_flag, flags::json});
  return {.name = "import",
          .summary = "Write a scenario from your own configuration and measurements.",
          .details =
              "Each value has the file and line that it came from, and what you must still supply is marked "
              "GUESS. "
              "The flags may be repeated and combined, and - is standard input.",
          .example =
              "locksim import --zoo-cfg zoo.cfg --jvm-gc gc.log --ping ping.txt > design.toml\n"
              "locksim import --etcd etcd.yaml --hgrm fsync.hgrm --unit ms --into disk.fsync",
          .flags = std::move(all),
          .run = import_files};
}

}  // namespace locksim::cli
