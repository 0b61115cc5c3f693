#include "analysis/study/risk/episodes/classes.hpp"

#include <algorithm>
#include <limits>

#include "analysis/study/risk/episodes/event.hpp"

namespace locksim::risk {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
// The last class takes all sizes that together come less often than this.
constexpr double negligible_rate = 1e-9 / year_s;
// A failure that begins near the top of a class is hard to find, unless the tail falls little within it.
constexpr double steepest_fall = 6;
// Events that come more often than these are met by chance, and would crowd the episodes of others.
constexpr double most_slight_rate = 1.0 / (8 * 3600), most_brief_rate = 1.0 / 3600, most_rate = 1.0 / 180;
constexpr double smallest_size = 0.01;
// A long draw holds up the next, so the draws' rate stands only while few are long.
constexpr double most_rare_draws = 0.05;

std::vector<double> edges_of(const Source& source, const Timing& timing) {
  const Sizes& sizes = source.sizes;
  std::vector<double> edges{0, smallest_size};
  while (edges.back() < seconds(max_duration) / 8) {
    const double low = edges.back();
    const double left = sizes.at_least(low);
    const bool negligible =
        sizes.bounded() ? sizes.at_least(low / 2) == 0 : source.rate * left < negligible_rate;
    if (negligible && (low >= timing.brief || sizes.bounded())) break;
    double high = negligible ? timing.brief : low * (low > timing.recovery + timing.sample ? 4 : 2);
    while (!negligible && !sizes.bounded() && high > 1.05 * low &&
           sizes.at_least(high) < left / steepest_fall)
      high = low + (high - low) * 0.8;
    edges.push_back(low < timing.brief ? std::min(high, timing.brief) : high);
  }
  edges.push_back(endless);
  return edges;
}

double mean_reach(const Model& model, const SizeClass& size_class) {
  constexpr int draws = 256;
  sim::Random random(0);
  double total = 0;
  for (int i = 0; i < draws; ++i) {
    const double size = draw_size(model, size_class, (i + 0.5) / draws);
    total += make_event(model, size_class.source, size, random).span();
  }
  return total / draws + model.sources[size_class.source].memory;
}

}  // namespace

void add_classes(Model& model, std::size_t index) {
  Source& source = model.sources[index];
  const std::vector<double> edges = edges_of(source, model.timing);
  std::vector<SizeClass> classes;
  for (std::size_t i = edges.size() - 1; i-- > 0;) {
    const double low = edges[i], high = edges[i + 1];
    SizeClass next{.source = index,
                   .low = low,
                   .high = high,
                   .rate = source.rate * source.sizes.between(low, high),
                   .rate_if_doubled = source.rate * source.sizes.between(low / 2, high / 2),
                   .rate_if_halved = source.rate * source.sizes.between(2 * low, 2 * high),
                   .brief = source.delays && high <= model.timing.brief};
    next.slight = next.brief && high < model.timing.brief / 8;
    const double most = next.slight ? most_slight_rate : next.brief ? most_brief_rate : most_rate;
    const double share = source.sizes.at_least(low);
    // A long fault in the background would not be in its steady state when an episode begins.
    const bool common = high <= model.timing.recovery && source.rate * share > most;
    if (common || (next.brief && high <= smallest_size) ||
        (source.type != Source::Type::fault && share > most_rare_draws)) {
      source.background_below = high;
      break;
    }
    if (next.rate + next.rate_if_doubled + next.rate_if_halved == 0) continue;
    next.reach = mean_reach(model, next);
    model.rare_rate += next.rate;
    model.mean_in_reach += next.rate * next.reach;
    classes.push_back(next);
  }
  model.classes.insert(model.classes.end(), classes.rbegin(), classes.rend());
}

}  // namespace locksim::risk
