#include "scenarios/catalogue.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "scenarios/format/reader.hpp"
#include "scenarios/library.hpp"

namespace locksim {
namespace {

// In an order in which to teach them.
constexpr std::array<std::string_view, 12> core{
    "baseline",     "gc-pause",      "fencing",      "ntp-rollback",  "ntp-rollback-client", "clock-jump",
    "leader-crash", "leader-freeze", "holder-crash", "redis-restart", "partition",           "chaos"};

BuiltIn read_built_in(const EmbeddedFile& file, const protocols::Registry& registry) {
  BuiltIn entry{file.name, "Workloads and failures", file.content, core.size(),
                read_scenario(file.content, file.name, registry).settings};
  for (std::size_t i = 0; i < registry.size(); ++i) {
    if (!file.name.starts_with(registry[i]->name)) continue;
    entry.group = registry[i]->title;
    entry.rank = core.size() + 1 + i;
  }
  if (const auto found = std::ranges::find(core, file.name); found != core.end()) {
    entry.group = "Start here";
    entry.rank = found - core.begin();
  }
  return entry;
}

}  // namespace

std::vector<BuiltIn> catalogue(const protocols::Registry& registry) {
  std::vector<BuiltIn> entries;
  for (const EmbeddedFile& file : built_in_scenarios()) entries.push_back(read_built_in(file, registry));
  std::sort(entries.begin(), entries.end(), [](const BuiltIn& a, const BuiltIn& b) {
    return std::tie(a.rank, a.name) < std::tie(b.rank, b.name);
  });
  return entries;
}

}  // namespace locksim
