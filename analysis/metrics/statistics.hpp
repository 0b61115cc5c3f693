#pragma once

#include <cstdint>
#include <optional>

namespace locksim {

struct Interval {
  double low = 0, high = 0;
};

// The chance that a 95% interval misses, half of it on each side.
inline constexpr double usual_alpha = 0.05;

// The exact interval for a chance, from `hits` in `trials`. Without trials it is 0 to 1.
Interval clopper_pearson(std::uint64_t hits, std::uint64_t trials, double alpha = usual_alpha);

// For a sum of rare events with unequal weights: the gamma interval of Fay and Feuer, whose upper end allows
// for one more event of the largest weight.
Interval weighted_count_interval(double total, double variance, double largest, double alpha = usual_alpha);

// The sums behind a ratio of two totals, such as overlaps over grants, and its spread from run to run.
// They are integers, so the order of merging does not matter.
struct RatioSums {
  __extension__ using Wide = unsigned __int128;

  std::uint64_t runs = 0, top = 0, bottom = 0, largest_top = 0;
  Wide top_squares = 0, bottom_squares = 0, products = 0;

  void add(std::uint64_t run_top, std::uint64_t run_bottom);
  void merge(const RatioSums& other);
};

// Events within a run come in bursts, so these intervals treat each run as one observation. Each end allows
// for one more run that is as extreme as can be expected, so that no events still give an upper bound. They
// are absent if the bottom is zero.

// For a top that cannot exceed the bottom. If each run is all or nothing, this is Clopper-Pearson.
std::optional<Interval> share_interval(const RatioSums& sums, double alpha = usual_alpha);
// For a top without a bound. The extreme run has twice the events of the worst one seen, or else one.
std::optional<Interval> rate_interval(const RatioSums& sums, double alpha = usual_alpha);

}  // namespace locksim
