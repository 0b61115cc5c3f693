#include <doctest/doctest.h>

#include "analysis/metrics/table.hpp"
#include "analysis/run.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

constexpr std::string_view busy = R"toml(
duration = "10s"
lock = {ttl = "2s", max_stall = "8s"}
clients = [{count = 3, hold = "200ms", think = "exp(300ms)"}]
)toml";

constexpr std::string_view pair = R"toml(
duration = "10s"
lock.ttl = "4s"
clients = [{start = "1s", hold = "1s", rounds = 1}, {start = "1.5s", hold = "1s", rounds = 1}]
)toml";

Result play(std::string_view toml, std::string_view protocol, test::Overrides overrides = {}) {
  return evaluate(test::plan(toml, protocol, overrides), 1);
}

std::string why(const Result& result, Property property) { return result.ending.why[index(property)]; }

TEST_CASE("whatever a longer run violates because of the same faults is violated or unsettled") {
  int turned = 0, needless = 0, runs = 0;
  for (const char* protocol : {"redlock", "zookeeper", "etcd"}) {
    Plan plan = test::plan("chaos", protocol, {"duration=8s", "lock.ttl=2s", "lock.max_stall=3s"});
    for (FaultPlan& fault : plan.faults) fault.until = plan.duration;
    Plan longer = plan;
    longer.duration = 60s;
    for (std::uint64_t seed = 1; seed <= 25; ++seed, ++runs) {
      const Result early = evaluate(plan, seed), late = evaluate(longer, seed, {.play_on = false});
      for (const Property property : properties) {
        INFO(protocol, " ", seed, " ", name(property));
        const bool turns = late.violated(property) && !early.violated(property);
        if (turns) CHECK(early.unsettled(property));
        turned += turns ? 1 : 0;
        needless += early.unsettled(property) && !turns ? 1 : 0;
      }
    }
  }
  CHECK(turned >= 5);
  CHECK(needless <= runs / 20);
}

TEST_CASE("playing on changes nothing of the run itself") {
  const Plan plan = test::plan(busy, "etcd", {"clients.1.think=", "clients.1.rate=3"});
  const Result with = evaluate(plan, 1), without = evaluate(plan, 1, {.play_on = false});
  CHECK(with.metrics.unfinished_waits > 3);
  CHECK(with.digest == without.digest);
  for (const Metric& each : metric_table()) CHECK(each.value(with.metrics) == each.value(without.metrics));
  CHECK(with.settled());
  CHECK(with.ending.played_out.acquire.count() == with.metrics.acquire.count());
  CHECK(with.ending.played_out.longest_wait > with.metrics.longest_wait);
  CHECK(with.ending.played_out.longest_wait < 30s);
}

TEST_CASE("busy clients, and a server whose loss has been absorbed, leave a run settled") {
  for (const char* protocol : {"redlock", "zookeeper", "etcd"}) {
    CHECK(play(busy, protocol).settled());
    CHECK(play(busy, protocol, {"faults.1.kind=crash", "faults.1.target=follower", "faults.1.at=1s"})
              .settled());
  }
}

TEST_CASE("servers that die just before the end leave progress unsettled") {
  const Result result =
      play(busy, "redlock", {"faults.1.kind=crash", "faults.1.target=servers", "faults.1.at=9.99s"});
  CHECK(result.verdict(Property::progress) == Verdict::held);
  CHECK(why(result, Property::progress).starts_with("a wait is still open; played on, it is violated at 18"));
  CHECK(!result.unsettled(Property::mutual_exclusion));
}

TEST_CASE("a write in flight is unsettled although its fault and its round are over") {
  const Result result = play(pair, "redlock",
                             {"resource.timeout=1s", "faults.1.kind=delay", "faults.1.on=write",
                              "faults.1.from=resource", "faults.1.by=1h", "faults.1.for=100ms"});
  CHECK(result.verdict(Property::data_integrity) == Verdict::held);
  CHECK(why(result, Property::data_integrity) == "c1's write is still in flight");
}

TEST_CASE("a pause without an end is not cured by a TTL that outlasts the run") {
  const Result longer = play(pair, "etcd", {"faults.1.kind=pause", "faults.1.on=read", "lock.ttl=40s"});
  CHECK(longer.unsettled(Property::mutual_exclusion));
  CHECK(why(longer, Property::data_integrity) == "c1's write is still to come");
}

TEST_CASE("a fault that follows another fires after the end too") {
  const Result result =
      play(pair, "redlock",
           {"clients.1.hold=20s", "redlock.extend=true", "faults.1.kind=disconnect", "faults.1.target=s1",
            "faults.1.at=9s", "faults.2.kind=crash", "faults.2.target=servers", "faults.2.after=f1",
            "faults.2.at=2s", "faults.2.for=10ms"});
  CHECK(result.unsettled(Property::mutual_exclusion));
}

TEST_CASE("a run that is ended early is played on from there") {
  const Plan plan = test::plan("gc-pause", "redlock");
  Run before(plan, 1), within(plan, 1);
  before.advance_to(TrueTime(2400ms));
  within.advance_to(TrueTime(3s));
  CHECK(before.finish().settled());
  CHECK(within.finish().unsettled(Property::mutual_exclusion));
}

double availability(const Result& result) { return *metric("availability").value(result.metrics); }

TEST_CASE("half a run in which nobody can work is half the availability") {
  constexpr std::string_view half = R"toml(
duration = "20s"
clients = [{count = 10, hold = "50ms", think = "exp(200ms)"}]
faults = [{kind = "crash", target = "servers", at = "10s"}]
)toml";
  const auto about_half = doctest::Approx(0.5).epsilon(0.02);
  for (const std::string_view locks : {"lock.count=1", "lock.count=200", "lock.count=10000"}) {
    INFO(locks);
    CHECK(availability(play(half, "redlock", {locks})) == about_half);
    CHECK(availability(play(half, "redlock", {locks, "clients.1.acquire_timeout=200ms"})) == about_half);
    CHECK(availability(play(half, "redlock", {locks, "faults.1.target=resource"})) == about_half);
    CHECK(availability(play(half, "redlock",
                            {locks, "faults.1.target=resource", "resource.timeout=200ms"})) == about_half);
  }
  // Most of these clients never ask during the outage.
  const Result sparse = play(half, "redlock",
                             {"lock.count=10000", "clients.1.count=200", "clients.1.start=uniform(0s, 20s)",
                              "clients.1.think=exp(20s)"});
  CHECK(availability(sparse) == about_half);
  REQUIRE(sparse.outages.size() == 1);
  CHECK(sparse.outages[0].weight == 1);
  CHECK(sparse.outages[0].until == TrueTime(20s));

  const Result one =
      play(half, "redlock", {"clients.1.own_lock=true", "faults.1.kind=partition", "faults.1.target=c1"});
  CHECK(availability(one) == doctest::Approx(0.95).epsilon(0.005));
  CHECK(availability(play(half, "redlock", {"faults.1="})) == 1);
}

TEST_CASE("an overlap of no length is none") {
  const Plan plan = test::plan(R"toml(
duration = "30s"
lock.ttl = "2s"
clients = [{count = 2, hold = "1s", rounds = 1, on_loss = "stop"}]
faults = [{kind = "hang", target = "clients", at = "500ms", for = "10s"}]
)toml",
                               "redlock");
  CHECK(test::count_violated(plan, 20, Property::mutual_exclusion) == 0);
  // Without latency or work a whole round is one instant, and the resource still suffers.
  const Result instant = play(R"toml(
network.latency = "0s"
clients = [{count = 2, start = "1s", hold = "0s", rounds = 1}]
)toml",
                              "none");
  CHECK(instant.violated(Property::data_integrity));
  CHECK(instant.violated(Property::mutual_exclusion));
}

}  // namespace
}  // namespace locksim
