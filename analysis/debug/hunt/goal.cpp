#include "analysis/debug/hunt/goal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

std::string spelling(std::string_view typed) {
  std::string word = lower_case(unquoted(typed));
  std::ranges::replace_if(word, [](char c) { return c == '-' || c == ' '; }, '_');
  return word;
}

Property parse_property(std::string_view typed) {
  std::vector<std::string_view> names;
  for (const Property property : finding_kinds) {
    if (name(property) == spelling(typed)) return property;
    names.push_back(name(property));
  }
  throw InputError(fmt::format("{} is not a property; write {}", in_quotes(typed), listed(names)));
}

}  // namespace

Goal Goal::parse(std::string_view property, std::string_view cause) {
  Goal goal;
  if (!property.empty()) goal.property = parse_property(property);
  if (cause.empty()) return goal;
  std::vector<std::string_view> names;
  for (const Property candidate : finding_kinds) {
    if (goal.property && candidate != *goal.property) continue;
    for (const std::string_view known : causes(candidate)) {
      if (known == spelling(cause)) return {candidate, known};
      names.push_back(known);
    }
  }
  throw InputError(
      fmt::format("{} is not a cause of a {}; write {}", in_quotes(cause), goal.text(), listed(names)));
}

bool Goal::matches(const Violation& violation) const {
  return (!property || violation.property == *property) && (cause.empty() || violation.cause == cause);
}

const Violation* Goal::find(const Result& result) const {
  const std::vector<Violation>& list = property ? result.list_of(*property) : result.violations;
  const auto found = std::ranges::find_if(list, [this](const Violation& v) { return matches(v); });
  return found == list.end() ? nullptr : &*found;
}

std::string Goal::text() const {
  if (!property) return "violation";
  const std::string kind =
      property == Property::lost_locks ? "lost lock" : fmt::format("violation of {}", name(*property));
  return cause.empty() ? kind : fmt::format("{} ({})", kind, cause);
}

}  // namespace locksim
