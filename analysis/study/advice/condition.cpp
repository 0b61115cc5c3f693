#include "analysis/study/advice/condition.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/study/advice/yearly.hpp"
#include "analysis/study/sweep/wording.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::advice {
namespace {

using Across = Metric::Across;
using Unit = Metric::Unit;

[[noreturn]] void refuse_name(std::string_view typed) {
  std::vector<std::string_view> names;
  names.reserve(properties.size() + metric_table().size());
  for (const Property property : properties) names.push_back(name(property));
  for (const Metric& metric : metric_table()) names.push_back(metric.name);
  const std::string_view near = nearest(typed, names);
  throw InputError(
      fmt::format("{} is neither a property nor a metric; {}", in_quotes(typed),
                  near.empty() ? "`run --json` shows their names" : fmt::format("did you mean {}?", near)));
}

void require_showable(const Condition& condition) {
  const Bound bound = condition.bound;
  if (bound.relation == Bound::Relation::equal) {
    throw InputError("runs cannot show that a figure is exactly a value; bound it with < or >");
  }
  const Across across = condition.metric != nullptr ? condition.metric->across : Across::ratio;
  if (across == Across::largest || across == Across::percentile) return;
  if (condition.unit() == Unit::seconds) throw InputError("this is set by `duration`, and is no outcome");
  if (bound.is_upper() ? bound.limit <= 0 : condition.unit() == Unit::share && bound.limit >= 1) {
    throw InputError("no number of runs can show that something never happens; allow a little, as in <0.1%");
  }
}

Judgement::Standing standing_of(Bound bound, Interval interval) {
  const int ends = (bound.admits(interval.low) ? 1 : 0) + (bound.admits(interval.high) ? 1 : 0);
  return ends == 2   ? Judgement::Standing::meets
         : ends == 1 ? Judgement::Standing::open
                     : Judgement::Standing::fails;
}

std::string too_soon(std::uint64_t some, std::uint64_t all) {
  return fmt::format(", with {} of {} runs ending too soon", some, all);
}

// Without any event in n runs, the bound on a chance is about -ln(alpha / 2) / n.
double runs_to_show(double chance, double alpha) {
  return std::log(alpha / 2) / std::log1p(-std::min(chance, 0.5));
}

}  // namespace

Condition Condition::parse(std::string_view text) {
  try {
    const std::size_t sign = find_relation(text);
    if (sign == std::string_view::npos) {
      throw InputError(
          "write NAME<LIMIT or NAME>LIMIT, in quotes to keep it from the shell: 'data_integrity<1%'");
    }
    Condition condition{lower_case(trimmed(text.substr(0, sign)))};
    if (text.find('/', sign) != std::string_view::npos) {
      condition.yearly_text = trimmed(text.substr(sign));
      condition.yearly = parse_goal(condition.name, condition.yearly_text);
      return condition;
    }
    for (const Property property : properties) {
      if (locksim::name(property) == condition.name) condition.property = property;
    }
    condition.metric = find_metric(condition.name);
    if (!condition.property && condition.metric == nullptr) refuse_name(condition.name);
    condition.bound = parse_bound(condition.name, condition.unit(), text.substr(sign));
    require_showable(condition);
    return condition;
  } catch (const InputError& error) {
    throw InputError(fmt::format("--require {}: {}", in_quotes(text), error.what()));
  }
}

std::string Condition::limit_text() const {
  if (yearly) return yearly_text;
  std::string text(bound.sign());
  if (unit() == Unit::seconds) return text + exact_text(Duration(std::llround(bound.limit * 1e9)));
  return text + (unit() == Unit::share ? fmt::format("{:.10g}%", 100 * bound.limit)
                                       : fmt::format("{}", bound.limit));
}

bool Condition::concerns_data() const {
  return name == locksim::name(Property::data_integrity) || name.starts_with("lost_updates") ||
         name == "duplicate_jobs" || name == "missed_jobs";
}

bool Condition::concerns_safety() const {
  return concerns_data() || name == locksim::name(Property::mutual_exclusion) || name.starts_with("overlaps");
}

bool Condition::is_provable() const { return property || yearly || metric->name == "availability"; }

void Evidence::add(const Result& result) {
  if (condition_.metric == nullptr) return;
  ++runs_;
  add(as_run_, result.metrics, result.seed);
  add(played_out_, result.ending.played_out, result.seed);
  if (!result.ending.inside_fault.empty()) inside_fault_.add(result.seed);
}

void Evidence::add(Figures& figures, const Metrics& metrics, std::uint64_t seed) const {
  figures.metrics.merge(metrics);
  const Metric& metric = *condition_.metric;
  const Bound bound = condition_.bound;
  const std::optional<double> figure = metric.value(metrics);
  if (figure && !bound.admits(*figure)) figures.against.add(seed);
  if (metric.across == Across::sum && figure) figures.sums.add(static_cast<std::uint64_t>(*figure), 1);
  if (metric.across == Across::ratio)
    figures.sums.add(metric.parts(metrics).top, metric.parts(metrics).bottom);
  if (metric.across == Across::percentile) {
    const Histogram& values = metrics.*metric.histogram;
    const Duration limit(std::llround(bound.limit * 1e9));
    const Duration margin(bound.admits(bound.limit) ? 1 : 0);
    figures.sums.add(
        bound.is_upper() ? values.count_from(limit + margin) : values.count_up_to(limit - margin),
        values.count());
  }
}

Judgement Evidence::judge_property(const Summary& summary, double alpha) const {
  const Summary::Outcome& outcome = summary.outcome(*condition_.property);
  if (!outcome.applies) return {.standing = Judgement::Standing::fails, .found = "n/a"};
  const Bound bound = condition_.bound;
  const double chance = static_cast<double>(outcome.violated.runs) / static_cast<double>(summary.runs);
  const Interval interval = summary.chance(*condition_.property, alpha);
  Judgement judgement{standing_of(bound, interval),
                      chance,
                      interval,
                      sweep::estimate_text(Unit::share, chance, interval),
                      runs_to_show(bound.is_upper() ? bound.limit : 1 - bound.limit, alpha),
                      (bound.is_upper() ? outcome.violated : outcome.held).seed};
  if (outcome.unsettled.runs == 0) return judgement;
  judgement.found += too_soon(outcome.unsettled.runs, summary.runs);
  // More seeds cannot help once the runs that may yet be violations are themselves too many.
  const Interval at_worst =
      clopper_pearson(outcome.violated.runs + outcome.unsettled.runs, summary.runs, alpha);
  if (judgement.standing == Judgement::Standing::open &&
      (standing_of(bound, at_worst) == Judgement::Standing::fails ||
       outcome.unsettled.runs == summary.runs)) {
    judgement.standing = Judgement::Standing::unsettled;
    judgement.seed = outcome.unsettled.seed;
  }
  return judgement;
}

// The 99th percentile is below a limit if at most 1% of the values are not.
Judgement Evidence::judge_percentile(const Figures& figures, double alpha) const {
  const Metric& metric = *condition_.metric;
  const std::optional<Interval> interval = share_interval(figures.sums, alpha);
  if (!interval) return {.standing = Judgement::Standing::fails, .found = "without data"};
  const double allowed = condition_.bound.is_upper() ? 1 - metric.fraction : metric.fraction;
  const double beyond = static_cast<double>(figures.sums.top) / static_cast<double>(figures.sums.bottom);
  const std::optional<double> figure = metric.value(figures.metrics);
  return {standing_of({Bound::Relation::below, allowed}, *interval),
          figure,
          interval,
          fmt::format("{}, with {} beyond the limit", metric.text(figure),
                      sweep::estimate_text(Unit::share, beyond, *interval)),
          runs_to_show(allowed, alpha),
          figures.against.seed};
}

// More runs can always bring a larger value, so all that runs can show is that none of them broke the limit.
Judgement Evidence::judge_largest(const Figures& figures, double alpha) const {
  const std::optional<double> figure = condition_.metric->value(figures.metrics);
  Judgement judgement{.standing = Judgement::Standing::fails,
                      .figure = figure,
                      .found = condition_.metric->text(figure),
                      .seed = figures.against.seed};
  if (!figure) {
    judgement.found = "without data";
  } else if (figures.against.runs > 0) {
    judgement.found += fmt::format(", and beyond the limit in {} of {} runs", figures.against.runs, runs_);
  } else {
    judgement.standing = Judgement::Standing::meets;
    judgement.found += fmt::format(", and beyond the limit in <{} of runs",
                                   percent_text(clopper_pearson(0, runs_, alpha).high));
  }
  return judgement;
}

// A count is judged by its mean per run.
Judgement Evidence::judge_ratio(const Figures& figures, double alpha) const {
  const Metric& metric = *condition_.metric;
  const Bound bound = condition_.bound;
  const std::optional<Interval> interval = ratio_interval(metric, figures.sums, alpha);
  if (!interval) return {.standing = Judgement::Standing::fails, .found = "without data"};
  const double one_event = metric.scale / static_cast<double>(figures.sums.bottom);
  const double figure = one_event * static_cast<double>(figures.sums.top);
  Judgement judgement{standing_of(bound, *interval),
                      figure,
                      interval,
                      sweep::estimate_text(metric.unit, figure, *interval),
                      0,
                      figures.against.seed};
  if (metric.across == Across::sum) judgement.found += " a run";
  if (metric.unit == Unit::share) {
    judgement.runs_needed = runs_to_show(bound.is_upper() ? bound.limit : 1 - bound.limit, alpha);
  } else if (bound.is_upper()) {
    judgement.runs_needed =
        -std::log(alpha / 2) * one_event * static_cast<double>(figures.sums.runs) / bound.limit;
  }
  return judgement;
}

Judgement Evidence::judge_metric(const Figures& figures, double alpha) const {
  if (condition_.metric->across == Across::percentile) return judge_percentile(figures, alpha);
  if (condition_.metric->across == Across::largest) return judge_largest(figures, alpha);
  return judge_ratio(figures, alpha);
}

Judgement Evidence::judge(const Summary& summary, double alpha) const {
  if (condition_.property) return judge_property(summary, alpha);
  Judgement judgement = judge_metric(as_run_, alpha);
  if (judgement.standing == Judgement::Standing::fails || !can_turn(*condition_.metric, condition_.bound))
    return judgement;
  const Judgement later = judge_metric(played_out_, alpha);
  if (inside_fault_.runs > 0) {
    judgement.found += too_soon(inside_fault_.runs, runs_);
    judgement.standing = Judgement::Standing::unsettled;
    judgement.seed = inside_fault_.seed;
  } else if (later.standing != Judgement::Standing::meets && later.standing != judgement.standing) {
    judgement.found += ", but more once the runs are played on past their end";
    judgement.standing =
        later.standing == Judgement::Standing::open ? later.standing : Judgement::Standing::unsettled;
    judgement.seed = later.seed;
  }
  return judgement;
}

}  // namespace locksim::advice
