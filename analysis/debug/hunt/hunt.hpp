#pragma once

#include "analysis/debug/hunt/goal.hpp"
#include "analysis/debug/hunt/swarm.hpp"
#include "analysis/parallel.hpp"

namespace locksim {

struct HuntOptions {
  Goal goal;
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 10'000;
  bool swarm = false;
  sim::Limits limits;
  ParallelOptions parallel;
  // Called as a run's error is thrown, which it may replace with one that names the run.
  std::function<void(std::uint64_t seed, const std::vector<std::string>& changes)> on_error;
};

struct Find {
  std::uint64_t seed = 0;
  SwarmVariant variant;  // Without a swarm, the scenario itself.
  Violation violation;
};

// The counts cover the seeds up to the find, and so do not depend on the threads.
struct Hunt {
  std::optional<Find> find;  // The lowest failing seed.
  std::uint64_t runs = 0;
  std::uint64_t runs_without_grant = 0;
  std::uint64_t runs_failing_otherwise = 0;
  std::vector<std::size_t> never_fired;  // Places among the scenario's faults.
  std::vector<std::string> notes;        // The plan's.
  // Of the first few runs, which are played on past their end: those that leave the goal's property open.
  std::uint64_t runs_played_on = 0, runs_unsettled = 0;
  std::uint64_t runs_with_loss = 0;
};

// Throws InputError if the goal's property does not apply to the protocol.
Hunt hunt(const Scenario& scenario, const protocols::Protocol& protocol, const HuntOptions& options);

}  // namespace locksim
