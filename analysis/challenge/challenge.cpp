#include "analysis/challenge/challenge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/report/text.hpp"
#include "scenarios/format/challenge_keys.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

namespace rule = keys::challenge;

// In the order of the choices of `challenge.targets`.
enum class Targets : std::uint8_t { any, clients, servers };

// The values that bear on a grade, without the faults beyond the first `faults`.
std::map<std::string, std::string> graded_values(Scenario scenario, std::size_t faults) {
  scenario.faults.resize(std::min(faults, scenario.faults.size()));
  for (const Setting* setting : {&keys::title, &keys::lesson, &keys::seed}) scenario.settings.erase(*setting);
  for (const Setting* setting : rule::all) scenario.settings.erase(*setting);
  // A saved run always names its protocol.
  scenario.settings.set(keys::protocol, scenario.settings.text(keys::protocol));
  std::map<std::string, std::string> values = given_values(scenario);
  // A table without a key still makes a client.
  for (const TableArray& array : table_arrays) {
    values[fmt::format("[[{}]]", array.name)] = counted((scenario.*array.tables).size(), "table");
  }
  return values;
}

bool strikes_one_node_once(const FaultPlan& fault) {
  const auto& roles = fault.target.roles;
  const bool group =
      std::ranges::count(roles, Role::minority) + std::ranges::count(roles, Role::majority) > 0;
  return !group && roles.size() + fault.target.nodes.size() <= 1 && fault.each.empty() && !fault.every &&
         !fault.after && !fault.after_end;
}

// Of a fault that strikes one node. Without a target, that is the client which took the step.
Targets struck_by(const FaultPlan& fault, const Plan& plan) {
  if (!fault.target.nodes.empty()) {
    const NodeId node = fault.target.nodes.front();
    return plan.is_client(node) ? Targets::clients : plan.is_server(node) ? Targets::servers : Targets::any;
  }
  const bool client = std::ranges::all_of(fault.target.roles, [](Role role) {
    return role == Role::holder || role == Role::waiter || role == Role::any_client;
  });
  return client ? Targets::clients : Targets::servers;
}

}  // namespace

std::map<std::string, std::string> given_values(const Scenario& scenario) {
  std::map<std::string, std::string> values;
  for (const auto& [key, value] : scenario.settings.values()) values[key] = value_text(value);
  for (const TableArray& array : table_arrays) {
    std::size_t number = 0;
    for (const Table& table : scenario.*array.tables) {
      ++number;
      for (const auto& [key, value] : table.values()) {
        values[fmt::format("{}.{}.{}", array.name, number, key)] = value_text(value);
      }
    }
  }
  return values;
}

bool has_task(const Scenario& scenario) { return scenario.settings.has(rule::task); }

Challenge::Challenge(Scenario scenario, const protocols::Registry& registry)
    : scenario_(std::move(scenario)), registry_(&registry), goals_(Expectations::of(scenario_, registry)) {
  if (!has_task(scenario_)) throw InputError("challenge.task: it is missing, so this is no challenge");
  if (goals_.empty()) throw InputError("challenge.task: there is no goal; add a table such as [expect.all]");
  const auto each_name = [this](const Setting& setting, const auto& check) {
    try {
      for (const std::string& name : scenario_.settings.names(setting)) check(name);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", setting.key, error.what()));
    }
  };
  each_name(rule::may_change, [&](const std::string& key) { find_setting(key, registry); });
  each_name(rule::kinds, [&](const std::string& kind) {
    kinds_.push_back(value_text(parse_value(keys::fault::kind, kind)));
  });
}

std::uint64_t Challenge::seeds() const { return scenario_.settings.integer(rule::seeds); }

const protocols::Protocol& Challenge::protocol_of(const Scenario& scenario) const {
  return protocols::find_protocol(*registry_, scenario.settings.text(keys::protocol));
}

Expectations Challenge::goal(const Scenario& answer) const {
  for (const Expectations& each : goals_) {
    if (&each.protocol() == &protocol_of(answer)) return each;
  }
  return goals_.front();
}

std::vector<Finding> Challenge::breaches(const Scenario& answer) const {
  std::vector<Finding> found;
  check_changes(answer, found);
  check_added_faults(answer, found);
  if (&goal(answer).protocol() != &protocol_of(answer)) {
    std::vector<std::string_view> names;
    names.reserve(goals_.size());
    for (const Expectations& each : goals_) names.push_back(each.protocol().name);
    found.push_back({"protocol", listed(names), std::string(protocol_of(answer).name)});
  }
  return found;
}

void Challenge::check_changes(const Scenario& answer, std::vector<Finding>& found) const {
  auto before = graded_values(scenario_, scenario_.faults.size());
  auto after = graded_values(answer, scenario_.faults.size());
  std::set<std::string> fixed;
  for (const auto& [key, value] : before) fixed.insert(key);
  for (const auto& [key, value] : after) fixed.insert(key);
  for (const std::string& key : scenario_.settings.names(rule::may_change)) fixed.erase(key);
  const auto shown = [](const std::string& value) { return value.empty() ? "no value" : value; };
  for (const std::string& key : fixed) {
    if (before[key] == after[key]) continue;
    found.push_back({key, shown(before[key]) + ", as in the challenge", shown(after[key])});
  }
}

void Challenge::check_added_faults(const Scenario& answer, std::vector<Finding>& found) const {
  const Plan plan = make_plan(answer, protocol_of(answer));
  const std::size_t given = scenario_.faults.size();
  const auto most = static_cast<std::size_t>(scenario_.settings.integer(rule::faults));
  if (plan.faults.size() > given + most) {
    found.push_back({"added faults", most == 0 ? "none" : fmt::format("at most {}", most),
                     std::to_string(plan.faults.size() - given)});
  }
  const auto targets = scenario_.settings.choice<Targets>(rule::targets);
  for (std::size_t place = given; place < plan.faults.size(); ++place) {
    const FaultPlan& fault = plan.faults[place];
    const std::string label = fault_label(plan, place), kind(name(fault.kind));
    if (!kinds_.empty() && std::ranges::count(kinds_, kind) == 0) {
      found.push_back({label, listed(std::vector<std::string_view>(kinds_.begin(), kinds_.end())), kind});
    }
    if (!strikes_one_node_once(fault)) {
      found.push_back({label, "it to strike one node, once", "that it can strike more"});
    } else if (targets != Targets::any && struck_by(fault, plan) != targets) {
      found.push_back(
          {label, "it to strike one of the " + scenario_.settings.text(rule::targets), "another target"});
    }
  }
}

}  // namespace locksim
