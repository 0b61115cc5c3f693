#include "analysis/study/risk/estimate/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/metrics/statistics.hpp"

namespace locksim::risk {
namespace {

// No bound is given below this, whatever the weights say: the models are not that good.
constexpr double finest_bound = 1e-7;

}  // namespace

double most_a_year(std::size_t measure) {
  return measure == measure::downtime_s ? year_s : year_s / seconds(incident_gap);
}

Estimator::Estimator(const Model& model, const Strata& strata, const Evidence& evidence)
    : model_(model), strata_(strata), evidence_(evidence) {
  double total = 0;
  for (const Evidence::Round& round : evidence.rounds) total += round.trust;
  for (const Evidence::Round& round : evidence.rounds) {
    const double trust = trust_.emplace_back(round.trust / total);
    uneventful_ -= trust * round.eventful;
    uneventful_variance_ +=
        trust * trust *
        (round.eventful_squares - round.eventful * round.eventful / static_cast<double>(round.episodes));
  }
  uneventful_ = std::max(uneventful_, 0.01);
  spares_brief_ = std::ranges::any_of(model.classes, [&](const SizeClass& size_class) {
    const Source& source = model.sources[size_class.source];
    return source.given && (!size_class.brief || source.distribution.sample_count() > 0);
  });
}

double Estimator::weight_of(const Hit& hit) const {
  return year_s * trust_[hit.round] * hit.weight * (hit.classes.empty() ? uneventful_ : 1);
}

Figure Estimator::sum(const Amount& amount) const {
  std::vector<double> sums(trust_.size());
  double total = 0, variance = 0, largest = 0, uneventful = 0;
  for (const Hit& hit : evidence_.hits) {
    const double part = weight_of(hit) * amount(hit);
    total += part;
    sums[hit.round] += part;
    variance += part * part;
    largest = std::max(largest, part);
    if (hit.classes.empty()) uneventful += part / uneventful_;
  }
  if (total == 0) return {};
  for (std::size_t i = 0; i < sums.size(); ++i)
    variance -= sums[i] * sums[i] / static_cast<double>(evidence_.rounds[i].episodes);
  variance = std::max(variance + uneventful * uneventful * uneventful_variance_, largest * largest);
  const Interval interval = weighted_count_interval(total, variance, largest);
  return {total, interval.low, interval.high};
}

double Estimator::bound(std::size_t measure, bool with_brief) const {
  struct Hiding {
    double harm,
        hits;  // If every episode of the stratum did harm: how much, and how many would have shown it.
  };
  std::vector<Hiding> places;
  for (std::size_t i = 0; i < strata_.all.size(); ++i) {
    const Stratum& stratum = strata_.all[i];
    const Evidence::Tally& tally = evidence_.tallies[i];
    // A hit of negligible weight says nothing of the rest of its stratum.
    const bool found = tally.squares[measure] > 0.1 * stratum.rate * stratum.rate;
    if (found || (stratum.brief && !with_brief) || stratum.rate == 0) continue;
    places.push_back(
        {stratum.rate * (measure == measure::downtime_s ? stratum.reach : 1), tally.meant / stratum.neglect});
  }
  // Harm hides best where the fewest episodes stand for the most of it.
  std::ranges::stable_sort(places, {}, [](const Hiding& place) { return place.hits / place.harm; });
  double hidden = strata_.unlisted_rate * (measure == measure::downtime_s ? model_.timing.memory : 1);
  double hits_left = -std::log(usual_alpha);
  for (const auto& [harm, hits] : places) {
    hidden += hits <= hits_left ? harm : harm * hits_left / hits;
    hits_left -= hits;
    if (hits_left <= 0) break;
  }
  return std::min(hidden * year_s, most_a_year(measure));
}

bool Estimator::never_holds(Property property) const {
  const auto ran_on = std::ranges::count_if(evidence_.hits, [property](const Hit& hit) {
    return hit.classes.empty() && hit.harm.first[index(property)] && hit.harm.amounts[index(property)] == 0;
  });
  return 2 * static_cast<std::uint64_t>(ran_on) > evidence_.tallies.front().played;
}

Figure Estimator::figure(std::size_t measure) const {
  Figure figure = sum([&](const Hit& hit) { return hit.rate(model_) * hit.harm.amounts[measure]; });
  const bool endless = measure < properties.size() && never_holds(properties[measure]);
  const double hidden = bound(measure, !spares_brief_ || endless);
  if (figure.estimate >= finest_estimate) {
    figure.unseen = hidden;
  } else {
    figure = {.high = std::max(hidden + figure.high, finest_bound)};
  }
  // The year then begins within an incident.
  if (endless) figure = {figure.estimate.value_or(0) + 1, figure.low + 1, figure.high + 1, figure.unseen};
  return figure;
}

}  // namespace locksim::risk
