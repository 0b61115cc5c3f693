#include <nlohmann/json.hpp>

#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"

namespace locksim::cli {
namespace {

using Json = nlohmann::ordered_json;

Json value_json(const SettingValue& value) {
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* names = std::get_if<std::vector<std::string>>(&value)) return *names;
  return value_text(value);
}

Json table_json(const Table& table) {
  Json json = Json::object();
  for (const auto& [key, value] : table.values()) {
    const std::size_t dot = key.find('.');
    (dot == std::string::npos ? json : json[key.substr(0, dot)])[key.substr(dot + 1)] = value_json(value);
  }
  return json;
}

// In the shape of the TOML file.
Json scenario_json(const Scenario& scenario) {
  Json json = table_json(scenario.settings);
  for (const TableArray& array : table_arrays) {
    for (const Table& table : scenario.*array.tables)
      json[std::string(array.name)].push_back(table_json(table));
  }
  for (const Expectation& line : scenario.expectations) json["expect"][line.protocol][line.key] = line.value;
  if (const auto& saved = scenario.saved) {
    json["saved"] = {{"format", saved->format}, {"model", saved->model}, {"digest", saved->digest}};
  }
  return json;
}

Exit show(const Arguments& arguments) {
  Source source = load_scenario(arguments);
  // The digest belongs to the scenario as it was saved.
  if (!source.overrides.empty()) source.scenario.saved.reset();
  if (arguments.has(flags::json)) {
    print(scenario_json(source.scenario).dump(2) + "\n");
  } else if (source.built_in && source.overrides.empty()) {
    print(built_in_text(source.name));
  } else {
    print(write_scenario(source.scenario, arguments.registry()));
  }
  return Exit::done;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .summary = "Print a scenario as TOML, to start your own from.",
          .details =
              "A built-in scenario is printed as it was written. A file, or anything changed by --set, is "
              "printed as locksim read it: tidied, with its samples inlined and without its comments.",
          .example = "locksim show gc-pause > mine.toml",
          .flags = {flags::scenario, flags::set, flags::json},
          .run = show};
}

}  // namespace locksim::cli
