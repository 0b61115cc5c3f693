#include "analysis/study/sweep/runner.hpp"

#include <fmt/core.h>

#include <atomic>
#include <variant>

#include "analysis/parallel.hpp"
#include "analysis/study/sweep/precision.hpp"

namespace locksim::sweep {
namespace {

// Nothing for a turn that is passed over, a result, the limit that was hit, or a bug.
using Played = std::variant<std::monostate, Result, LimitExceeded, Bug>;

Played play(const Plan& plan, std::uint64_t seed, const RunOptions& options) {
  try {
    return evaluate(plan, seed, options);
  } catch (const InputError& error) {
    return LimitExceeded(error.what());
  } catch (const std::logic_error& error) {
    return Bug(error.what());
  }
}

void take_in(const Batch& batch, std::uint64_t seed, const Played& played) {
  Row& row = *batch.row;
  if (const auto* bug = std::get_if<Bug>(&played)) throw BugInRun(bug->what(), row, seed);
  if (const auto* limit = std::get_if<LimitExceeded>(&played)) {
    // Figures of only the runs that stayed within the limit would be biased.
    row.summary = {};
    row.problem = fmt::format("seed {}: {}", seed, limit->what());
    row.problem_seed = seed;
    return;
  }
  row.summary.add(std::get<Result>(played));
  if (batch.watch) batch.watch(std::get<Result>(played));
}

}  // namespace

void run_batches(std::span<const Batch> batches, const sim::Limits& limits, const Execution& execution) {
  std::uint64_t turns = 0, done = 0, total = 0;
  std::vector<std::atomic<bool>> stopped(batches.size());
  for (std::size_t i = 0; i < batches.size(); ++i) {
    stopped[i] = !batches[i].row->ok();
    if (stopped[i]) continue;
    turns = std::max(turns, batches[i].seeds.count);
    total += batches[i].seeds.count;
  }
  const RunOptions options{.violations = 1, .limits = limits, .progress = execution.within_run};
  if (execution.progress) execution.progress(0, total);
  const auto work = [&](std::uint64_t job) {
    const std::uint64_t place = job % batches.size(), turn = job / batches.size();
    const Batch& batch = batches[place];
    if (stopped[place] || turn >= batch.seeds.count) return Played();
    return play(*batch.row->plan, batch.seeds.first + turn, options);
  };
  const auto consume = [&](std::uint64_t job, const Played& played) {
    const std::uint64_t place = job % batches.size(), turn = job / batches.size();
    const Batch& batch = batches[place];
    if (stopped[place] || turn >= batch.seeds.count) return true;
    {
      const auto lock =
          execution.guard != nullptr ? std::unique_lock(*execution.guard) : std::unique_lock<std::mutex>();
      take_in(batch, batch.seeds.first + turn, played);
    }
    ++done;
    if (!batch.row->ok()) {
      stopped[place] = true;
      total -= batch.seeds.count - turn - 1;
    }
    if (execution.progress) execution.progress(done, total);
    return done < total;
  };
  in_parallel(turns * batches.size(), {.jobs = execution.jobs}, work, consume);
}

Seeds seeds_of(const Sweep& sweep, std::size_t row) {
  const auto [first, count] = sweep.design.seeds;
  const auto [number, shards] = sweep.shard;
  // Turning the slices from row to row keeps the shards even when there are fewer seeds than shards.
  const std::uint64_t slice = (number - 1 + row) % shards;
  // Whether a row stops depends on all its earlier seeds, so one shard takes it whole.
  if (sweep.design.precision) return {first, slice == 0 ? count : 0};
  const std::uint64_t begin = count * slice / shards, end = count * (slice + 1) / shards;
  return {first + begin, end - begin};
}

Seeds next_seeds(const Sweep& sweep, std::size_t row) {
  const Seeds all = seeds_of(sweep, row);
  const Summary& summary = sweep.rows[row].summary;
  if (!sweep.rows[row].ok() || summary.runs >= all.count || is_precise(sweep.design, summary)) return {0, 0};
  const std::uint64_t goal = sweep.design.precision ? next_look(summary.runs, all.count) : all.count;
  return {all.first + summary.runs, goal - summary.runs};
}

std::uint64_t runs_done(const Sweep& sweep) {
  std::uint64_t runs = 0;
  for (const Row& row : sweep.rows) runs += row.summary.runs;
  return runs;
}

void run_sweep(Sweep& sweep, const Execution& execution) {
  while (true) {
    std::vector<Batch> batches;
    for (std::size_t row = 0; row < sweep.rows.size(); ++row) {
      const Seeds seeds = next_seeds(sweep, row);
      if (seeds.count > 0) batches.push_back({&sweep.rows[row], seeds});
    }
    if (batches.empty()) return;
    Execution pass = execution;
    pass.progress = [&, before = runs_done(sweep)](std::uint64_t done, std::uint64_t total) {
      if (execution.progress) execution.progress(before + done, before + total);
    };
    run_batches(batches, sweep.design.limits, pass);
  }
}

}  // namespace locksim::sweep
