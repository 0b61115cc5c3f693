#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "scenarios/format/keys.hpp"
#include "scenarios/planning/steps.hpp"

namespace locksim::planning {
namespace {

namespace fault_key = keys::fault;

constexpr std::size_t max_fault_copies = 500'000;

enum class Order : std::uint8_t { leader_last, leader_first };

// In the order of Role.
constexpr std::array<std::string_view, 9> role_names{"leader",     "follower",      "holder",
                                                     "waiter",     "holder-server", "any-server",
                                                     "any-client", "minority",      "majority"};
constexpr std::array<std::string_view, 4> group_names{"servers", "clients", "each-server", "each-client"};

template <std::size_t Size>
std::optional<std::size_t> find_name(const std::array<std::string_view, Size>& names, std::string_view name) {
  const auto found =
      std::find_if(names.begin(), names.end(), [name](auto known) { return boost::iequals(known, name); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::optional<sim::Distribution> optional_distribution(const Table& table, const Setting& setting) {
  return table.has(setting) ? std::optional(table.distribution(setting)) : std::nullopt;
}

class FaultPlanner {
 public:
  FaultPlanner(const Scenario& scenario, const Plan& plan) : plan_(plan), directory_(plan) {
    for (const Table& table : scenario.faults) {
      const std::string name =
          table.has(fault_key::name) ? table.text(fault_key::name) : fmt::format("f{}", position_ + 1);
      if (!positions_.emplace(name, position_).second)
        refuse(fault_key::name, fmt::format("another fault is named \"{}\"", name));
      names_.push_back(name);
      ++position_;
    }
  }

  FaultPlan read(const Table& table, std::size_t position) {
    position_ = position;
    if (!table.has(fault_key::kind))
      refuse(fault_key::kind, fmt::format("it is missing; give one of {}", fault_key::kind.range));
    FaultPlan fault;
    fault.name = names_[position];
    fault.kind = table.choice<FaultKind>(fault_key::kind);
    read_effect(table, fault);
    read_timing(table, fault);
    fault.target = read_selection(table, fault_key::target, fault);
    fault.from = read_selection(table, fault_key::from, fault);
    if (!fault.target.given && !fault.on && !fault.after && !fault.after_end) {
      refuse(fault_key::target, "it is missing; give a node, a site or a role such as \"holder\"");
    }
    if (strikes_only_clients(fault.kind)) require_clients(fault);
    if (operates_on_servers(fault.kind)) require_servers(fault);
    return fault;
  }

 private:
  [[noreturn]] void refuse(const Setting& setting, std::string_view why) const {
    throw InputError(fmt::format("{}: {}", key_of("faults", position_, setting), why));
  }

  void read_effect(const Table& table, FaultPlan& fault) const {
    const FaultKind kind = fault.kind;
    const auto allow = [&](const Setting& setting, bool allowed, bool needed = false) {
      if (table.has(setting) && !allowed)
        refuse(setting, fmt::format("a {} fault takes no such key", name(kind)));
      if (!table.has(setting) && allowed && needed)
        refuse(setting, fmt::format("a {} fault needs this key", name(kind)));
    };
    const bool on_links = kind == FaultKind::partition || kind == FaultKind::delay;
    allow(fault_key::from, on_links);
    allow(fault_key::one_way, on_links);
    allow(fault_key::by,
          kind == FaultKind::delay || kind == FaultKind::slow_disk || kind == FaultKind::clock_step ||
              kind == FaultKind::long_hold || kind == FaultKind::rolling_restart,
          true);
    allow(fault_key::rate, kind == FaultKind::clock_drift, true);
    allow(fault_key::backup_at, kind == FaultKind::restore);
    for (const Setting* key : {&fault_key::order, &fault_key::gap, &fault_key::wait_for_health})
      allow(*key, kind == FaultKind::rolling_restart);
    allow(fault_key::length, takes_length(kind));

    fault.one_way = table.boolean(fault_key::one_way);
    fault.leader_first = table.choice<Order>(fault_key::order) == Order::leader_first;
    fault.wait_for_health = table.boolean(fault_key::wait_for_health);
    fault.gap = optional_distribution(table, fault_key::gap);
    if (table.has(fault_key::by)) fault.by = table.distribution(fault_key::by);
    if (kind != FaultKind::clock_step && fault.by.lowest() < 0s)
      refuse(fault_key::by, "it cannot be negative");
    if (table.has(fault_key::rate)) fault.rate = table.number(fault_key::rate);
    if (table.has(fault_key::backup_at)) fault.backup_at = table.duration(fault_key::backup_at);
  }

  std::optional<std::size_t> read_reference(const Table& table, const Setting& setting) const {
    if (!table.has(setting)) return std::nullopt;
    const auto found = positions_.find(table.text(setting));
    if (found == positions_.end())
      refuse(setting, fmt::format("no fault is named \"{}\"", table.text(setting)));
    // This also rules out a ring of faults that set each other off.
    if (found->second >= position_) refuse(setting, "it must name a fault that stands earlier in the file");
    if (table.has(fault_key::every))
      refuse(setting, "it fires each time that the other does, so it takes no `every`");
    return found->second;
  }

  void read_timing(const Table& table, FaultPlan& fault) const {
    fault.at = optional_distribution(table, fault_key::at);
    fault.every = optional_distribution(table, fault_key::every);
    fault.length = optional_distribution(table, fault_key::length);
    if (fault.gap && fault.length) refuse(fault_key::gap, "give only one of `gap` and `for`");
    // Without a gap, each server has as long to recover as it was down.
    if (fault.kind == FaultKind::rolling_restart && !fault.length) {
      fault.length = sim::Distribution(
          rolling_length(plan_.server_count(), fault.by.median(), fault.gap.value_or(fault.by).median()));
    }
    if (table.has(fault_key::until)) fault.until = table.duration(fault_key::until);
    if (table.has(fault_key::on)) fault.on = table.choice<Step>(fault_key::on);
    fault.nth = table.integer(fault_key::nth);
    fault.after = read_reference(table, fault_key::after);
    fault.after_end = read_reference(table, fault_key::after_end);

    const int triggers =
        int{fault.on.has_value()} + int{fault.after.has_value()} + int{fault.after_end.has_value()};
    if (triggers > 1)
      refuse(fault.on ? fault_key::on : fault_key::after, "give only one of `on`, `after` and `after_end`");
    if (triggers == 0 && !fault.at && !fault.every)
      refuse(fault_key::at, "say when it fires, with `at`, `every`, `on` or `after`");
    if (table.has(fault_key::nth) && !fault.on)
      refuse(fault_key::nth, "it counts the step that `on` names, and there is no `on`");
    if (fault.every && fault.every->highest() == 0s) refuse(fault_key::every, "it must be above 0");
    if (fault.after_end && !plan_.faults[*fault.after_end].length)
      refuse(fault_key::after_end, "that fault has no `for`, so it never ends");
    if (fault.kind == FaultKind::restore && triggers == 0 && fault.at &&
        fault.at->highest() < fault.backup_at) {
      refuse(fault_key::backup_at, "the backup would be taken after the restore");
    }
  }

  void add_nodes(std::vector<NodeId>& nodes, bool servers) const {
    const std::size_t end = servers ? plan_.server_count() : plan_.nodes.size();
    for (std::size_t i = servers ? 0 : plan_.first_client(); i < end; ++i) nodes.push_back(sim::node_id(i));
  }

  Selection read_selection(const Table& table, const Setting& setting, FaultPlan& fault) const {
    Selection selection{.given = table.has(setting)};
    const std::vector<std::string> names = table.names(setting);
    if (selection.given && names.empty()) refuse(setting, "the list is empty");
    for (const std::string& name : names) {
      const auto site = std::find(plan_.sites.begin(), plan_.sites.end(), name);
      if (const auto role = find_name(role_names, name)) {
        selection.roles.push_back(static_cast<Role>(*role));
      } else if (const auto group = find_name(group_names, name)) {
        const bool each = *group >= 2;
        if (each && (&setting != &fault_key::target || names.size() > 1))
          refuse(setting, name + " must stand alone, as a `target`");
        add_nodes(each ? fault.each : selection.nodes, *group % 2 == 0);
      } else if (site != plan_.sites.end()) {
        for (std::size_t i = 0; i < plan_.nodes.size(); ++i) {
          if (plan_.sites[plan_.nodes[i].site] == name) selection.nodes.push_back(sim::node_id(i));
        }
      } else if (const auto node = directory_.node(name, key_of("faults", position_, setting))) {
        if (*node == plan_.resource && plan_.service->features().keeps_resource) {
          add_nodes(selection.nodes, true);
        } else {
          selection.nodes.push_back(*node);
        }
      }
    }
    return selection;
  }

  void require_clients(const FaultPlan& fault) const {
    const auto client = [this](NodeId node) { return plan_.is_client(node); };
    if (!std::all_of(fault.target.nodes.begin(), fault.target.nodes.end(), client) ||
        !std::all_of(fault.each.begin(), fault.each.end(), client) ||
        !std::all_of(fault.target.roles.begin(), fault.target.roles.end(), client_role)) {
      refuse(fault_key::target, fault.kind == FaultKind::hang
                                    ? "only a client can hang; `pause` freezes any process"
                                    : "only a client holds a lock");
    }
  }

  // A site may hold clients as well, which the fault passes over.
  void require_servers(const FaultPlan& fault) const {
    const std::vector<NodeId>& nodes = fault.each.empty() ? fault.target.nodes : fault.each;
    const bool named = !nodes.empty() || !fault.target.roles.empty();
    if (named && plan_.server_count() > 0 && std::ranges::all_of(fault.target.roles, client_role) &&
        std::ranges::none_of(nodes, [this](NodeId node) { return plan_.is_server(node); })) {
      refuse(fault_key::target, fmt::format("`{}` strikes only servers", name(fault.kind)));
    }
  }

  const Plan& plan_;
  Directory directory_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> positions_;
  std::size_t position_ = 0;
};

}  // namespace

bool client_role(Role role) {
  return role == Role::holder || role == Role::waiter || role == Role::any_client;
}

bool is_role(std::string_view name) { return find_name(role_names, name) || find_name(group_names, name); }

void plan_faults(const Scenario& scenario, Plan& plan) {
  FaultPlanner planner(scenario, plan);
  std::size_t copies = 0;
  for (std::size_t i = 0; i < scenario.faults.size(); ++i) {
    const FaultPlan& fault = plan.faults.emplace_back(planner.read(scenario.faults[i], i));
    copies += 1 + fault.each.size() + fault.target.nodes.size() + fault.from.nodes.size();
    if (copies > max_fault_copies) {
      throw LimitExceeded(fmt::format("the faults name more than {} nodes in all", max_fault_copies));
    }
  }
}

}  // namespace locksim::planning
