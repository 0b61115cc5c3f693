#include "analysis/study/sweep/precision.hpp"

#include <algorithm>

namespace locksim::sweep {
namespace {

constexpr std::uint64_t first_look = 100;

double shared_alpha(std::uint64_t most) {
  int looks = 0;
  for (std::uint64_t runs = 0; runs < most; runs = next_look(runs, most)) ++looks;
  return usual_alpha / looks;
}

bool within(Interval interval, double precision) { return interval.high - interval.low <= 2 * precision; }

}  // namespace

std::uint64_t next_look(std::uint64_t runs, std::uint64_t most) {
  std::uint64_t look = first_look;
  while (look <= runs) look *= 2;
  return std::min(look, most);
}

double alpha_of(const Design& design) {
  return design.precision ? shared_alpha(design.seeds.count) : usual_alpha;
}

bool is_precise(const Design& design, const Summary& summary) {
  const std::uint64_t runs = summary.runs;
  if (!design.precision || runs == 0 || next_look(runs - 1, design.seeds.count) != runs) return false;
  // More seeds cannot narrow what unsettled runs add to an interval, so they play no part here.
  return std::all_of(summary.outcomes.begin(), summary.outcomes.end(), [&](const Summary::Outcome& outcome) {
    return !outcome.applies ||
           within(clopper_pearson(outcome.violated.runs, runs, alpha_of(design)), *design.precision);
  });
}

std::uint64_t seeds_for(double precision) {
  std::uint64_t seeds = first_look;
  while (!within(clopper_pearson(seeds / 2, seeds, shared_alpha(seeds)), precision)) seeds *= 2;
  return seeds;
}

}  // namespace locksim::sweep
