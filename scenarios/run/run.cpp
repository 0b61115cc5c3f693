#include "scenarios/run/run.hpp"

#include <algorithm>

#include "scenarios/run/boot.hpp"
#include "scenarios/run/fault_driver.hpp"
#include "sim/world.hpp"

namespace locksim {
namespace {

// Shows each record to the fault driver as well as to the caller's observer.
class Tee : public sim::Observer {
 public:
  Tee(sim::World& world, FaultDriver& driver, sim::Observer& observer)
      : world_(world), driver_(driver), observer_(observer) {}

  bool wants_detail() const override { return observer_.wants_detail(); }
  void on_begin(const sim::World& world) override { observer_.on_begin(world); }
  void on_record(const sim::Record& record) override {
    if (record.kind <= sim::RecordKind::resume) driver_.on_record(world_, record);
    observer_.on_record(record);
  }
  void on_handled(NodeId node) override { observer_.on_handled(node); }

 private:
  sim::World& world_;
  FaultDriver& driver_;
  sim::Observer& observer_;
};

}  // namespace

struct Simulation::Parts {
  Parts(const Plan& plan, std::uint64_t seed, sim::Observer& watcher, const sim::Limits& limits)
      : end(plan.duration),
        observer(watcher),
        world({seed, plan.routes, plan.loss, plan.fsync, limits, plan.losses_below}),
        driver(plan, seed),
        tee(world, driver, watcher) {}

  TrueTime end;
  sim::Observer& observer;
  sim::World world;
  FaultDriver driver;
  Tee tee;
};

Simulation::Simulation(const Plan& plan, std::uint64_t seed, sim::Observer& observer,
                       const sim::Limits& limits)
    : parts_(std::make_unique<Parts>(plan, seed, observer, limits)) {
  boot(plan, seed, parts_->world, parts_->tee);
  parts_->driver.begin(parts_->world);
}

Simulation::~Simulation() = default;

void Simulation::advance_to(TrueTime time) {
  while (const auto alarm = parts_->world.run(std::min(time, parts_->end)))
    parts_->driver.on_alarm(parts_->world, *alarm);
}

const sim::World& Simulation::world() const { return parts_->world; }

RunTotals Simulation::finish() {
  sim::World& world = parts_->world;
  parts_->driver.finish(world);
  parts_->observer.on_end(world.now());
  return {world.digest(), world.messages(), world.events()};
}

std::pair<sim::World&, FaultDriver&> Simulation::stage() { return {parts_->world, parts_->driver}; }

RunTotals run(const Plan& plan, std::uint64_t seed, sim::Observer& observer, const sim::Limits& limits) {
  Simulation simulation(plan, seed, observer, limits);
  simulation.advance_to(TrueTime(plan.duration));
  return simulation.finish();
}

}  // namespace locksim
