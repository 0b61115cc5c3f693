#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/expect/expectations.hpp"

namespace locksim {

// Every value that the scenario gives, under its key as --set spells it.
std::map<std::string, std::string> given_values(const Scenario& scenario);

// Whether it has a task, as a challenge and the answers that are made from it do.
bool has_task(const Scenario& scenario);

// An exercise: a scenario, what may be changed in it, and a goal. An answer is the scenario as a student
// changed it. Nothing that an answer says of the rules or the goal counts.
class Challenge {
 public:
  // Throws InputError if it has no task or no goal, or if its rules name an unknown key or kind of fault.
  Challenge(Scenario scenario, const protocols::Registry& registry);

  const Scenario& scenario() const { return scenario_; }
  // An answer is graded on the seeds from 1 to this.
  std::uint64_t seeds() const;
  // The kinds of fault that an answer may add, as a file spells them. Empty for all.
  const std::vector<std::string>& kinds() const { return kinds_; }

  // An unmet finding for each rule that the answer breaks. Throws InputError if it cannot be planned.
  std::vector<Finding> breaches(const Scenario& answer) const;
  // The goal under the answer's protocol. Where it has none, which is a breach, that under the first one.
  Expectations goal(const Scenario& answer) const;

 private:
  const protocols::Protocol& protocol_of(const Scenario& scenario) const;
  void check_changes(const Scenario& answer, std::vector<Finding>& found) const;
  void check_added_faults(const Scenario& answer, std::vector<Finding>& found) const;

  Scenario scenario_;
  const protocols::Registry* registry_;
  std::vector<Expectations> goals_;
  std::vector<std::string> kinds_;
};

}  // namespace locksim
