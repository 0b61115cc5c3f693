#include "analysis/study/risk/estimate/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace locksim::risk {
namespace {

template <class Weights>
std::size_t pick(const Weights& chances, sim::Random& random) {
  double point = random.fraction();
  std::size_t i = 0;
  for (; i + 1 < chances.size() && point >= chances[i]; ++i) point -= chances[i];
  return i;
}

// A long event is the more likely to be in reach. Returns the class, and divides the weight by its chance.
std::size_t pick_class(const Model& model, const Kind& kind, bool in_reach, sim::Random& random,
                       double& weight) {
  std::vector<double> chances;
  for (const std::size_t i : kind.classes) {
    const SizeClass& of = model.classes[i];
    const double natural = in_reach ? of.rate * of.reach / kind.mean_in_reach : of.rate / kind.rate;
    chances.push_back(natural_classes * natural +
                      (1 - natural_classes) / static_cast<double>(kind.classes.size()));
  }
  const std::size_t picked = pick(chances, random);
  weight /= chances[picked];
  return kind.classes[picked];
}

// How long before the last event this one started. Events do most together while the earlier one is in force,
// or within a lease or two of its start or its end.
double pick_age(const Model& model, const Event& event, sim::Random& random, double& weight) {
  const Timing& timing = model.timing;
  const double span = event.span(), reach = span + model.sources[event.source].memory;
  const std::array<std::pair<double, double>, 4> ranges{{{0, reach},
                                                         {0, std::max(span, timing.lease)},
                                                         {0, std::min(2 * timing.lease, reach)},
                                                         {span, span + timing.lease}}};
  constexpr std::array chances{natural_ages, 0.35, 0.15, 0.1};
  const auto [low, high] = ranges[pick(chances, random)];
  const double age = low + (high - low) * (1 - random.fraction());
  double density = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (age >= ranges[i].first && age <= ranges[i].second)
      density += chances[i] / (ranges[i].second - ranges[i].first);
  }
  weight /= density;
  return age;
}

}  // namespace

Sampled sample(const Model& model, const Strata& strata, const Stratum& stratum, sim::Random random) {
  Sampled sampled{.weight = stratum.kinds.empty() ? stratum.rate : std::exp(-model.mean_in_reach)};
  std::vector<Event> events;
  for (auto kind = stratum.kinds.begin(); kind != stratum.kinds.end(); ++kind) {
    const bool last = events.empty();
    const std::size_t picked = stratum.only_class
                                   ? *stratum.only_class
                                   : pick_class(model, strata.kinds[*kind], !last, random, sampled.weight);
    sampled.classes.push_back(picked);
    const double size = draw_size(model, model.classes[picked], random.fraction());
    Event& event = events.emplace_back(make_event(model, model.classes[picked].source, size, random));
    if (last) continue;
    event.start = -pick_age(model, event, random, sampled.weight);
    // Events of one kind could have been drawn in any order.
    sampled.weight /= static_cast<double>(std::count(stratum.kinds.begin() + 1, kind + 1, *kind));
  }
  std::ranges::stable_sort(events, {}, &Event::start);
  const double next_event =
      model.rare_rate > 0 ? random.exponential() / model.rare_rate : std::numeric_limits<double>::infinity();
  sampled.episode = stage(model, events, next_event, random);
  sampled.weight *= sampled.episode.weight;
  return sampled;
}

}  // namespace locksim::risk
