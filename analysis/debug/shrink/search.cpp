#include "analysis/debug/shrink/search.hpp"

#include "analysis/debug/explain/explanation.hpp"

namespace locksim::shrinking {

Search::Search(Failure failure, const sim::Limits& limits)
    : best_(std::move(failure)), goal_{best_.violation.property, best_.violation.cause}, limits_(limits) {
  mechanism_ = mechanism(best_.plan, best_.result.seed, best_.violation);
}

// One cause of an overlap has many mechanisms. Without this check most failures would shrink to a plain
// pause.
std::string_view Search::mechanism(const Plan& plan, std::uint64_t seed, const Violation& violation) const {
  if (violation.property == Property::progress || violation.property == Property::consensus) return {};
  return explain(plan, seed, violation, limits_).mechanism;
}

bool Search::attempt(const Edit& edit) {
  Failure next{.scenario = best_.scenario};
  edit(next.scenario);
  try {
    next.plan = make_plan(next.scenario, *best_.plan.protocol);
    for (std::uint64_t other = 0; other <= other_seeds_; ++other) {
      ++runs_;
      next.result = evaluate(next.plan, other == 0 ? best_.result.seed : other,
                             {.history = true, .violations = 1, .limits = limits_, .play_on = false});
      const Violation* violation = goal_.find(next.result);
      if (violation != nullptr &&
          (mechanism_.empty() || mechanism(next.plan, next.result.seed, *violation) == mechanism_)) {
        next.violation = *violation;
        best_ = std::move(next);
        return true;
      }
    }
  } catch (const InputError&) {
    return false;
  }
  return false;
}

std::optional<Duration> fixed_value(const Table& table, const Setting& key) {
  if (!table.has(key) || table.distribution(key).shape() != sim::Distribution::Shape::constant)
    return std::nullopt;
  return table.distribution(key).median();
}

}  // namespace locksim::shrinking
