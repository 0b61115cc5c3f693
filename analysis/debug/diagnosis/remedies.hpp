#pragma once

#include "analysis/debug/shrink/shrink.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/parallel.hpp"
#include "protocols/registry.hpp"

namespace locksim {

// A change to a scenario, and what came of running it.
struct Remedy {
  const protocols::Protocol* protocol = nullptr;
  std::vector<std::string> changes;  // KEY=VALUE, as --set takes them.

  std::string refusal;  // Why it could not be run, if it could not.
  Result same_seed;
  Summary other_seeds;
  std::vector<std::string> costs;  // What got clearly worse in those runs.

  // On how many of all its runs.
  std::uint64_t failures(Property property) const {
    return other_seeds.outcome(property).violated.runs + (same_seed.violated(property) ? 1 : 0);
  }
};

struct Remedies {
  // The violation's property, and after an overlap the data's if that suffers too.
  std::vector<Property> watched;
  Remedy unchanged;
  std::vector<Remedy> tried;  // The most helpful first.

  // It at least halves a watched property's failures, by more than chance would. To mend one seed is not
  // enough, since any change moves the timing.
  bool helps(const Remedy& remedy) const;
};

struct RemedyOptions {
  std::optional<std::uint64_t> other_seeds;  // By default 100, or 20 if the runs are long.
  sim::Limits limits;
  unsigned jobs = 0;
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

// The changes worth trying for this kind of violation, not yet run.
std::vector<Remedy> candidate_remedies(const Failure& failure, const protocols::Registry& registry);

Remedies try_remedies(const Failure& failure, const protocols::Registry& registry,
                      const RemedyOptions& options = {});

}  // namespace locksim
