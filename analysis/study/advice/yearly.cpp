#include "analysis/study/advice/yearly.hpp"

#include <fmt/core.h>

#include "analysis/study/risk/episodes/sizes.hpp"
#include "analysis/study/risk/report/data.hpp"
#include "analysis/study/risk/wording.hpp"
#include "sim/error.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim::advice {
namespace {

// Years are read apart, since no duration holds a million of them.
double parse_years(std::string_view text) {
  const std::string period =
      lower_case(starts_with_number(text) ? std::string(text) : "1" + std::string(text));
  for (const std::string_view unit : {"years", "year", "yr", "y"}) {
    if (period.ends_with(unit) && !period.ends_with("day"))
      return parse_number(period.substr(0, period.size() - unit.size()));
  }
  return seconds(parse_duration(period)) / risk::year_s;
}

}  // namespace

risk::Goal parse_goal(std::string_view name, std::string_view bound) {
  if (!bound.starts_with('<')) throw InputError("a yearly figure takes an upper bound, as in <1/100y");
  bound.remove_prefix(bound.starts_with("<=") ? 2 : 1);
  const std::string_view amount = bound.substr(0, bound.find('/'));
  const double years = parse_years(trimmed(bound.substr(amount.size() + 1)));
  for (std::size_t measure = 0; measure < risk::measure::unrecovered; ++measure) {
    const bool downtime = measure == risk::measure::downtime_s;
    if (name != risk::measure_name(measure) && !(downtime && name == "downtime")) continue;
    const double count = downtime ? seconds(parse_duration(amount)) : parse_number(amount);
    if (count <= 0 || years <= 0)
      throw InputError(
          "no number of runs can show that something never happens; allow a little, as in <1/100y");
    return {measure, count / years};
  }
  throw InputError(fmt::format(
      "{} has no yearly figure; a property, lost_locks, lost_updates and downtime have", in_quotes(name)));
}

std::vector<risk::Goal> goals_of(std::span<const Condition> conditions) {
  std::vector<risk::Goal> goals;
  for (const Condition& condition : conditions) {
    if (condition.yearly) goals.push_back(*condition.yearly);
  }
  return goals;
}

Judgement judge_goal(const risk::Goal& goal, const risk::Risk& risk) {
  using Standing = Judgement::Standing;
  const std::optional<risk::Figure>& figure = risk.figures[goal.measure];
  if (!figure) return {.standing = Standing::fails, .found = "n/a"};
  if (goal.measure < properties.size() && risk.never_holds[goal.measure])
    return {.standing = Standing::fails, .found = "violated all the time"};
  std::string found = risk::figure_text(*figure) + " a year";
  if (figure->unseen > figure->high / 20)
    found += fmt::format(", with up to {} more unseen", risk::amount_text(figure->unseen));
  return {risk.meets(goal)    ? Standing::meets
          : risk.misses(goal) ? Standing::fails
                              : Standing::open,
          figure->estimate, Interval{figure->low, figure->at_most()}, std::move(found)};
}

}  // namespace locksim::advice
