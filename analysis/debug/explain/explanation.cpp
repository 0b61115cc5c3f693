#include "analysis/debug/explain/explanation.hpp"

#include "analysis/debug/explain/explainer.hpp"

namespace locksim {

Explanation explain(const Plan& plan, std::uint64_t seed, const Violation& violation,
                    const sim::Limits& limits) {
  using namespace explaining;
  constexpr std::array by_property{explain_overlap, explain_lost_update, explain_stall, explain_invariant,
                                   explain_lost_lock};
  const Recording recording = record_run(plan, seed, violation, limits);
  Explainer explainer(plan, violation, recording);
  return by_property[index(violation.property)](explainer);
}

}  // namespace locksim
