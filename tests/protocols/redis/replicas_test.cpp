// WAIT and min-replicas-to-write.

#include <doctest/doctest.h>

#include "tests/support/play.hpp"

using namespace locksim;

namespace {

constexpr int few_seeds = 4;

int overlapping(std::string_view scenario, test::Overrides overrides) {
  return test::count_violated(test::plan(scenario, "redis", overrides), few_seeds,
                              Property::mutual_exclusion);
}

constexpr std::string_view cut_replica = R"(
duration = "20s"
clients = [{hold = "10ms", think = "10ms"}]
faults = [{kind = "partition", target = "s1", from = "s2", at = "2s", for = "10s"}]
)";

// The last grant before the longest gap between two, and the first after it.
std::pair<TrueTime, TrueTime> longest_gap(const Result& result) {
  std::pair<TrueTime, TrueTime> gap;
  for (std::size_t i = 1; i < result.grants.size(); ++i) {
    const std::pair next(result.grants[i - 1].granted, result.grants[i].granted);
    if (next.second - next.first > gap.second - gap.first) gap = next;
  }
  return gap;
}

}  // namespace

TEST_CASE("WAIT costs a round trip to the replica, and its fsync") {
  constexpr std::string_view once = R"(
    duration = "5s"
    network.latency = "10ms"
    disk.fsync = "100ms"
    clients = [{start = "1s", rounds = 1}])";
  const auto acquire = [&](test::Overrides overrides) {
    return test::play(test::plan(once, "redis", overrides)).grants.at(0).granted - TrueTime(1s);
  };
  CHECK(acquire({}) == 20ms);
  CHECK(acquire({"redis.wait_replicas=1"}) == 40ms);
  CHECK(acquire({"redis.wait_replicas=1", "redis.persistence=aof-always"}) == 240ms);
}

TEST_CASE("WAIT stops grants at once when the replica is cut off") {
  const auto [last, next] =
      longest_gap(test::play(test::plan(cut_replica, "redis", {"redis.wait_replicas=1"})));
  CHECK((last > TrueTime(1900ms) && last < TrueTime(2010ms)));
  CHECK((next > TrueTime(12s) && next < TrueTime(12300ms)));
}

TEST_CASE("min-replicas-to-write stops them only after its lag, counted in whole seconds once a second") {
  const Plan plan =
      test::plan(cut_replica, "redis",
                 {"redis.min_replicas_to_write=1", "redis.min_replicas_max_lag=3s", "lock.ttl=1s"});
  for (int seed = 1; seed <= few_seeds; ++seed) {
    const auto [last, next] = longest_gap(test::play(plan, seed));
    CHECK((last > TrueTime(4s) && last < TrueTime(7s)));
    CHECK((next > TrueTime(12s) && next < TrueTime(13400ms)));
  }
}

TEST_CASE("after a failover, a primary without a replica refuses every write") {
  const auto grants = [](test::Overrides overrides) {
    return test::play(test::plan(R"(
      duration = "30s"
      redis.down_after = "3s"
      clients = [{start = "15s", rounds = 1}]
      faults = [{kind = "crash", target = "s1", at = "1s"}])",
                                 "redis", overrides))
        .grants.size();
  };
  for (const char* client : {"redis.client=plain", "redis.client=redisson"}) {
    CHECK(grants({client, "redis.min_replicas_to_write=1"}) == 0);
    CHECK(grants({client, "redis.min_replicas_to_write=1", "cluster.servers=3"}) == 1);
  }
}

TEST_CASE("what WAIT prevents, and what it does not") {
  constexpr std::string_view at_a_time = "faults.2.on=request";
  CHECK(overlapping("redis-failover", {at_a_time}) == few_seeds);
  CHECK(overlapping("redis-failover", {at_a_time, "redis.wait_replicas=1"}) == 0);
  CHECK(overlapping("redis-failover", {at_a_time, "redis.client=redisson"}) == 0);
  CHECK(overlapping("redis-wait", {}) == few_seeds);
  // Redisson waits a second for both replicas, and then takes one for enough.
  CHECK(overlapping("redis-wait", {"redis.client=redisson", "faults.2.at=2.5s", "clients.2.start=15s"}) ==
        few_seeds);
  CHECK(overlapping("redis-wait", {"redis.wait_replicas=2"}) == 0);
  CHECK(overlapping("redis-quick-restart", {"redis.wait_replicas=1"}) == few_seeds);
}

TEST_CASE("what min-replicas-to-write prevents, and what it does not") {
  constexpr std::string_view short_lag = "redis.min_replicas_max_lag=1s";
  CHECK(overlapping("redis-min-replicas", {}) == few_seeds);
  CHECK(overlapping("redis-min-replicas", {short_lag}) == 0);
  CHECK(overlapping("redis-min-replicas", {short_lag, "lock.ttl=30s", "clients.1.hold=10s"}) == few_seeds);
}

TEST_CASE("a stopping primary waits up to 10 s for a silent replica, and only then saves") {
  constexpr std::string_view stopped = R"(
    duration = "25s"
    lock.ttl = "30s"
    clients = [{start = "1s", hold = "20s", rounds = 1}, {start = "2s", rounds = 1}]
    faults = [{kind = "pause", target = "s2", at = "3s"},
              {kind = "stop", target = "s1", at = "6s", for = "9s"}])";
  CHECK(overlapping(stopped, {}) == few_seeds);
  CHECK(overlapping(stopped, {"faults.2.for=11s"}) == 0);
  CHECK(overlapping(stopped, {"faults.1.for=5s"}) == 0);
  CHECK(overlapping(stopped, {"faults.1.kind=crash"}) == 0);
  CHECK(overlapping(stopped, {"redis.persistence=aof-always"}) == 0);
}

TEST_CASE("a stopping primary often waits up to a second for a healthy replica to acknowledge the hellos") {
  constexpr std::string_view stopped = R"toml(
    duration = "12s"
    lock.ttl = "30s"
    clients = [{start = "1s", hold = "10s", rounds = 1}, {start = "2s", rounds = 1}]
    faults = [{kind = "stop", target = "s1", at = "uniform(4s, 6s)", for = "50ms"}])toml";
  const auto lost = [&](test::Overrides overrides) {
    return test::count_violated(test::plan(stopped, "redis", overrides), 100, Property::mutual_exclusion);
  };
  // Each of three Sentinels says hello every 2 s, and the last acknowledgement is up to 1 s old. So the
  // replica is behind with a chance of 1 - mean((1 - t / 2 s)^3), which is 0.53. These bounds are 4 sigma.
  CHECK(lost({}) > 33);
  CHECK(lost({}) < 73);
  // The primary's own ping may come just after an acknowledgement, and cost one more second.
  CHECK(lost({"faults.1.for=1.2s"}) < 5);
  CHECK(lost({"faults.1.for=2.2s"}) == 0);
}
