#pragma once

// The parts of make_plan, in the order that it calls them.

#include <map>
#include <optional>
#include <string>

#include "scenarios/planning/plan.hpp"

namespace locksim::planning {

// What the names in a scenario refer to.
class Directory {
 public:
  explicit Directory(const Plan& plan);

  // Absent for a server's name where the protocol has no servers. Throws on any other unknown name.
  std::optional<NodeId> node(const std::string& name, const std::string& key) const;
  bool has_node(const std::string& name) const { return nodes_.contains(name); }

 private:
  const Plan* plan_;
  std::map<std::string, NodeId> nodes_;
};

// "faults.2.for", as --set would take it.
std::string key_of(std::string_view array, std::size_t index, const Setting& setting);

// Whether a fault's `target` would take the name for a role.
bool is_role(std::string_view name);
// Whether only a client can have the role. Only a server can have the others.
bool client_role(Role role);

void plan_sites(const Scenario& scenario, Plan& plan);
// The sites that a `sites` key lists, or all of them.
std::vector<std::size_t> sites_named(const Plan& plan, const std::vector<std::string>& names,
                                     const std::string& key);
void plan_clients(const Scenario& scenario, Plan& plan);
void plan_faults(const Scenario& scenario, Plan& plan);
void write_notes(const Scenario& scenario, Plan& plan);
// Parts of that.
void note_ignored(const Scenario& scenario, Plan& plan);
void note_not_compared(const Scenario& scenario, Plan& plan);
// The note that it left, if any, for a report that shows no others.
std::vector<std::string> notes_not_compared(const Plan& plan);

}  // namespace locksim::planning
