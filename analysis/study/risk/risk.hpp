#pragma once

// How often a year a design fails. docs/risk-method.md has the method.

#include <functional>
#include <string>
#include <vector>

#include "analysis/study/risk/episodes/harm.hpp"
#include "analysis/study/risk/figure.hpp"
#include "scenarios/format/scenario.hpp"

namespace locksim::risk {

// A bound on a measure's yearly amount.
struct Goal {
  std::size_t measure = 0;
  double below = 0;
};

struct Options {
  std::uint64_t seed = 1;
  double precision = 0.3;
  std::uint64_t budget = 20'000;  // Episodes.
  // With these it plays until one is missed or all are met, and the precision plays no part.
  std::vector<Goal> goals;
  bool figures_only = false;  // No causes and no sensitivities.
  bool examples = false;      // A run of each cause.
  sim::Limits limits;
  unsigned jobs = 0;
  // Told how many episodes are done, and how many seem to be needed.
  std::function<void(std::uint64_t done, std::uint64_t expected)> progress;
};

struct Cause {
  Property property = Property::mutual_exclusion;
  std::string cause, mechanism;
  std::string finding;              // A sentence.
  std::vector<std::string> faults;  // Their names, or the keys whose long draws it takes.
  Figure incidents;
  double share = 0;  // Of the property's incidents, or of the lost locks.
  // An ordinary scenario that shows it, and the result of that on its seed.
  struct Example {
    Scenario scenario;
    Result result;
  };
  std::optional<Example> example;
};

// The figures if one source were different.
struct Sensitivity {
  enum class Change : std::uint8_t { rate, sizes };

  std::string source;
  Change change = Change::rate;
  double factor = 1;
  // Absent where the episodes that were played cannot tell.
  std::array<std::optional<Figure>, measure::count> figures;
};

struct Risk {
  std::array<std::optional<Figure>, measure::count> figures;  // Absent for a property that does not apply.
  std::array<bool, properties.size()> never_holds{};
  std::vector<Cause> causes;  // By property and then of lost locks, the largest share first.
  std::vector<Sensitivity> sensitivities;
  std::vector<std::string> notes;
  std::uint64_t runs = 0;
  double simulated_s = 0;
  bool precise = false;  // It stopped at the precision or at a decision on the goals, and not at the budget.

  bool meets(const Goal& goal) const;
  bool misses(const Goal& goal) const;
};

// Whether any fault repeats.
bool has_rates(const Scenario& scenario);

// Throws InputError on a scenario that has no yearly figure. The result does not depend on Options::jobs.
Risk assess(const Scenario& scenario, const protocols::Protocol& protocol, const Options& options = {});

}  // namespace locksim::risk
