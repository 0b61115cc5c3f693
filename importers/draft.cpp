#include "importers/draft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/text.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim::importers {
namespace {

constexpr std::size_t page_width = 110;

// "lock" for lock.ttl, "faults.2" for faults.2.for, and empty at the top level.
std::string_view table_of(std::string_view key) {
  const std::size_t dot = key.rfind('.');
  return dot == std::string_view::npos ? "" : key.substr(0, dot);
}

std::string comment(std::string_view text) { return wrap(printable(text), page_width, "# ", "# "); }

std::string line_of(const Value& value) {
  const std::string setting =
      fmt::format("{} = {}", value.key.substr(value.key.rfind('.') + 1), toml_value(value.value));
  const std::string remark = (value.is_guess ? "GUESS: " : "") + value.origin;
  if (remark.empty()) return setting + '\n';
  if (setting.size() + remark.size() + 4 > page_width) return comment(remark) + setting + '\n';
  return fmt::format("{}  # {}\n", setting, printable(remark));
}

}  // namespace

void Draft::set(std::string_view key, std::string_view text, std::string origin) {
  Value value{std::string(key), parse_value(find_setting(key, *registry_), text), std::move(origin)};
  std::erase_if(values_, [key](const Value& other) { return other.key == key; });
  values_.push_back(std::move(value));
}

void Draft::guess(std::string_view key, std::string_view text, std::string advice) {
  if (find(key) != nullptr) return;
  set(key, text, std::move(advice));
  values_.back().is_guess = true;
}

const Value* Draft::find(std::string_view key) const {
  const auto found =
      std::find_if(values_.begin(), values_.end(), [key](const Value& v) { return v.key == key; });
  return found == values_.end() ? nullptr : &*found;
}

std::string Draft::toml() const {
  std::string text =
      comment("Written by `locksim import`. Replace each GUESS: a result is only as good as they are.");
  for (const std::string& warning : warnings_) text += "#\n" + comment("WARNING: " + warning);
  std::vector<std::string_view> tables{""};
  for (const Value& value : values_) {
    if (std::find(tables.begin(), tables.end(), table_of(value.key)) == tables.end())
      tables.push_back(table_of(value.key));
  }
  const auto is_plain = [](std::string_view table) { return table.find('.') == std::string_view::npos; };
  std::stable_partition(tables.begin(), tables.end(), is_plain);
  for (const std::string_view table : tables) {
    text += table.empty()     ? "\n"
            : is_plain(table) ? fmt::format("\n[{}]\n", table)
                              : fmt::format("\n[[{}]]\n", table_of(table));
    for (const Value& value : values_) {
      if (table_of(value.key) == table) text += line_of(value);
    }
  }
  return text;
}

}  // namespace locksim::importers
