#pragma once

#include "analysis/study/risk/estimate/evidence.hpp"

namespace locksim::risk {

// What the next round of episodes is for.
struct Needs {
  Amounts variance{};  // By measure: how much a narrower interval is wanted.
  double bound = 0;    // The share of the round that goes to lowering the bounds.
  bool with_brief = false;
};

// The share of a round for each stratum. None is 0.
std::vector<double> allocate(const Strata& strata, const Evidence& evidence, const Needs& needs);

}  // namespace locksim::risk
