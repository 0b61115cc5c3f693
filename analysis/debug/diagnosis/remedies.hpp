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
  std::optional<Duration> ttl;     // If that is what it changes.
  std::string caveat;              // Whole sentences on how far it can be trusted, if there is more to say.
  // The runs whose figures owe nothing to where they end, with their open waits and stalls played out.
  Summary complete;
  std::string why_unsettled;  // For the first run that left a watched property open.

  // On how many of all its runs.
  std::uint64_t failures(Property property) const {
    return other_seeds.outcome(property).violated.runs + (same_seed.violated(property) ? 1 : 0);
  }
  // How many end too soon to show whether the property holds.
  std::uint64_t unsettled(Property property) const {
    return other_seeds.outcome(property).unsettled.runs + (same_seed.unsettled(property) ? 1 : 0);
  }
  // Those in which the property was not shown to hold.
  std::uint64_t doubts(Property property) const { return failures(property) + unsettled(property); }
  std::uint64_t runs() const { return other_seeds.runs + 1; }
};

struct Remedies {
  // The violation's property, and after an overlap the data's if that suffers too.
  std::vector<Property> watched;
  Remedy unchanged;
  std::vector<Remedy> tried;  // The most helpful first.

  // It at least halves a watched property's failures, by more than chance would. To mend one seed is not
  // enough, since any change moves the timing. A run that ends too soon counts against the remedy.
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

// The scenario with that TTL for every client, not yet run.
Remedy ttl_remedy(const Failure& failure, Duration ttl);

Remedies try_remedies(const Failure& failure, const protocols::Registry& registry,
                      const RemedyOptions& options = {});

}  // namespace locksim
