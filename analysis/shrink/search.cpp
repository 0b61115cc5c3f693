#include "analysis/shrink/search.hpp"

namespace locksim::shrinking {

Search::Search(Failure failure, const sim::Limits& limits)
    : best_(std::move(failure)), goal_{best_.violation.property, best_.violation.cause}, limits_(limits) {}

bool Search::attempt(const Edit& edit) {
  Failure next{.scenario = best_.scenario};
  edit(next.scenario);
  try {
    next.plan = make_plan(next.scenario, *best_.plan.protocol);
    ++runs_;
    next.result =
        evaluate(next.plan, best_.result.seed, {.history = true, .violations = 1, .limits = limits_});
  } catch (const InputError&) {
    return false;
  }
  const Violation* violation = goal_.find(next.result);
  if (violation == nullptr) return false;
  next.violation = *violation;
  best_ = std::move(next);
  return true;
}

std::optional<Duration> fixed_value(const Table& table, const Setting& key) {
  if (!table.has(key) || table.distribution(key).shape() != sim::Distribution::Shape::constant)
    return std::nullopt;
  return table.distribution(key).median();
}

}  // namespace locksim::shrinking
