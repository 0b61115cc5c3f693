#include "analysis/run.hpp"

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
  run.advance_to(TrueTime(plan.duration));
  return run.finish();
}

}  // namespace locksim
