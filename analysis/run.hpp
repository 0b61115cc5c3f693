#pragma once

#include <memory>

#include "analysis/result.hpp"

namespace locksim {

// One run of a plan on a seed, with all checkers and meters on. Its calls throw LimitExceeded, or Bug.
class Run {
 public:
  // Boots the cluster. The plan and the options' observers must outlive it.
  Run(const Plan& plan, std::uint64_t seed, const RunOptions& options = {});
  ~Run();

  // Plays on to that time, or to the plan's end if that comes first. The steps taken change nothing.
  void advance_to(TrueTime time);
  TrueTime now() const;
  // What has been found so far. Violations may still be open, and the figures are not yet complete.
  const Result& so_far() const;
  // Ends the run at the present time. Nothing else may be called afterwards.
  Result finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace locksim
