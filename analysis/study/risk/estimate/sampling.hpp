#pragma once

#include "analysis/study/risk/episodes/episode.hpp"
#include "analysis/study/risk/estimate/strata.hpp"

namespace locksim::risk {

// An episode of a stratum. Its weight, times the rates of its events' classes, times its harm, is an unbiased
// estimate of the harm that the stratum does in a second.
struct Sampled {
  Episode episode;
  std::vector<std::size_t> classes;  // The last event's first.
  double weight = 0;
};

Sampled sample(const Model& model, const Strata& strata, const Stratum& stratum, sim::Random random);

}  // namespace locksim::risk
