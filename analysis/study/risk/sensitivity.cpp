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
// Events that come more often than this cut many episodes of others short.
constexpr double common_rate = 1 / (24 * 3600.0);

bool did_harm_alone(const Study& study, std::size_t size_class, std::size_t measure) {
  return std::ranges::any_of(study.evidence.hits, [&](const Hit& hit) {
    return hit.classes.size() == 1 && hit.classes.front() == size_class && hit.harm.amounts[measure] > 0;
  });
}

std::optional<Figure> reweigh(const Study& study, const Estimator& estimator, std::size_t source,
                              const Sensitivity& asked, std::size_t measure) {
  const Model& model = study.model;
  std::vector<double> rates;
  double more_rate = 0, more_in_reach = 0;
  for (const SizeClass& of : model.classes) {
    const double changed = asked.change == Change::rate ? asked.factor * of.rate
                           : asked.factor > 1           ? of.rate_if_doubled
                                                        : of.rate_if_halved;
    // To change common delays that do no harm would only add noise.
    const bool idle = model.sources[source].delays && std::max(changed, of.rate) > common_rate &&
                      !did_harm_alone(study, rates.size(), measure);
    rates.push_back(of.source == source && !idle ? changed : of.rate);
    more_rate += rates.back() - of.rate;
    more_in_reach += (rates.back() - of.rate) * of.reach;
  }
  const bool endless = measure < properties.size() && estimator.never_holds(properties[measure]);
  if (std::abs(more_in_reach) > largest_shift || endless) return std::nullopt;

  const Figure figure = estimator.sum([&](const Hit& hit) {
    double amount = hit.harm.amounts[measure];
    if (hit.classes.empty()) return amount;
    for (const std::size_t i : hit.classes) amount *= rates[i];
    // The chance that nothing else is in reach changes, and so does the time until the next event.
    amount *= std::exp(-more_in_reach - more_rate * hit.harm.own_time_s);
    return hit.harm.interrupted ? amount * (1 + more_rate / model.rare_rate) : amount;
  });
  const Figure uneventful =
      estimator.sum([&](const Hit& hit) { return hit.classes.empty() ? hit.harm.amounts[measure] : 0; });
  if (figure.estimate < Estimator::finest_estimate ||
      uneventful.estimate.value_or(0) > most_uneventful_share * *figure.estimate)
    return std::nullopt;
  return figure;
}

}  // namespace

std::vector<Sensitivity> find_sensitivities(const Study& study, const Estimator& estimator) {
  std::vector<Sensitivity> all;
  for (std::size_t i = 0; i < study.model.sources.size(); ++i) {
    const Source& source = study.model.sources[i];
    const bool has_classes = std::ranges::any_of(
        study.model.classes, [i](const SizeClass& of) { return of.source == i && of.rate > 0; });
    if (!source.given || !has_classes) continue;
    for (const Change change : {Change::rate, Change::sizes}) {
      const bool applies = change == Change::rate
                               ? source.type == Source::Type::fault
                               : source.type != Source::Type::loss && source.sizes.at_least(1e-9) > 0;
      for (const double factor : {0.5, 2.0}) {
        if (!applies) continue;
        Sensitivity& asked = all.emplace_back(Sensitivity{source.name, change, factor});
        for (std::size_t m = 0; m < measure::unrecovered; ++m)
          asked.figures[m] = reweigh(study, estimator, i, asked, m);
      }
    }
  }
  return all;
}

}  // namespace locksim::risk
