#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/report/text_table.hpp"
#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "scenarios/catalogue.hpp"
#include "scenarios/format/keys.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

constexpr Flag list_word{.name = "WORD", .help = "List only those with this in their name, title or lesson."};

std::vector<BuiltIn> built_ins_with(std::string_view word, const protocols::Registry& registry) {
  std::vector<BuiltIn> entries = catalogue(registry);
  std::erase_if(entries, [word](const BuiltIn& entry) {
    const std::string text = fmt::format("{}\n{}\n{}", entry.name, entry.settings.text(keys::title),
                                         entry.settings.text(keys::lesson));
    return lower_case(text).find(lower_case(word)) == std::string::npos;
  });
  return entries;
}

std::string catalogue_json(const std::vector<BuiltIn>& entries) {
  auto list = nlohmann::ordered_json::array();
  for (const BuiltIn& entry : entries) {
    list.push_back({{"name", entry.name},
                    {"group", entry.group},
                    {"title", entry.settings.text(keys::title)},
                    {"lesson", entry.settings.text(keys::lesson)},
                    {"protocol", entry.settings.text(keys::protocol)}});
  }
  return list.dump(2) + "\n";
}

std::string catalogue_text(const std::vector<BuiltIn>& entries) {
  if (entries.empty()) return "No built-in scenario mentions that.\n";
  TextTable table("lw", 2);
  std::string_view group;
  for (const BuiltIn& entry : entries) {
    if (entry.group != group) {
      if (!group.empty()) table.add_row({});
      group = entry.group;
      table.add_line({group, Style::bold});
    }
    table.add_row({entry.name, entry.settings.text(keys::title)});
  }
  return table.render(screen()) +
         "\n`locksim run NAME` plays one, and `locksim show NAME` prints it with its lesson.\n";
}

Exit list(const Arguments& arguments) {
  const std::vector<BuiltIn> entries = built_ins_with(arguments.text(list_word), arguments.registry());
  print(arguments.has(flags::json) ? catalogue_json(entries) : catalogue_text(entries));
  return Exit::done;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the built-in scenarios.",
          .example = "locksim list\nlocksim list clock",
          .flags = {list_word, flags::json},
          .run = list};
}

}  // namespace locksim::cli
