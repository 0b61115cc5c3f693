// What a reader must know about the figures.

#include <fmt/core.h>

#include "analysis/report/text.hpp"
#include "analysis/study/risk/episodes/episode.hpp"
#include "analysis/study/risk/findings.hpp"
#include "analysis/study/risk/wording.hpp"

namespace locksim::risk {
namespace {

std::string brief_assumption(const Study& study, const Estimator& estimator) {
  std::uint64_t brief = 0;
  for (std::size_t i = 0; i < study.strata.all.size(); ++i)
    brief += study.strata.all[i].brief ? study.evidence.tallies[i].played : 0;
  return fmt::format(
      "Bounds assume that uneventful time, and delays under {} by themselves, do only the harm that {} of "
      "them showed. They are too common to rule out a freak among them {}.",
      rounded_text(to_duration(study.model.timing.brief)), counted(brief, "episode"),
      how_often(estimator.bound(index(Property::mutual_exclusion), true)));
}

}  // namespace

void add_notes(Risk& risk, const Study& study, const Estimator& estimator, const BeyondSamples& beyond) {
  const Model& model = study.model;
  const Options& options = study.options;
  std::vector<std::string>& notes = risk.notes;
  for (const auto* more : {&model.plan.notes, &model.notes, &beyond.notes})
    notes.insert(notes.end(), more->begin(), more->end());
  if (model.plan.faults.empty()) {
    notes.emplace_back(
        "The scenario has no faults, so these figures are only for a world in which nothing fails.");
  }
  if (!risk.precise) {
    notes.push_back(fmt::format(
        "The budget of {} ran out before {}. --budget allows more.", counted(options.budget, "episode"),
        options.goals.empty() ? "every interval was narrow enough" : "the conditions were decided"));
  }
  for (const Property property : properties) {
    if (!risk.never_holds[index(property)]) continue;
    notes.push_back(fmt::format(
        "{} is violated all the time, with no rare event, so its incidents run together into one.",
        name(property)));
  }
  if (const auto stuck = risk.figures[measure::unrecovered]->estimate) {
    notes.push_back(
        fmt::format("The lock was still stuck {} after the last fault ended, {}. The downtime counts no "
                    "more than that of each, and the true one depends on who repairs it.",
                    rounded_text(to_duration(patience * model.timing.recovery)), how_often(*stuck)));
  }
  if (estimator.spares_brief() && model.background_is_brief)
    notes.push_back(brief_assumption(study, estimator));
}

}  // namespace locksim::risk
