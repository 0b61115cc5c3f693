#include "analysis/metrics/statistics.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "sim/error.hpp"

namespace locksim {
namespace {

// The width of long double differs between machines.
using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

double real(RatioSums::Wide value) { return static_cast<double>(value); }

struct Spread {
  double mean = 0, variance = 0;
};

// Of the ratio when the runs, and one more of average length with the given top, get flat Dirichlet weights.
// This is Gaffke's bound on a mean, taken to two moments, with the ratio made linear by the delta method.
Spread with_one_more_run(const RatioSums& sums, double top) {
  const double runs = real(sums.runs);
  const double bottom = real(sums.bottom) / runs;
  const double ratio = (real(sums.top) + top) / (real(sums.bottom) + bottom);
  const double extra = top - ratio * bottom;
  const double residuals =
      real(sums.top_squares) - 2 * ratio * real(sums.products) + ratio * ratio * real(sums.bottom_squares);
  return {ratio, (std::max(residuals, 0.0) + extra * extra) / ((runs + 1) * (runs + 2) * bottom * bottom)};
}

// Too narrow to show in any output, and for the quantile's search to converge.
bool is_point(Spread spread) { return spread.variance <= 1e-18 * spread.mean * spread.mean; }

double beta_quantile(Spread spread, double chance) {
  if (is_point(spread) || spread.mean >= 1) return spread.mean;
  const double size = spread.mean * (1 - spread.mean) / spread.variance - 1;
  if (size <= 0) return chance < 0.5 ? 0 : 1;
  return boost::math::ibeta_inv(spread.mean * size, (1 - spread.mean) * size, chance, Policy());
}

double gamma_quantile(Spread spread, double chance) {
  if (is_point(spread)) return spread.mean;
  const double scale = spread.variance / spread.mean;
  return scale * boost::math::gamma_p_inv(spread.mean / scale, chance, Policy());
}

std::optional<Interval> ratio_interval(const RatioSums& sums, double alpha, double extreme_top,
                                       double (*quantile)(Spread, double)) {
  if (sums.bottom == 0) return std::nullopt;
  const double ratio = real(sums.top) / real(sums.bottom);
  return Interval{std::min(ratio, quantile(with_one_more_run(sums, 0), alpha / 2)),
                  std::max(ratio, quantile(with_one_more_run(sums, extreme_top), 1 - alpha / 2))};
}

}  // namespace

Interval weighted_count_interval(double total, double variance, double largest, double alpha) {
  // In units of the total, since the square of a tiny one would vanish.
  const double spread = variance / total / total, more = largest / total;
  return {total * gamma_quantile({1, spread}, alpha / 2),
          total * gamma_quantile({1 + more, spread + more * more}, 1 - alpha / 2)};
}

Interval clopper_pearson(std::uint64_t hits, std::uint64_t trials, double alpha) {
  LOCKSIM_ASSERT(hits <= trials);
  const double misses = real(trials - hits);
  return {hits == 0 ? 0 : boost::math::ibeta_inv(real(hits), misses + 1, alpha / 2, Policy()),
          hits == trials ? 1 : boost::math::ibeta_inv(real(hits) + 1, misses, 1 - alpha / 2, Policy())};
}

void RatioSums::add(std::uint64_t run_top, std::uint64_t run_bottom) {
  merge({1, run_top, run_bottom, run_top, Wide{run_top} * run_top, Wide{run_bottom} * run_bottom,
         Wide{run_top} * run_bottom});
}

void RatioSums::merge(const RatioSums& other) {
  runs += other.runs;
  top += other.top;
  bottom += other.bottom;
  largest_top = std::max(largest_top, other.largest_top);
  top_squares += other.top_squares;
  bottom_squares += other.bottom_squares;
  products += other.products;
}

std::optional<Interval> share_interval(const RatioSums& sums, double alpha) {
  LOCKSIM_ASSERT(sums.top <= sums.bottom);
  return ratio_interval(sums, alpha, real(sums.bottom) / std::max(real(sums.runs), 1.0), beta_quantile);
}

std::optional<Interval> rate_interval(const RatioSums& sums, double alpha) {
  return ratio_interval(sums, alpha, std::max(2 * real(sums.largest_top), 1.0), gamma_quantile);
}

}  // namespace locksim
