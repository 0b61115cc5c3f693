#pragma once

// An explanation read backwards: the steps from its violation to the faults behind it.

#include "analysis/debug/explain/explanation.hpp"

namespace locksim::page {

struct Step : ExplanationLine {
  // A `missing` step is no event. It is the wait for a renewal, from `unrenewed_since` to `at`.
  enum class Role : std::uint8_t { violation, link, missing, fault };
  Role role = Role::link;
};

std::vector<Step> trail_of(const Plan& plan, const Explanation& explanation);

}  // namespace locksim::page
