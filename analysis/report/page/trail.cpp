#include "analysis/report/page/trail.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/story/narration.hpp"

namespace locksim::page {

std::vector<Step> trail_of(const Plan& plan, const Explanation& explanation) {
  using Role = Step::Role;
  std::vector<Step> steps;
  for (auto line = explanation.lines.rbegin(); line != explanation.lines.rend(); ++line) {
    if (line->aside || line->at > explanation.violation.at) continue;
    if (line->breaks && (steps.empty() || steps.front().role != Role::violation)) {
      // Lines of the same instant say how things stood, so they follow it.
      steps.insert(steps.begin(), {*line, Role::violation});
      continue;
    }
    steps.push_back({*line, line->node == NodeId::none ? Role::fault : Role::link});
    if (!line->unrenewed_since) continue;
    steps.push_back({*line, Role::missing});
    steps.back().text =
        fmt::format("{} waits for a renewal from {} to {}, and none comes", plan.name(line->node),
                    time_text(*line->unrenewed_since), time_text(line->at));
  }
  // Before the first fault, all was well.
  const auto first_fault = std::ranges::find(steps.rbegin(), steps.rend(), Role::fault, &Step::role);
  if (first_fault != steps.rend()) steps.erase(first_fault.base(), steps.end());
  return steps;
}

}  // namespace locksim::page
