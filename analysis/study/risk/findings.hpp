#pragma once

// What a finished estimate rests on.

#include "analysis/study/risk/estimate/estimator.hpp"
#include "analysis/study/risk/risk.hpp"

namespace locksim::risk {

struct Study {
  const Options& options;
  Model model;
  Strata strata;
  Evidence evidence;

  sim::Random stream(std::uint64_t episode) const {
    return sim::Random(options.seed).named("episodes").numbered(episode);
  }
};

// causes.cpp
std::vector<Cause> find_causes(const Study& study, const Estimator& estimator);

// sensitivity.cpp
std::vector<Sensitivity> find_sensitivities(const Study& study, const Estimator& estimator);

// beyond_samples.cpp: what could happen at sizes above a source's largest sample.
struct BeyondSamples {
  Amounts bound{};
  std::vector<std::string> notes;
  std::uint64_t runs = 0;
};
BeyondSamples look_beyond_samples(const Study& study);

// notes.cpp
void add_notes(Risk& risk, const Study& study, const Estimator& estimator, const BeyondSamples& beyond);

}  // namespace locksim::risk
