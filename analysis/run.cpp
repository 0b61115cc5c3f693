#include "analysis/run.hpp"

#include <algorithm>

#include "analysis/checkers/monitor.hpp"
#include "scenarios/run/run.hpp"
#include "sim/world.hpp"

namespace locksim {

struct Run::Parts {
  Parts(const Plan& plan, std::uint64_t seed, const RunOptions& options)
      : result{.seed = seed},
        monitor(plan, options, result),
        simulation(plan, seed, monitor, options.limits),
        play_on(options.play_on) {}

  Result result;
  Monitor monitor;
  Simulation simulation;
  bool play_on;
};

Run::Run(const Plan& plan, std::uint64_t seed, const RunOptions& options)
    : parts_(std::make_unique<Parts>(plan, seed, options)) {}

Run::~Run() = default;

void Run::advance_to(TrueTime time) { parts_->simulation.advance_to(time); }

TrueTime Run::now() const { return parts_->simulation.world().now(); }

const Result& Run::so_far() const { return parts_->result; }

Result Run::finish() {
  const RunTotals totals = parts_->simulation.finish();
  Result& result = parts_->result;
  result.digest = totals.digest;
  result.metrics.messages = totals.messages;
  result.metrics.events = totals.events;
  if (parts_->play_on) {
    const auto [world, driver] = parts_->simulation.stage();
    parts_->monitor.play_on(world, driver);
  } else {
    result.ending.played_out = result.metrics;
  }
  return std::move(result);
}

Result evaluate(const Plan& plan, std::uint64_t seed, const RunOptions& options) {
  Run run(plan, seed, options);
  const std::int64_t steps = options.progress ? std::clamp<std::int64_t>(plan.duration / 1s, 1, 10'000) : 1;
  for (std::int64_t left = steps - 1; left >= 0; --left) {
    run.advance_to(TrueTime(plan.duration - plan.duration / steps * left));
    if (options.progress) options.progress(1 / static_cast<double>(steps));
  }
  return run.finish();
}

}  // namespace locksim
