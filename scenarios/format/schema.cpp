#include "scenarios/format/schema.hpp"

#include <fmt/core.h>

#include "scenarios/format/challenge_keys.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }
std::string_view first_part(std::string_view key) { return key.substr(0, key.find('.')); }

std::vector<std::string_view> keys_of(std::span<const Setting* const> settings) {
  std::vector<std::string_view> names;
  names.reserve(settings.size());
  for (const Setting* setting : settings) names.push_back(setting->key);
  return names;
}

const Setting* find(std::span<const Setting* const> settings, std::string_view key) {
  for (const Setting* setting : settings) {
    if (setting->key == key) return setting;
  }
  return nullptr;
}

// For a key that is spelt right but stands under the wrong heading.
std::string advice_on_place(std::string_view name, const protocols::Registry& registry) {
  for (const Setting* setting : plain_settings(registry)) {
    if (setting->key == name)
      return fmt::format("{} belongs at the top of the file, above every table", name);
    if (last_part(setting->key) == name) return fmt::format("did you mean {}?", setting->key);
  }
  for (const TableArray& array : table_arrays) {
    if (find(array.settings, name) != nullptr) return fmt::format("{} is a key of [[{}]]", name, array.name);
  }
  return "";
}

std::string advice_on_plain_key(std::string_view key, const protocols::Registry& registry) {
  const std::vector<const Setting*> settings = plain_settings(registry);
  std::vector<std::string_view> tables{"expect"}, siblings;
  for (const TableArray& array : table_arrays) tables.push_back(array.name);
  for (const Setting* setting : settings) {
    if (setting->key == last_part(setting->key)) continue;
    tables.push_back(first_part(setting->key));
    if (tables.back() == first_part(key)) siblings.push_back(last_part(setting->key));
  }
  if (const std::string_view near = nearest(last_part(key), siblings); !near.empty()) {
    return fmt::format("did you mean {}.{}?", first_part(key), near);
  }
  if (const std::string_view near = nearest(first_part(key), tables); !near.empty() && siblings.empty()) {
    const std::string mended = std::string(near) + std::string(key.substr(first_part(key).size()));
    if (mended != key && find(settings, lower_case(key)) == nullptr)
      return fmt::format("did you mean {}?", mended);
  }
  if (std::string advice = advice_on_place(last_part(key), registry); !advice.empty()) return advice;
  if (const std::string_view near = nearest(key, keys_of(settings)); !near.empty()) {
    return fmt::format("did you mean {}?", near);
  }
  if (siblings.empty()) return "`locksim settings` lists the keys";
  return fmt::format("[{}] has {}", first_part(key), listed(siblings, "and"));
}

}  // namespace

const TableArray* find_table_array(std::string_view name) {
  for (const TableArray& array : table_arrays) {
    if (array.name == name) return &array;
  }
  return nullptr;
}

std::vector<const Setting*> plain_settings(const protocols::Registry& registry) {
  std::vector<const Setting*> settings(keys::scenario.begin(), keys::scenario.end());
  for (const protocols::Protocol* protocol : registry) {
    settings.insert(settings.end(), protocol->settings.begin(), protocol->settings.end());
  }
  settings.insert(settings.end(), keys::challenge::all.begin(), keys::challenge::all.end());
  return settings;
}

const Setting& plain_setting(std::string_view key, const protocols::Registry& registry) {
  if (const Setting* setting = find(plain_settings(registry), key)) return *setting;
  throw InputError("unknown key; " + advice_on_plain_key(key, registry));
}

const Setting& array_setting(const TableArray& array, std::string_view key,
                             const protocols::Registry& registry) {
  if (const Setting* setting = find(array.settings, key)) return *setting;
  const std::vector<std::string_view> names = keys_of(array.settings);
  const std::string_view near = nearest(key, names);
  std::string advice = near.empty() ? advice_on_place(key, registry) : fmt::format("did you mean {}?", near);
  if (array.name == "faults" && key == keys::duration.key) advice = "a fault's length is `for`";
  if (advice.empty()) advice = fmt::format("[[{}]] has {}", array.name, listed(names, "and"));
  throw InputError("unknown key; " + advice);
}

}  // namespace locksim
