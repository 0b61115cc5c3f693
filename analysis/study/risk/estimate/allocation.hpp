#pragma once

#include "analysis/study/risk/estimate/evidence.hpp"

namespace locksim::risk {

// What the next round of episodes is for.
struct Needs {
  Amounts variance{};  // By measure: how much a narrower interval is wanted.
  double bound = 0;    // The share of the round that goes to lowering the bounds.
  bool with_brief = false;
  std::vector<double> search;  // If given, the round is for these strata in these proportions.
};

// How many more episodes each stratum needs, so that one which could add much to a figure of this size does
// not go unnoticed. The size is per second.
std::vector<double> overlooked(const Strata& strata, const Evidence& evidence, double smallest);

// The share of a round for each stratum. None is 0.
std::vector<double> allocate(const Strata& strata, const Evidence& evidence, const Needs& needs);

}  // namespace locksim::risk
