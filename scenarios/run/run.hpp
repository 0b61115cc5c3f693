#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "scenarios/planning/plan.hpp"
#include "sim/limits.hpp"
#include "sim/record.hpp"

namespace locksim {

// Rises whenever a release changes any digest.
inline constexpr int model_version = 2;

struct RunTotals {
  std::uint64_t digest = 0;
  // From time zero on.
  std::uint64_t messages = 0;
  std::uint64_t events = 0;
};

class FaultDriver;

// A plan being played on one seed, with no checkers. Its calls throw LimitExceeded, or Bug.
class Simulation {
 public:
  // Boots the cluster. The plan and the observer must outlive it.
  Simulation(const Plan& plan, std::uint64_t seed, sim::Observer& observer, const sim::Limits& limits = {});
  ~Simulation();

  // Plays the work and the faults up to that time, or to the plan's end if that comes first. The steps taken
  // change nothing in the run.
  void advance_to(TrueTime time);
  const sim::World& world() const;
  // Ends the run at the present time.
  RunTotals finish();
  // After finish, for one who plays on past the end.
  std::pair<sim::World&, FaultDriver&> stage();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// A whole simulation.
RunTotals run(const Plan& plan, std::uint64_t seed, sim::Observer& observer, const sim::Limits& limits = {});

}  // namespace locksim
