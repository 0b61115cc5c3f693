#include <fmt/core.h>

#include <algorithm>

#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "scenarios/format/toml.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

constexpr std::size_t line_width = 100;

// A backslash joins lines and swallows the spaces after it, so each break comes after a run of spaces.
std::string long_string(std::string_view text) {
  std::string quoted = toml_string(text);
  if (quoted.size() <= line_width || text.starts_with(' ')) return quoted;
  std::string_view rest = std::string_view(quoted).substr(1, quoted.size() - 2);
  std::string result = "\"\"\"\n";
  while (rest.size() > line_width) {
    const std::size_t space = std::min(rest.rfind(' ', line_width), rest.find(' ', line_width));
    const std::size_t end = rest.find_first_not_of(' ', space);
    if (end == std::string_view::npos || static_cast<unsigned char>(rest[end]) > 0x7f) break;
    result += fmt::format("{}\\\n", rest.substr(0, end));
    rest.remove_prefix(end);
  }
  return fmt::format("{}{}\"\"\"", result, rest);
}

std::string toml_key(const std::string& key) {
  const bool bare =
      lower_case(key).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
  return bare && !key.empty() ? key : toml_string(key);
}

std::string_view heading_of(const Setting& setting) {
  const std::size_t dot = setting.key.find('.');
  return dot == std::string_view::npos ? "" : setting.key.substr(0, dot);
}

std::string lines_under(std::string_view heading, const Table& table,
                        std::span<const Setting* const> settings) {
  std::string text;
  for (const Setting* setting : settings) {
    const auto found = table.values().find(setting->key);
    if (found == table.values().end() || heading_of(*setting) != heading) continue;
    text += fmt::format("{} = {}\n", setting->key.substr(heading.empty() ? 0 : heading.size() + 1),
                        toml_value(found->second));
  }
  return text;
}

void add_once(std::vector<std::string_view>& names, std::string_view name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

std::string plain_tables(const Table& table, const protocols::Registry& registry) {
  const std::vector<const Setting*> settings = plain_settings(registry);
  std::vector<std::string_view> headings{""};
  for (const Setting* setting : settings) add_once(headings, heading_of(*setting));
  std::string text;
  for (const std::string_view heading : headings) {
    const std::string lines = lines_under(heading, table, settings);
    text += heading.empty() || lines.empty() ? lines : fmt::format("\n[{}]\n{}", heading, lines);
  }
  return text;
}

std::string expect_tables(const std::vector<Expectation>& expectations) {
  std::vector<std::string_view> protocols;
  for (const Expectation& line : expectations) add_once(protocols, line.protocol);
  std::string text;
  for (const std::string_view protocol : protocols) {
    text += fmt::format("\n[expect.{}]\n", protocol);
    for (const Expectation& line : expectations) {
      if (line.protocol == protocol)
        text += fmt::format("{} = {}\n", toml_key(line.key), toml_string(line.value));
    }
  }
  return text;
}

}  // namespace

std::string toml_value(const SettingValue& value) {
  std::string text = value_text(value);
  if (const auto* names = std::get_if<std::vector<std::string>>(&value)) {
    if (names->size() == 1 && text == names->front()) return toml_string(text);
    std::string list;
    for (const std::string& name : *names) list += (list.empty() ? "" : ", ") + toml_string(name);
    return "[" + list + "]";
  }
  const bool bare = std::holds_alternative<bool>(value) || std::holds_alternative<std::int64_t>(value) ||
                    std::holds_alternative<double>(value);
  return bare ? text : long_string(text);
}

std::string write_scenario(const Scenario& scenario, const protocols::Registry& registry) {
  std::string text = plain_tables(scenario.settings, registry);
  for (const TableArray& array : table_arrays) {
    for (const Table& table : scenario.*array.tables) {
      text += fmt::format("\n[[{}]]\n{}", array.name, lines_under("", table, array.settings));
    }
  }
  text += expect_tables(scenario.expectations);
  if (scenario.saved) {
    text += fmt::format("\n[saved]\nformat = {}\nmodel = {}\ndigest = {}\n", scenario.saved->format,
                        scenario.saved->model, toml_string(scenario.saved->digest));
  }
  return text.erase(0, text.find_first_not_of('\n'));
}

}  // namespace locksim
