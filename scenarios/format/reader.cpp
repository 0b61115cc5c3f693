#include "scenarios/format/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/format/schema.hpp"
#include "scenarios/format/toml.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Kind = TomlNode::Kind;
using protocols::Registry;

constexpr Setting expectation{"expect", Setting::Type::text};

// Puts the place before the message of any InputError.
template <class Work>
decltype(auto) within(std::string_view place, const Work& work) {
  try {
    return work();
  } catch (const LimitExceeded& error) {
    throw LimitExceeded(fmt::format("{}: {}", place, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

// Words that people use for a fault, to which the nearest spelling would be a wrong guide.
void refuse_everyday_kind(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> guides{{
      {"restart|reboot|kill|killed|oom|sigkill|die|down", "\"crash\", with `for` if the process comes back"},
      {"gc|gc-pause|gc_pause|freeze|sigstop|suspend|sleep|stall", "\"pause\", with `for` as its length"},
      {"split|netsplit|isolate|cut|drop|blackhole", "\"partition\""},
      {"latency|lag|slow", "\"delay\" for the network or \"slow-disk\", with `by`"},
      {"reset", "\"disconnect\""},
      {"skew|ntp|clock-skew|clock-jump", "\"clock-step\" for a jump, or \"clock-drift\""},
  }};
  for (const auto& [words, guide] : guides) {
    if (std::ranges::count(split(words, '|'), lower_case(text)) > 0)
      throw InputError(fmt::format("{} is not a choice; write {}", in_quotes(text), guide));
  }
}

SettingValue checked_value(const Setting& setting, std::string_view text, const Registry& registry,
                           const FileReader& files) {
  if (&setting == &keys::fault::kind) refuse_everyday_kind(unquoted(text));
  if (setting.key != keys::protocol.key) return parse_value(setting, text, files);
  return std::string(protocols::find_protocol(registry, unquoted(text)).name);
}

std::string expected_protocol(std::string_view name, const Registry& registry) {
  return std::string(lower_case(name) == "all" ? "all" : protocols::find_protocol(registry, name).name);
}

class Reader {
 public:
  Reader(std::string_view source, const Registry& registry, const FileReader& files)
      : source_(source), registry_(registry), files_(files) {}

  Scenario read(const TomlNode& root) {
    // First, since a newer format may have keys that this version would call unknown.
    if (const TomlNode* saved = root.find("saved")) read_saved(*saved);
    for (const TomlNode& node : root.children) {
      if (const TableArray* array = find_table_array(node.key)) {
        read_array(node, *array);
      } else if (node.key == "expect") {
        read_expectations(node);
      } else if (node.key != "saved") {
        read_plain(node, node.key);
      }
    }
    return std::move(scenario_);
  }

 private:
  std::string place(const TomlNode& node, std::string_view key) const {
    return fmt::format("{}:{}: {}", source_, node.line, key);
  }

  [[noreturn]] void refuse(const TomlNode& node, std::string_view key, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", place(node, key), cause));
  }

  SettingValue value_of(const TomlNode& node, const Setting& setting) const {
    if (node.kind == Kind::value) return checked_value(setting, node.text, registry_, files_);
    if (node.kind == Kind::table) throw InputError("it takes a value, not a table");
    if (setting.type != Setting::Type::names) {
      throw InputError("it takes one value, not a list; `locksim sweep --vary` tries several");
    }
    std::vector<std::string> names;
    for (const TomlNode& item : node.children) {
      if (item.text.empty()) throw InputError("each item of the list must be a name");
      names.push_back(item.text);
    }
    if (names.empty()) throw InputError("the list is empty");
    return names;
  }

  bool is_heading(const std::string& key) const {
    const std::vector<const Setting*> settings = plain_settings(registry_);
    const auto is_under = [&key](const Setting* setting) { return setting->key.starts_with(key + "."); };
    return std::any_of(settings.begin(), settings.end(), is_under);
  }

  void read_plain(const TomlNode& node, const std::string& key) {
    if (is_heading(key) && node.kind != Kind::table)
      refuse(node, key, fmt::format("write it as a table, [{}]", key));
    if (is_heading(key)) {
      for (const TomlNode& child : node.children) read_plain(child, key + "." + child.key);
      return;
    }
    within(place(node, key), [&] {
      const Setting& setting = plain_setting(key, registry_);
      if (scenario_.settings.has(setting)) throw InputError("it is given twice");
      scenario_.settings.set(setting, value_of(node, setting));
    });
  }

  void read_array(const TomlNode& node, const TableArray& array) {
    std::vector<Table>& tables = scenario_.*array.tables;
    // [clients] for [[clients]] can mean one thing only.
    for (const TomlNode& item : node.kind == Kind::array ? std::span(node.children) : std::span(&node, 1)) {
      if (item.kind != Kind::table)
        refuse(item, array.name, fmt::format("write each as a table, [[{}]]", array.name));
      Table& table = tables.emplace_back();
      for (const TomlNode& child : item.children) {
        within(place(child, fmt::format("{}.{}.{}", array.name, tables.size(), child.key)), [&] {
          const Setting& setting = array_setting(array, child.key, registry_);
          table.set(setting, value_of(child, setting));
        });
      }
    }
  }

  void read_expectations(const TomlNode& node) {
    constexpr std::string_view advice = "expectations go under [expect.PROTOCOL] or [expect.all]";
    if (node.kind != Kind::table) refuse(node, node.key, advice);
    std::vector<std::string> seen;
    for (const TomlNode& table : node.children) {
      const std::string heading = "expect." + table.key;
      if (table.kind != Kind::table) refuse(table, heading, advice);
      const std::string protocol =
          within(place(table, heading), [&] { return expected_protocol(table.key, registry_); });
      if (std::find(seen.begin(), seen.end(), protocol) != seen.end())
        refuse(table, heading, "it is given twice");
      seen.push_back(protocol);
      for (const TomlNode& line : table.children) {
        if (line.kind != Kind::value) refuse(line, heading + "." + line.key, "it takes one value");
        scenario_.expectations.push_back({protocol, line.key, line.text});
      }
    }
  }

  void read_saved(const TomlNode& node) {
    const auto field = [&](const std::string& key, Setting::Type type) {
      const TomlNode* value = node.find(key);
      if (value == nullptr)
        refuse(node, "saved", fmt::format("it lacks `{}`; remove the table to run the file anyway", key));
      return within(place(*value, "saved." + key),
                    [&] { return value_of(*value, {key, type, "", "1..1000000000"}); });
    };
    SavedRun& saved = scenario_.saved.emplace();
    saved.format = static_cast<int>(std::get<std::int64_t>(field("format", Setting::Type::integer)));
    if (saved.format > saved_format) {
      refuse(*node.find("format"), "saved.format",
             fmt::format("a newer locksim saved this file in format {}, and this one reads up to format {}",
                         saved.format, saved_format));
    }
    saved.model = static_cast<int>(std::get<std::int64_t>(field("model", Setting::Type::integer)));
    saved.digest = lower_case(std::get<std::string>(field("digest", Setting::Type::text)));
    for (const TomlNode& child : node.children) {
      if (child.key == "format" || child.key == "model" || child.key == "digest") continue;
      refuse(child, "saved." + child.key, "unknown key; [saved] has format, model and digest");
    }
  }

  std::string_view source_;
  const Registry& registry_;
  const FileReader& files_;
  Scenario scenario_;
};

// What a key of --set points at.
struct Address {
  const Setting* setting = nullptr;  // Null for a whole table of an array.
  const TableArray* array = nullptr;
  std::size_t table = 0;  // From 1.
  std::optional<Expectation> expected;
};

Address locate(std::string_view key, const Registry& registry) {
  if (!is_utf8(key)) throw InputError("the key is not UTF-8 text");
  const std::vector<std::string_view> parts = split(key, '.');
  if (parts[0] == "expect") {
    if (parts.size() != 3 || parts[2].empty())
      throw InputError("write expect.PROTOCOL.KEY, as in expect.etcd.progress");
    return {.setting = &expectation,
            .expected = {{expected_protocol(parts[1], registry), std::string(parts[2]), ""}}};
  }
  const TableArray* array = find_table_array(parts[0]);
  if (array == nullptr) return {.setting = &plain_setting(key, registry)};
  if (parts.size() < 2 || parts.size() > 3 || !starts_with_number(parts[1]) || parse_integer(parts[1]) < 1) {
    const bool names_a_key = parts.size() > 1 && !starts_with_number(parts.back());
    throw InputError(fmt::format("say which table, counting from 1, as in {}.1.{}", array->name,
                                 names_a_key ? parts.back() : array->settings[0]->key));
  }
  return {.setting = parts.size() == 3 ? &array_setting(*array, parts[2], registry) : nullptr,
          .array = array,
          .table = static_cast<std::size_t>(std::min<std::int64_t>(parse_integer(parts[1]), INT32_MAX))};
}

void set_expectation(std::vector<Expectation>& all, Expectation expected, std::string_view value) {
  expected.value = std::get<std::string>(parse_value(expectation, value));
  const auto found = std::find_if(all.begin(), all.end(), [&](const Expectation& other) {
    return other.protocol == expected.protocol && other.key == expected.key;
  });
  if (found == all.end()) {
    if (!value.empty()) all.push_back(std::move(expected));
  } else if (value.empty()) {
    all.erase(found);
  } else {
    *found = std::move(expected);
  }
}

// Later faults keep their names, and so their random streams.
void remove_fault(std::vector<Table>& faults, std::size_t number) {
  for (std::size_t i = number; i < faults.size(); ++i) {
    if (!faults[i].has(keys::fault::name)) faults[i].set(keys::fault::name, fmt::format("f{}", i + 1));
  }
  faults.erase(faults.begin() + static_cast<std::ptrdiff_t>(number - 1));
}

void set_at(Scenario& scenario, const Address& address, std::string_view text, const Registry& registry,
            const FileReader& files) {
  const bool removes = unquoted(text).empty();
  if (address.expected) {
    set_expectation(scenario.expectations, *address.expected, unquoted(text));
    return;
  }
  std::vector<Table>* tables = address.array == nullptr ? nullptr : &(scenario.*address.array->tables);
  if (tables != nullptr && address.table > tables->size() + (removes ? 0 : 1)) {
    throw InputError(fmt::format("the scenario has {0} [[{1}]]; {1}.{2}.KEY=VALUE adds another",
                                 tables->size(), address.array->name, tables->size() + 1));
  }
  if (address.setting == nullptr) {
    if (!removes || tables != &scenario.faults) throw InputError("name one of the table's keys");
    remove_fault(scenario.faults, address.table);
    return;
  }
  const Setting& setting = *address.setting;
  std::optional<SettingValue> value;
  if (!removes)
    value =
        checked_value(setting, setting.type == Setting::Type::text ? unquoted(text) : text, registry, files);
  if (tables != nullptr && address.table > tables->size()) tables->emplace_back();
  Table& table = tables == nullptr ? scenario.settings : (*tables)[address.table - 1];
  if (value) {
    table.set(setting, std::move(*value));
  } else {
    table.erase(setting);
  }
}

}  // namespace

Scenario read_scenario(std::string_view toml, std::string_view source, const Registry& registry,
                       const FileReader& files) {
  return Reader(source, registry, files).read(parse_toml(toml, source));
}

void set_key(Scenario& scenario, std::string_view key, std::string_view value, const Registry& registry,
             const FileReader& files) {
  key = trimmed(key);
  within(key, [&] { set_at(scenario, locate(key, registry), value, registry, files); });
}

const Setting& find_setting(std::string_view key, const Registry& registry) {
  key = trimmed(key);
  return *within(key, [&] {
    const Setting* setting = locate(key, registry).setting;
    if (setting == nullptr) throw InputError("name one of the table's keys");
    return setting;
  });
}

}  // namespace locksim
