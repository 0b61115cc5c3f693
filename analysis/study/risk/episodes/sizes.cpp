#include "analysis/study/risk/episodes/sizes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <ranges>

#include "sim/error.hpp"
#include "sim/links.hpp"

namespace locksim::risk {
namespace {

using sim::Distribution;
using Shape = Distribution::Shape;

double share_of_samples_from(const Distribution& samples, double value) {
  const auto ranks = std::views::iota(std::int64_t{0}, samples.sample_count());
  const auto first = std::ranges::partition_point(
      ranks, [&](std::int64_t rank) { return seconds(samples.sample_at(rank)) < value; });
  return static_cast<double>(ranks.end() - first) / static_cast<double>(samples.sample_count());
}

double chance_from(const Distribution& distribution, double value) {
  const auto [first, second, exponent, tail_above] = distribution.parameters();
  const double low = seconds(first), high = seconds(second);
  if (value <= seconds(distribution.lowest())) return 1;
  switch (distribution.shape()) {
    case Shape::uniform:
      return value >= high ? 0 : (high - value) / (high - low);
    case Shape::exponential:
      return std::exp(-value / low);
    case Shape::lognormal:
      if (exponent == 0) return value <= low ? 1 : 0;
      return std::erfc(std::log(value / low) / exponent / std::numbers::sqrt2) / 2;
    case Shape::pareto:
      return std::pow(low / value, exponent);
    case Shape::samples:
      if (!tail_above || value <= seconds(*tail_above)) return share_of_samples_from(distribution, value);
      return share_of_samples_from(distribution, seconds(*tail_above + 1ns)) *
             std::pow(seconds(*tail_above) / value, exponent);
    default:
      LOCKSIM_ASSERT(distribution.shape() == Shape::constant);
      return 0;
  }
}

// The largest size in [low, high) at which a falling function is still above `chance`.
double invert(const std::function<double(double)>& falling, double low, double high, double chance) {
  high = std::min(high, seconds(max_duration));
  while (high - low > 1e-7) {
    const double middle = (low + high) / 2;
    (falling(middle) > chance ? low : high) = middle;
  }
  return low;
}

}  // namespace

Duration to_duration(double time_s) {
  const double most = seconds(max_duration);
  return std::chrono::microseconds(std::llround(std::clamp(time_s, -most, most) * 1e6));
}

double mean_s(const Distribution& distribution) {
  const auto [first, second, exponent, tail_above] = distribution.parameters();
  const double pareto_ratio =
      exponent > 1 ? exponent / (exponent - 1) : std::numeric_limits<double>::infinity();
  switch (distribution.shape()) {
    case Shape::stretched:
      return mean_s(distribution.inner()) * Distribution::stretch;
    case Shape::uniform:
      return seconds(first + second) / 2;
    case Shape::lognormal:
      return seconds(first) * std::exp(exponent * exponent / 2);
    case Shape::pareto:
      return seconds(first) * pareto_ratio;
    case Shape::samples: {
      double mean = 0, left = 1;
      for (const Duration value : distribution.sample_values()) {
        if (tail_above && value > *tail_above) return mean + left * seconds(*tail_above) * pareto_ratio;
        const double beyond = share_of_samples_from(distribution, seconds(value + 1ns));
        mean += (left - beyond) * seconds(value);
        left = beyond;
      }
      return mean;
    }
    default:
      return seconds(first);
  }
}

Sizes::Sizes(const Distribution& distribution)
    : above_([distribution](double value) { return chance_from(distribution, value); }),
      below_([distribution](double value) {
        return 1 - chance_from(distribution, std::min(value + 5e-10, 0.0));
      }),
      bounded_(distribution.highest() < max_duration) {}

Sizes Sizes::of_losses(double loss) {
  Sizes sizes;
  sizes.above_ = [loss](double value) {
    double chance = 1;
    for (int losses = 0; seconds(sim::time_lost(losses)) < value && chance > 1e-300; ++losses) chance *= loss;
    return std::isinf(value) ? 0 : chance;
  };
  sizes.below_ = [](double /*value*/) { return 0.0; };
  return sizes;
}

double Sizes::draw(double low, double high, double fraction) const {
  const double point = fraction * between(low, high);
  const double positive = above_(low) - above_(high);
  if (point < positive || below_(-low) == 0) return invert(above_, low, high, above_(high) + point);
  return -invert([this](double size) { return below_(-size); }, low, high, below_(-high) + point - positive);
}

}  // namespace locksim::risk
