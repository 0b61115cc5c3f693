#include "analysis/debug/explain/explanation.hpp"

#include <fmt/core.h>

#include "analysis/debug/explain/explainer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim {

Explanation explain(const Plan& plan, std::uint64_t seed, const Violation& violation,
                    const sim::Limits& limits) {
  using namespace explaining;
  constexpr std::array by_property{explain_overlap, explain_lost_update, explain_stall, explain_invariant,
                                   explain_lost_lock};
  const Recording recording = record_run(plan, seed, violation, limits);
  Explainer explainer(plan, violation, recording);
  Explanation explanation =
      (violation.job != 0 ? explain_job : by_property[index(violation.property)])(explainer);
  // Only the end of the run shows which jobs are missed.
  if (plan.jobs) {
    const Result result = evaluate(plan, seed, {.violations = 1, .limits = limits});
    explanation.damage = fmt::format(
        "The run has {}{}.", job_harm_text(result.metrics),
        result.unsettled(Property::data_integrity) ? " so far, but it ends too soon to be sure" : "");
  }
  return explanation;
}

}  // namespace locksim
