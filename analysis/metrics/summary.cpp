#include "analysis/metrics/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/error.hpp"

namespace locksim {
namespace {

void add_note(std::vector<Summary::Note>& notes, const std::string& text, std::uint64_t runs) {
  auto note = std::find_if(notes.begin(), notes.end(), [&](const auto& n) { return n.text == text; });
  if (note == notes.end()) note = notes.insert(note, {text, 0});
  note->runs += runs;
}

}  // namespace

void Tally::merge(const Tally& other) {
  runs += other.runs;
  if (other.seed) seed = std::min(seed.value_or(*other.seed), *other.seed);
}

void Summary::add(const Result& result) {
  ++runs;
  if (!result.exercised()) without_grant.add(result.seed);
  for (const Property property : finding_kinds) {
    if (result.verdict(property) == Verdict::not_applicable) continue;
    Outcome& own = outcome(property);
    own.applies = true;
    Tally& unviolated = result.unsettled(property) ? own.unsettled : own.held;
    (result.violated(property) ? own.violated : unviolated).add(result.seed);
    std::vector<std::string_view> counted;
    for (const Violation& violation : result.list_of(property)) {
      if (violation.property != property || std::ranges::count(counted, violation.cause) > 0) continue;
      counted.push_back(violation.cause);
      own.causes[std::string(violation.cause)].add(result.seed);
    }
  }
  if (!result.settled()) unsettled.add(result.seed);
  fired.resize(result.fired.size());
  for (std::size_t i = 0; i < fired.size(); ++i) fired[i] += result.fired[i] > 0 ? 1 : 0;
  for (const std::string& note : result.notes) {
    if (!note.starts_with(never_came_round)) add_note(notes, note, 1);
  }
  metrics.merge(result.metrics);
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const auto [top, bottom] = metric(rate_names[i]).parts(result.metrics);
    rates[i].add(top, bottom);
  }
}

void Summary::merge(const Summary& other) {
  runs += other.runs;
  without_grant.merge(other.without_grant);
  unsettled.merge(other.unsettled);
  for (const Property property : finding_kinds) {
    Outcome& own = outcome(property);
    const Outcome& more = other.outcome(property);
    own.applies = own.applies || more.applies;
    own.violated.merge(more.violated);
    own.held.merge(more.held);
    own.unsettled.merge(more.unsettled);
    for (const auto& [cause, tally] : more.causes) own.causes[cause].merge(tally);
  }
  fired.resize(std::max(fired.size(), other.fired.size()));
  for (std::size_t i = 0; i < other.fired.size(); ++i) fired[i] += other.fired[i];
  for (const Note& note : other.notes) add_note(notes, note.text, note.runs);
  metrics.merge(other.metrics);
  for (std::size_t i = 0; i < rates.size(); ++i) rates[i].merge(other.rates[i]);
}

std::string_view Summary::verdict(Property property) const {
  const Outcome& found = outcome(property);
  if (!found.applies) return name(Verdict::not_applicable);
  if (found.violated.runs == 0) return name(Verdict::held);
  return found.violated.runs == runs ? name(Verdict::violated) : "sometimes";
}

Interval Summary::chance(Property property, double alpha) const {
  const Outcome& found = outcome(property);
  return {clopper_pearson(found.violated.runs, runs, alpha).low,
          clopper_pearson(found.violated.runs + found.unsettled.runs, runs, alpha).high};
}

std::vector<std::size_t> Summary::never_fired() const {
  std::vector<std::size_t> faults;
  for (std::size_t i = 0; i < fired.size(); ++i) {
    if (fired[i] == 0) faults.push_back(i);
  }
  return faults;
}

std::vector<std::string> Summary::all_notes(std::span<const std::string> fault_labels) const {
  std::vector<std::string> all;
  all.reserve(notes.size());
  for (const Note& note : notes) {
    all.push_back(note.runs >= runs ? note.text
                                    : fmt::format("On {} of {} seeds: {}", note.runs, runs, note.text));
  }
  if (unsettled.runs > 0) {
    all.emplace_back(
        "Some runs end too soon to settle a property: a fault is still in force, a write still to come or a "
        "wait still open. They do not count as held. Raise `duration`, or stop recurring faults earlier with "
        "`until`.");
  }
  for (const std::size_t fault : never_fired()) {
    all.push_back(fmt::format("On no seed did {} fire.", fault_labels[fault]));
  }
  return all;
}

std::optional<Interval> Summary::interval(std::string_view rate, double alpha) const {
  const auto place = std::find(rate_names.begin(), rate_names.end(), rate);
  LOCKSIM_ASSERT(place != rate_names.end());
  return ratio_interval(metric(rate), rates[place - rate_names.begin()], alpha);
}

std::optional<Interval> ratio_interval(const Metric& ratio, const RatioSums& sums, double alpha) {
  const auto found =
      ratio.unit == Metric::Unit::share ? share_interval(sums, alpha) : rate_interval(sums, alpha);
  if (!found) return std::nullopt;
  return Interval{found->low * ratio.scale, found->high * ratio.scale};
}

std::string fault_label(const Plan& plan, std::size_t fault) {
  const FaultPlan& planned = plan.faults[fault];
  const bool named = planned.name != fmt::format("f{}", fault + 1);
  return fmt::format("fault {} ({}{})", fault + 1, name(planned.kind), named ? ", " + planned.name : "");
}

std::vector<std::string> fault_labels(const Plan& plan) {
  std::vector<std::string> labels(plan.faults.size());
  for (std::size_t fault = 0; fault < labels.size(); ++fault) labels[fault] = fault_label(plan, fault);
  return labels;
}

}  // namespace locksim
