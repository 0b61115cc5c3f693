#include "importers/config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

constexpr std::size_t most_entries = 100'000;

bool is_placeholder(std::string_view value) {
  return has(value, "$") || has(value, "{{") || has(value, "<%");
}

}  // namespace

void Config::put(std::string_view name, std::string_view value, const Input& input, std::size_t line) {
  if (entries_.size() >= most_entries) input.refuse("it has more than the limit of 100,000 settings");
  Entry& entry = entries_[std::string(name)];
  if (entry.line != 0 && entry.file != input.name() && entry.value != value)
    overruled_[std::string(name)] = entry.place();
  entry = {std::string(value), input.name(), line};
}

const Entry* Config::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

bool Config::is(std::string_view name, std::string_view words) const {
  const Entry* entry = find(name);
  const std::vector<std::string_view> all = words_of(words);
  return entry != nullptr && std::find(all.begin(), all.end(), lower_case(entry->value)) != all.end();
}

std::vector<const Entry*> Config::with_prefix(std::string_view prefix) const {
  std::vector<const Entry*> found;
  for (auto at = entries_.lower_bound(prefix); at != entries_.end() && at->first.starts_with(prefix); ++at)
    found.push_back(&at->second);
  return found;
}

bool Config::has_any(const Input& input, std::span<const std::string_view> names) const {
  return std::any_of(entries_.begin(), entries_.end(), [&](const auto& entry) {
    return entry.second.file == input.name() &&
           std::any_of(names.begin(), names.end(), [&](std::string_view name) {
             return name.ends_with('.') ? entry.first.starts_with(name) : entry.first == name;
           });
  });
}

std::optional<std::int64_t> Config::integer(std::string_view name) const {
  const Entry* entry = find(name);
  if (entry == nullptr || is_placeholder(entry->value)) return std::nullopt;
  const std::string& value = entry->value;
  if (value.empty() || value.size() > 18 || value.find_first_not_of("0123456789") != std::string::npos)
    throw InputError(fmt::format("{}: {} is not a whole number, in digits alone", entry->place(), name));
  return std::stoll(value);
}

void Config::copy_settings(std::string_view protocol, Draft& draft) const {
  for (const Setting* setting : protocols::find_protocol(draft.registry(), protocol).settings) {
    for (const std::string_view name : words_of(setting->real_names)) {
      const Entry* entry = find(name);
      if (entry == nullptr) continue;
      const std::string origin = fmt::format("{} {}", entry->place(), name);
      const auto leave = [&](std::string_view why) {
        draft.warn(fmt::format("{} {}, so {} keeps its default.", origin, why, setting->key));
      };
      if (is_placeholder(entry->value)) {
        leave("is a placeholder");
      } else if (setting->type == Setting::Type::boolean) {
        if (!is(name, "true yes 1 false no 0")) throw InputError(origin + " is neither true nor false");
        draft.set(setting->key, is(name, "true yes 1") ? "true" : "false", origin);
      } else if (setting->type == Setting::Type::integer || setting->type == Setting::Type::duration) {
        const std::string text = fmt::format("{}{}", integer(name).value_or(0),
                                             setting->type == Setting::Type::duration ? "ms" : "");
        try {
          draft.set(setting->key, text, origin);
        } catch (const InputError&) {
          leave(fmt::format("is {}, outside the model's range of {}", text, setting->range));
        }
      }
    }
  }
}

void Config::warn_of(std::span<const Risk> risks, Draft& draft) const {
  for (const std::string& warning : warnings_) draft.warn(warning);
  // Members differ in their names and addresses, so only a difference that reached the scenario is of note.
  for (const auto& [name, earlier] : overruled_) {
    const Entry* entry = find(name);
    const auto came_from_it = [&](const Value& value) {
      return value.origin.starts_with(entry->place() + ' ');
    };
    if (entry != nullptr && std::any_of(draft.values().begin(), draft.values().end(), came_from_it))
      draft.warn(fmt::format("{} and {} differ. The model's servers are all alike, and follow the second.",
                             earlier, entry->place()));
  }
  for (const Risk& risk : risks) {
    if (!is(risk.name, risk.values)) continue;
    const Entry& entry = *find(risk.name);
    draft.warn(fmt::format("{}: `{} {}` is not modelled. {}", entry.place(), risk.name,
                           lower_case(entry.value), risk.effect));
  }
}

}  // namespace locksim::importers
