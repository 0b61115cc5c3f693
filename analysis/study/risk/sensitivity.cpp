// The same episodes, weighted as if one source's classes had other rates.

#include <algorithm>
#include <cmath>

#include "analysis/study/risk/findings.hpp"

namespace locksim::risk {
namespace {

using Change = Sensitivity::Change;

// Beyond this change in the mean number of events in reach, the weights are too uneven to be of use.
constexpr double largest_shift = 2;
// The background cannot be weighted, so it must do little of the harm.
constexpr double most_uneventful_share = 0.1;

// Brief events that never did harm alone only cut the episodes of others short, and would add noise.
bool brief_matters(const Study& study, std::size_t source) {
  return std::ranges::any_of(study.evidence.hits, [&](const Hit& hit) {
    if (hit.classes.size() != 1) return false;
    const SizeClass& only = study.model.classes[hit.classes.front()];
    return only.source == source && only.brief;
  });
}

Sensitivity reweigh(const Study& study, const Estimator& estimator, std::size_t source, Change change,
                    double factor) {
  const Model& model = study.model;
  Sensitivity sensitivity{model.sources[source].name, change, factor};
  const bool with_brief = brief_matters(study, source);
  std::vector<double> rates;
  double more_rate = 0, more_in_reach = 0;
  for (const SizeClass& of : model.classes) {
    const double changed = change == Change::rate ? factor * of.rate
                           : factor > 1           ? of.rate_if_doubled
                                                  : of.rate_if_halved;
    rates.push_back(of.source == source && (with_brief || !of.brief) ? changed : of.rate);
    more_rate += rates.back() - of.rate;
    more_in_reach += (rates.back() - of.rate) * of.reach;
  }
  if (std::abs(more_in_reach) > largest_shift) return sensitivity;

  for (std::size_t measure = 0; measure < measure::unrecovered; ++measure) {
    const auto amount = [&](const Hit& hit, bool uneventful) {
      if (hit.classes.empty() != uneventful) return 0.0;
      double weight = hit.harm.amounts[measure];
      if (uneventful) return weight;
      for (const std::size_t i : hit.classes) weight *= rates[i];
      // The chance that nothing else is in reach changes, and so does the time until the next event.
      weight *= std::exp(-more_in_reach - more_rate * hit.harm.own_time_s);
      return hit.harm.interrupted ? weight * (1 + more_rate / model.rare_rate) : weight;
    };
    const Figure figure =
        estimator.sum([&](const Hit& hit) { return amount(hit, false) + amount(hit, true); });
    const Figure uneventful = estimator.sum([&](const Hit& hit) { return amount(hit, true); });
    const bool endless = measure < properties.size() && estimator.never_holds(properties[measure]);
    if (figure.estimate && uneventful.estimate.value_or(0) <= most_uneventful_share * *figure.estimate &&
        !endless)
      sensitivity.figures[measure] = figure;
  }
  return sensitivity;
}

}  // namespace

std::vector<Sensitivity> find_sensitivities(const Study& study, const Estimator& estimator) {
  std::vector<Sensitivity> all;
  for (std::size_t i = 0; i < study.model.sources.size(); ++i) {
    const Source& source = study.model.sources[i];
    const bool has_classes = std::ranges::count(study.model.classes, i, &SizeClass::source) > 0;
    if (!source.given || !has_classes) continue;
    for (const Change change : {Change::rate, Change::sizes}) {
      const bool applies = change == Change::rate
                               ? source.type == Source::Type::fault
                               : source.type != Source::Type::loss && source.sizes.at_least(1e-9) > 0;
      for (const double factor : {0.5, 2.0}) {
        if (applies) all.push_back(reweigh(study, estimator, i, change, factor));
      }
    }
  }
  return all;
}

}  // namespace locksim::risk
