#include "analysis/study/audit/battery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "scenarios/format/schema.hpp"
#include "scenarios/format/toml.hpp"
#include "scenarios/planning/plan.hpp"
#include "values/words.hpp"

namespace locksim::audit {
namespace {

std::string nodes_text(const std::vector<std::string>& names) {
  std::vector<std::string> words;
  for (const std::string& name : names) {
    if (name == "holder-server") {
      words.emplace_back("the holder's server");
    } else if (name == "minority" || name == "majority" || name == any_zone) {
      words.push_back("a " + name);
    } else {
      constexpr std::array definite{"holder",  "waiter",  "leader",  "follower",
                                    "servers", "clients", "resource"};
      words.push_back(std::ranges::count(definite, name) > 0 ? "the " + name : name);
    }
  }
  return fmt::format("{}", fmt::join(words, " and "));
}

std::string battery_fault_text(const Table& fault) {
  namespace key = keys::fault;
  const auto amount = [&](const Setting& setting) -> std::string {
    if (!fault.has(setting) || fault.distribution(setting).highest() == 0s) return {};
    const sim::Distribution value = fault.distribution(setting);
    return value.shape() == sim::Distribution::Shape::constant ? rounded_text(value.median()) : value.text();
  };
  std::string text = boost::replace_all_copy(fault.text(key::kind), "-", " ");
  if (fault.boolean(key::one_way)) text = "one-way " + text;
  if (fault.has(key::target)) text += " of " + nodes_text(fault.names(key::target));
  if (fault.has(key::from)) text += " from " + nodes_text(fault.names(key::from));
  if (fault.has(key::rate)) text += fmt::format(" at a rate of {}", fault.number(key::rate));
  const std::string by = amount(key::by), length = amount(key::length);
  const bool rolls = fault.choice<FaultKind>(key::kind) == FaultKind::rolling_restart;
  if (!by.empty()) text += fmt::format(fmt::runtime(rolls ? " that stops each for {}" : " by {}"), by);
  if (!length.empty() && length != by) text += " for " + length;
  return text;
}

class BatteryReader {
 public:
  BatteryReader(std::string_view source, const protocols::Registry& registry, const FileReader& files)
      : source_(source), registry_(registry), files_(files) {}

  Battery read(const TomlNode& root) {
    std::optional<Duration> ttl;
    for (const TomlNode& node : root.children) {
      if (node.key == "faults" && node.kind == TomlNode::Kind::array) {
        for (const TomlNode& fault : node.children) add(fault);
      } else if (node.key == "lock" && node.children.size() == 1 && node.find("ttl") != nullptr) {
        at(node, [&] { ttl = std::get<Duration>(parse_value(keys::ttl, node.find("ttl")->text)); });
      } else if (node.key != "title" && node.key != "lesson") {
        at(node, [&] { throw InputError(node.key + ": a battery has only [[faults]] and lock.ttl"); });
      }
    }
    if (battery_.empty()) throw InputError(fmt::format("{}: it has no [[faults]]", source_));
    for (Attack& attack : battery_) attack.written_for = ttl;
    return std::move(battery_);
  }

 private:
  template <class Work>
  void at(const TomlNode& node, const Work& work) const {
    try {
      work();
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", source_, node.line, error.what()));
    }
  }

  void read_key(const TomlNode& node, Table& fault, std::vector<Attack::Blank>& blanks) const {
    const Setting& key = array_setting(*find_table_array("faults"), node.key, registry_);
    if (node.kind == TomlNode::Kind::array && key.type == Setting::Type::names) {
      std::vector<std::string> names;
      names.reserve(node.children.size());
      for (const TomlNode& item : node.children) names.push_back(item.text);
      return fault.set(key, names);
    }
    const std::string_view text = trimmed(node.text);
    const bool blank = text == "?" || text == "-?";
    if (blank && key.type != Setting::Type::distribution)
      throw InputError(node.key + ": only a time, such as `for` or `by`, can be searched");
    if (blank) blanks.push_back({.key = &key, .negative = text == "-?"});
    fault.set_text(key, blank ? boost::replace_all_copy(std::string(text), "?", "1s") : node.text, files_);
  }

  Attack& attack_with(const std::string& fault_name) {
    const auto found = std::find_if(battery_.rbegin(), battery_.rend(), [&](const Attack& attack) {
      return std::ranges::any_of(
          attack.faults, [&](const Table& fault) { return fault.text(keys::fault::name) == fault_name; });
    });
    if (found == battery_.rend()) throw InputError("no earlier fault is named " + in_quotes(fault_name));
    return *found;
  }

  Attack& attack_of(const Table& fault) {
    namespace key = keys::fault;
    if (!fault.has(key::kind)) throw InputError("the fault needs a `kind`");
    if (fault.has(key::every) || fault.has(key::on) || fault.has(key::nth) || fault.has(key::until))
      throw InputError("the audit chooses the moment, so leave out `every`, `on`, `nth` and `until`");
    if (fault.has(key::after)) return attack_with(fault.text(key::after));
    if (fault.has(key::after_end)) return attack_with(fault.text(key::after_end));
    if (fault.has(key::at)) throw InputError("the audit chooses the moment, so `at` goes only with `after`");
    if (!fault.has(key::target)) throw InputError("the fault needs a `target`");
    const std::string name =
        fmt::format("{}:{}", fault.text(key::kind), fmt::join(fault.names(key::target), "+"));
    return battery_.emplace_back(Attack{fault.has(key::name) ? fault.text(key::name) : name});
  }

  void add(const TomlNode& node) {
    Table fault;
    std::vector<Attack::Blank> blanks;
    for (const TomlNode& child : node.children) at(child, [&] { read_key(child, fault, blanks); });
    at(node, [&] {
      Attack& attack = attack_of(fault);
      for (const Attack::Blank& blank : blanks)
        attack.blanks.push_back({attack.faults.size(), blank.key, blank.negative});
      attack.faults.push_back(fault);
    });
  }

  std::string_view source_;
  const protocols::Registry& registry_;
  const FileReader& files_;
  Battery battery_;
};

}  // namespace

std::vector<Table> Attack::faults_of(Duration size) const {
  std::vector<Table> filled = faults;
  for (const Blank& blank : blanks)
    filled[blank.fault].set(*blank.key, sim::Distribution(blank.negative ? -size : size));
  return filled;
}

std::string Attack::text(Duration size) const {
  if (faults.empty())
    return own_workload ? "The file's own workload, with no fault," : "A busy lock, with no fault,";
  std::vector<std::string> parts;
  for (const Table& fault : faults_of(size)) parts.push_back(battery_fault_text(fault));
  const char* end = parts.size() > 1 ? "," : "";
  if (sized() && size == 0s) end = ", however short,";
  return fmt::format("A {}{}", fmt::join(parts, ", then a "), end);
}

Battery read_battery(std::string_view toml, std::string_view source, const protocols::Registry& registry,
                     const FileReader& files) {
  return BatteryReader(source, registry, files).read(parse_toml(toml, source));
}

Battery standard_battery(const protocols::Registry& registry) {
  Battery battery = read_battery(battery_files().front().content, "battery.toml", registry);
  battery.insert(battery.begin(), {Attack{"no-fault"}, Attack{.name = "own-workload", .own_workload = true}});
  return battery;
}

std::string attack_named(const Battery& battery, std::string_view typed) {
  std::vector<std::string_view> names;
  for (const Attack& attack : battery) {
    if (lower_case(attack.name) == lower_case(trimmed(typed))) return attack.name;
    names.emplace_back(attack.name);
  }
  const std::string_view near = nearest(trimmed(typed), names);
  throw InputError(
      fmt::format("the battery has no attack named {}; {}", in_quotes(trimmed(typed)),
                  near.empty() ? "--battery adds your own" : fmt::format("did you mean {}?", near)));
}

}  // namespace locksim::audit
