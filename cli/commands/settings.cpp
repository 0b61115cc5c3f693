#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/schema.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

constexpr Flag key_word{
    .name = "WORD",
    .help = "Print only the keys with this in their name, or in the real system's name for them."};
constexpr Flag markdown_flag{.name = "--markdown", .help = "Print the manual's page."};

constexpr std::string_view introduction = R"(# Settings

Every key of a scenario file. `locksim settings --markdown` writes this page from the declarations that the
reader uses. [Commands](commands.md#values) describes how values are written, and [Scenarios](scenarios.md)
how they work together.
)";

struct KeyEntry {
  std::string heading;  // As in a file: "[lock]", "[[faults]]".
  std::string key;      // As --set takes it, with N for a table's number.
  const Setting* setting;
};

std::vector<KeyEntry> all_entries(const protocols::Registry& registry) {
  std::vector<KeyEntry> entries;
  for (const Setting* setting : plain_settings(registry)) {
    const std::size_t dot = setting->key.find('.');
    entries.push_back(
        {dot == std::string_view::npos ? "Top level" : fmt::format("[{}]", setting->key.substr(0, dot)),
         std::string(setting->key), setting});
  }
  // The arrays go before the protocols' own tables.
  auto at = entries.begin() + keys::scenario.size();
  for (const TableArray& array : table_arrays) {
    for (const Setting* setting : array.settings) {
      at = 1 + entries.insert(at, {fmt::format("[[{}]]", array.name),
                                   fmt::format("{}.N.{}", array.name, setting->key), setting});
    }
  }
  return entries;
}

std::string_view type_name(const Setting& setting) {
  constexpr std::array names{"boolean",      "integer", "number", "chance", "duration",
                             "distribution", "choice",  "text",   "names"};
  return names.at(static_cast<std::size_t>(setting.type));
}

// "integer, 1 to 51"; or the choices, each between two marks.
std::string accepted(const Setting& setting, std::string_view mark) {
  if (setting.type == Setting::Type::choice) {
    const std::string joint = fmt::format("{0}, {0}", mark);
    return fmt::format("{0}{1}{0}", mark, boost::replace_all_copy(std::string(setting.range), "|", joint));
  }
  if (setting.range.empty()) return std::string(type_name(setting));
  const std::size_t dots = setting.range.find("..");
  const std::string_view low = dots == 0 ? "0" : setting.range.substr(0, dots);
  const std::string_view high = setting.range.substr(dots + 2);
  return high.empty() ? fmt::format("{}, at least {}", type_name(setting), low)
                      : fmt::format("{}, {} to {}", type_name(setting), low, high);
}

std::vector<std::string_view> real_names(const Setting& setting) {
  return setting.real_names.empty() ? std::vector<std::string_view>() : split(setting.real_names, ' ');
}

// The help, and the real names, each between two marks.
std::string meaning(const Setting& setting, std::string_view mark) {
  if (setting.real_names.empty()) return std::string(setting.help);
  const std::string joint = fmt::format("{0}, {0}", mark);
  return fmt::format("{0} In the real system: {1}{2}{1}.", setting.help, mark,
                     boost::replace_all_copy(std::string(setting.real_names), " ", joint));
}

// So that --election-timeout, ElectionTimeout and ETCD_ELECTION_TIMEOUT all find one key.
std::string without_joints(std::string_view name) {
  std::string text = lower_case(name);
  std::erase_if(text, [](char c) { return c == '-' || c == '_' || c == '.'; });
  return text;
}

bool is_found_by(const KeyEntry& entry, const std::string& word) {
  if (lower_case(entry.key).find(lower_case(word)) != std::string::npos) return true;
  const std::string_view table = std::string_view(entry.key).substr(0, entry.key.find('.'));
  const std::vector<std::string_view> names = real_names(*entry.setting);
  return std::any_of(
      names.begin(), names.end(), [table, wanted = without_joints(word)](std::string_view name) {
        return without_joints(fmt::format("{}{}", table, name)).find(wanted) != std::string::npos;
      });
}

std::string keys_markdown(const std::vector<KeyEntry>& entries) {
  std::string text(introduction);
  std::string_view heading;
  for (const KeyEntry& entry : entries) {
    if (entry.heading != heading) {
      heading = entry.heading;
      text += fmt::format("\n## {1}{0}{1}\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n",
                          heading, heading.starts_with('[') ? "`" : "");
    }
    const Setting& setting = *entry.setting;
    text += fmt::format("| `{}` | {} | {} | {} |\n", entry.key, accepted(setting, "`"),
                        setting.fallback.empty() ? "" : fmt::format("`{}`", setting.fallback),
                        boost::replace_all_copy(meaning(setting, "`"), "|", "\\|"));
  }
  return text;
}

std::string keys_text(const std::vector<KeyEntry>& entries, const Screen& out) {
  if (entries.empty()) return "No key has that in its name.\n";
  std::string text;
  std::string_view heading;
  for (const KeyEntry& entry : entries) {
    if (entry.heading != heading) {
      heading = entry.heading;
      text += fmt::format("{}{}\n", text.empty() ? "" : "\n", out.paint(heading, Style::bold));
    }
    const Setting& setting = *entry.setting;
    text += fmt::format("  {}{}{}\n", out.paint(entry.key, Style::good),
                        setting.fallback.empty() ? "" : " = ", setting.fallback);
    text += wrap(fmt::format("({}) {}", accepted(setting, ""), meaning(setting, "")), out.width, "      ",
                 "      ");
  }
  return text;
}

std::string keys_json(const std::vector<KeyEntry>& entries) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::string_view text) { return text.empty() ? Json() : Json(text); };
  Json list = Json::array();
  for (const KeyEntry& entry : entries) {
    list.push_back({{"key", entry.key},
                    {"type", type_name(*entry.setting)},
                    {"default", or_null(entry.setting->fallback)},
                    {"range", or_null(entry.setting->range)},
                    {"help", entry.setting->help},
                    {"real_names", real_names(*entry.setting)}});
  }
  return list.dump(2) + "\n";
}

Exit settings(const Arguments& arguments) {
  if (arguments.has(flags::json) && arguments.has(markdown_flag))
    throw InputError("choose --json or --markdown");
  std::vector<KeyEntry> entries = all_entries(arguments.registry());
  const std::string word = arguments.text(key_word);
  std::erase_if(entries, [&word](const KeyEntry& entry) { return !is_found_by(entry, word); });
  print(arguments.has(flags::json)     ? keys_json(entries)
        : arguments.has(markdown_flag) ? keys_markdown(entries)
                                       : keys_text(entries, screen()));
  return Exit::done;
}

}  // namespace

Command settings_command() {
  return {.name = "settings",
          .summary = "Describe the keys of a scenario file, with their defaults.",
          .example = "locksim settings\nlocksim settings zookeeper\nlocksim settings tickTime",
          .flags = {key_word, flags::json, markdown_flag},
          .run = settings};
}

}  // namespace locksim::cli
