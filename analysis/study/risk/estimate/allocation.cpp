#include "analysis/study/risk/estimate/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace locksim::risk {
namespace {

using Kinds = std::vector<std::size_t>;

constexpr double curious_share = 0.2;
constexpr double enough_to_notice = 24;
// A guess at a stratum's harm counts as this many episodes.
constexpr double guess_weight = 4;

Kinds family_of(const Stratum& stratum) {
  Kinds kinds = stratum.kinds;
  std::ranges::sort(kinds);
  return kinds;
}

// The mean square of an episode's harm, as seen in the strata that have the same kinds in any order.
class Families {
 public:
  Families(const Strata& strata, const std::vector<std::optional<double>>& seen) {
    for (std::size_t i = 0; i < seen.size(); ++i) {
      Family& family = families_[family_of(strata.all[i])];
      if (!seen[i]) continue;
      family.rate += strata.all[i].rate;
      family.squares += strata.all[i].rate * *seen[i];
    }
  }

  // Events that do harm by themselves mostly do so in company too.
  double guess(const Kinds& kinds) {
    Family& family = families_[kinds];
    if (family.guess) return *family.guess;
    double most = family.rate > 0 ? family.squares / family.rate : 0;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      Kinds fewer = kinds;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      most = std::max(most, guess(fewer));
    }
    return *(family.guess = most);
  }

 private:
  struct Family {
    double rate = 0, squares = 0;
    std::optional<double> guess;
  };
  std::map<Kinds, Family> families_;
};

// Neyman's rule: each stratum in proportion to its root mean square.
std::vector<double> by_variance(const Strata& strata, const Evidence& evidence, std::size_t measure) {
  const std::vector<Stratum>& all = strata.all;
  std::vector<std::optional<double>> seen(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Evidence::Tally& tally = evidence.tallies[i];
    if (tally.played > 0 && all[i].rate > 1e-100)
      seen[i] = tally.squares[measure] / all[i].rate / all[i].rate / static_cast<double>(tally.played);
  }
  Families families(strata, seen);
  std::vector<double> shares;
  for (std::size_t i = 0; i < all.size(); ++i) {
    double guess = all[i].kinds.size() > 1 ? families.guess(family_of(all[i])) : 0;
    // The shortest fault that does harm may lie just within the class below one that does, or in the
    // background.
    for (std::size_t other = 1; all[i].only_class && other < all.size() && all[other].only_class; ++other) {
      if (all[other].only_class == *all[i].only_class + 1) guess = seen[other].value_or(0) / 4;
    }
    for (std::size_t other = 1; i == 0 && other < all.size(); ++other) {
      if (all[other].lowest) guess += seen[other].value_or(0) * all[other].rate / all[0].rate;
    }
    const auto played = static_cast<double>(evidence.tallies[i].played);
    shares.push_back(all[i].rate * std::sqrt((played * seen[i].value_or(0) + guess_weight * guess) /
                                             (played + guess_weight)));
  }
  return shares;
}

void add(std::vector<double>& shares, const std::vector<double>& claims, double part) {
  const double total = std::accumulate(claims.begin(), claims.end(), 0.0);
  for (std::size_t i = 0; i < claims.size() && total > 0; ++i) shares[i] += part * claims[i] / total;
}

}  // namespace

std::vector<double> overlooked(const Strata& strata, const Evidence& evidence, double smallest) {
  std::vector<double> missing(strata.all.size());
  for (std::size_t i = 1; i < missing.size(); ++i) {
    const Stratum& stratum = strata.all[i];
    if (!stratum.has_brief)
      missing[i] = std::max(
          0.0, enough_to_notice * std::min(1.0, stratum.rate / smallest) - evidence.tallies[i].meant);
  }
  return missing;
}

std::vector<double> allocate(const Strata& strata, const Evidence& evidence, const Needs& needs) {
  std::vector<double> shares(strata.all.size()), curiosity, rates;
  for (const Stratum& stratum : strata.all) {
    curiosity.push_back(stratum.curiosity);
    rates.push_back(stratum.brief && !needs.with_brief ? 0 : stratum.rate * stratum.neglect);
  }
  add(shares, curiosity, curious_share);
  add(shares, needs.search, 1);
  add(shares, rates, needs.bound);
  const double needed = std::accumulate(needs.variance.begin(), needs.variance.end(), 0.0);
  for (std::size_t measure = 0; measure < measure::count; ++measure) {
    if (needs.variance[measure] > 0)
      add(shares, by_variance(strata, evidence, measure),
          (1 - curious_share - needs.bound) * needs.variance[measure] / needed);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace locksim::risk
