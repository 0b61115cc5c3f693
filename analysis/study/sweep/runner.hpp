#pragma once

#include <mutex>

#include "analysis/study/sweep/sweep.hpp"
#include "sim/error.hpp"

namespace locksim::sweep {

// A broken invariant, and the run that broke it.
class BugInRun : public Bug {
 public:
  BugInRun(const std::string& what, const Row& failed_row, std::uint64_t failed_seed)
      : Bug(what), row(std::make_shared<Row>(failed_row)), seed(failed_seed) {}

  std::shared_ptr<const Row> row;
  std::uint64_t seed;
};

// More seeds for a row. They must follow those that it has.
struct Batch {
  Row* row = nullptr;
  Seeds seeds;
  // Sees each run that the row's summary takes in.
  std::function<void(const Result&)> watch{};
};

struct Execution {
  unsigned jobs = 0;
  // Told how many runs are done, and how many are planned so far.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  // Held while a row changes, so that another thread can save the rows.
  std::mutex* guard = nullptr;
  // As RunOptions::progress, from any thread, so that long runs show progress before they end.
  std::function<void(double share)> within_run{};
};

// The batches take turns, so that the pace is even. A run that hits a limit becomes its row's problem.
// Throws BugInRun.
void run_batches(std::span<const Batch> batches, const sim::Limits& limits, const Execution& execution);

// The seeds of a row that fall to the sweep's shard.
Seeds seeds_of(const Sweep& sweep, std::size_t row);
// The runs that a row takes before it is next looked at. None once it is finished.
Seeds next_seeds(const Sweep& sweep, std::size_t row);
std::uint64_t runs_done(const Sweep& sweep);

// Takes every row from where it stands to its end.
void run_sweep(Sweep& sweep, const Execution& execution);

}  // namespace locksim::sweep
