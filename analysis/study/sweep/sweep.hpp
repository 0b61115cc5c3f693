#pragma once

#include <functional>
#include <memory>

#include "analysis/metrics/summary.hpp"
#include "analysis/study/sweep/axis.hpp"
#include "scenarios/run/run.hpp"

namespace locksim::sweep {

struct Seeds {
  std::uint64_t first = 1;
  std::uint64_t count = 100;
};

// All that decides a sweep's figures.
struct Design {
  int model = model_version;
  std::string scenario;  // As write_scenario gives it.
  std::vector<std::string> protocols;
  std::vector<Axis> axes;
  Seeds seeds;  // With a precision, the most that a row may use.
  std::optional<double> precision;
  sim::Limits limits;
};

// How the user came by the scenario, for headings and for commands to paste.
struct Origin {
  std::string name, title, lesson;
  std::vector<std::string> overrides;
};

// Share `number`, from 1, of `count`.
struct Shard {
  std::uint64_t number = 1, count = 1;
};

// One protocol with one value of each axis.
struct Row {
  std::string protocol;
  std::vector<Value> values;
  std::vector<std::string> settings;  // The same as KEY=VALUE.
  // Why it has no figures: the protocol refused the settings, or a run hit a limit. Empty if it has.
  std::string problem;
  std::optional<std::uint64_t> problem_seed;
  Summary summary;

  // Of its plan. They are absent or empty if it was refused.
  std::optional<double> ttl_s, effective_ttl_s;
  std::vector<std::string> fault_labels;
  std::shared_ptr<const Plan> plan;  // Also null in a row read from a file.

  bool ok() const { return problem.empty(); }
  std::vector<std::string> notes() const { return summary.all_notes(fault_labels); }
};

struct Sweep {
  Design design;
  Origin origin;
  Shard shard;
  std::vector<Row> rows;  // By protocol, then by each axis in turn; the last axis changes fastest.

  bool has_jobs() const;
};

// The command that repeats one run of a row.
using Replay = std::function<std::string(const Row& row, std::uint64_t seed)>;

// "etcd with lock.ttl=5s".
std::string label_of(const Row& row);

// With the row's settings. Throws InputError.
Scenario scenario_of(const Base& base, const Row& row);
// With its plan made, and no run yet.
Row make_row(const Base& base, const Design& design, std::string_view protocol, std::vector<Value> values);
// Every combination. It fills in Design::scenario. Throws LimitExceeded if there are too many.
Sweep make_sweep(const Base& base, Design design);

}  // namespace locksim::sweep
