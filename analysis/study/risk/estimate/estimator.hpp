#pragma once

#include <functional>

#include "analysis/study/risk/estimate/evidence.hpp"
#include "analysis/study/risk/figure.hpp"

namespace locksim::risk {

// No bound needs to be higher than this.
double most_a_year(std::size_t measure);

// Turns the evidence into yearly figures.
class Estimator {
 public:
  // Some length of an unbounded tail always does harm. If that is all that was found, it is no estimate.
  static constexpr double finest_estimate = 1e-8;
  // What a hit's weight is multiplied by to give its part of a figure.
  using Amount = std::function<double(const Hit&)>;

  Estimator(const Model& model, const Strata& strata, const Evidence& evidence);

  // With its bound if nothing was found, and what is unseen if something was.
  Figure figure(std::size_t measure) const;
  Figure sum(const Amount& amount) const;
  // A hit's part of the estimate of a measure.
  double part(const Hit& hit, std::size_t measure) const {
    return weight_of(hit) * hit.rate(model_) * hit.harm.amounts[measure];
  }

  // Whether the bounds leave out brief delays and uneventful time, on the strength of harsher episodes.
  bool spares_brief() const { return spares_brief_; }
  // The most harm that the strata without a hit could do, and yet show none with a chance of 5%.
  double bound(std::size_t measure, bool with_brief) const;
  // The property is violated so often, with no rare event, that its incidents run together.
  bool never_holds(Property property) const;

 private:
  double weight_of(const Hit& hit) const;

  const Model& model_;
  const Strata& strata_;
  const Evidence& evidence_;
  std::vector<double> trust_;  // By round, adding up to 1.
  double uneventful_ = 1, uneventful_variance_ = 0;
  bool spares_brief_ = false;
};

}  // namespace locksim::risk
