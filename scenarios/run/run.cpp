#include "scenarios/run/run.hpp"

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

RunTotals run(const Plan& plan, std::uint64_t seed, sim::Observer& observer, const sim::Limits& limits) {
  sim::World world({seed, plan.routes, plan.loss, plan.fsync, limits});
  FaultDriver driver(plan, seed);
  Tee tee(world, driver, observer);
  boot(plan, seed, world, tee);
  driver.begin(world);
  const TrueTime end(plan.duration);
  while (const auto alarm = world.run(end)) driver.on_alarm(world, *alarm);
  driver.finish(world);
  observer.on_end(end);
  return {world.digest(), world.messages(), world.events()};
}

}  // namespace locksim
