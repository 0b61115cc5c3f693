#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "analysis/report/text_table.hpp"
#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/library.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

constexpr Flag list_word{.name = "WORD", .help = "List only those with this in their name, title or lesson."};

// In an order in which to teach them.
constexpr std::array<std::string_view, 12> core{
    "baseline",     "gc-pause",      "fencing",      "ntp-rollback",  "ntp-rollback-client", "clock-jump",
    "leader-crash", "leader-freeze", "holder-crash", "redis-restart", "partition",           "chaos"};

struct BuiltIn {
  std::string_view name, group;
  std::size_t rank = 0;
  Table settings;
};

BuiltIn read_built_in(const EmbeddedFile& file, const protocols::Registry& registry) {
  BuiltIn entry{file.name, "Workloads and failures", core.size(),
                read_scenario(file.content, file.name, registry).settings};
  for (std::size_t i = 0; i < registry.size(); ++i) {
    if (!file.name.starts_with(fmt::format("{}-", registry[i]->name))) continue;
    entry.group = registry[i]->title;
    entry.rank = core.size() + 1 + i;
  }
  if (const auto* found = std::find(core.begin(), core.end(), file.name); found != core.end()) {
    entry.group = "Start here";
    entry.rank = found - core.begin();
  }
  return entry;
}

std::vector<BuiltIn> built_ins_with(std::string_view word, const protocols::Registry& registry) {
  std::vector<BuiltIn> entries;
  for (const EmbeddedFile& file : built_in_scenarios()) {
    BuiltIn entry = read_built_in(file, registry);
    const std::string text = fmt::format("{}\n{}\n{}", entry.name, entry.settings.text(keys::title),
                                         entry.settings.text(keys::lesson));
    if (lower_case(text).find(lower_case(word)) != std::string::npos) entries.push_back(std::move(entry));
  }
  std::sort(entries.begin(), entries.end(), [](const BuiltIn& a, const BuiltIn& b) {
    return std::tie(a.rank, a.name) < std::tie(b.rank, b.name);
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
