// One Redis server: expiry by the wall clock, and what each persistence mode keeps.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/support/play.hpp"

using namespace locksim;

namespace {

constexpr int trials = 40;

// c1 sets a key at 1 s and never releases it. c2 asks every millisecond.
constexpr std::string_view probe = R"(
duration = "7s"
lock.ttl = "2s"
cluster.servers = 1
network.latency = "50us"
redlock.retry = "1ms"
[[clients]]
start = "1s"
hold = "1m"
rounds = 1
[[clients]]
start = "1.1s"
rounds = 1
[[faults]]
kind = "clock-step"
target = "s1"
at = "1.3s"
by = "1ns"
)";

void check_key_lives(test::Overrides overrides, Duration expected) {
  const Plan plan = test::plan(probe, "redlock", overrides);
  for (int seed = 1; seed <= 10; ++seed) {
    const Result result = test::play(plan, seed);
    REQUIRE(result.grants.size() == 2);
    const Duration lived = result.grants[1].granted - result.grants[0].granted;
    CHECK(lived >= expected);
    CHECK(lived <= expected + 3ms);
  }
}

int double_grants(std::string_view scenario, test::Overrides overrides, int runs = trials) {
  return test::count_violated(test::plan(scenario, "redlock", overrides), runs, Property::mutual_exclusion,
                              "double_grant");
}

// c1 holds the only key from 2 s on. The server stops at 3 s, and c2 asks once it is back.
constexpr std::string_view restart = R"(
duration = "6s"
cluster.servers = 1
redlock.persistence = "aof-everysec"
[[clients]]
start = "2s"
hold = "1m"
rounds = 1
[[clients]]
start = "5s"
rounds = 1
[[faults]]
kind = "crash"
target = "s1"
at = "3s"
for = "20ms"
)";

}  // namespace

TEST_CASE("a key lives for its TTL, less any forward step of the server's clock") {
  check_key_lives({}, 2s);
  check_key_lives({"faults.1.by=1s"}, 1s);
  check_key_lives({"faults.1.by=5s"}, 300ms);
}

TEST_CASE("a rollback makes a key live longer") { check_key_lives({"faults.1.by=-1s"}, 3s); }

TEST_CASE("a constant offset changes nothing") {
  check_key_lives({"faults.1.by=1h", "faults.1.at=0s"}, 2s);
  check_key_lives({"faults.1.by=-1h", "faults.1.at=0s"}, 2s);
}

TEST_CASE("the correction of a rollback is a forward step") {
  check_key_lives({"faults.1.by=-5s", "faults.1.at=0.5s", "faults.1.for=1s"}, 500ms);
}

TEST_CASE("a key is alive during the millisecond of its deadline") {
  const Plan plan = test::plan(probe, "redlock", {"lock.ttl=200ms", "network.latency=uniform(1us, 300us)"});
  for (int seed = 1; seed <= trials; ++seed) {
    std::optional<TrueTime> set;
    std::optional<Duration> lived;
    test::play(plan, seed, [&](const sim::Record& record) {
      if (record.payload.is<facts::ClaimAdded>() && !set) set = record.at;
      if (record.payload.is<facts::LeaseExpired>() && !lived) lived = record.at - *set;
    });
    CHECK(lived > 200ms);
  }
}

TEST_CASE("a key outlives an excursion of the clock unless a sweep falls within it") {
  const auto swept = [](std::string_view length) {
    return double_grants(probe, {"faults.1.by=5s", length, "clients.2.start=2s", "duration=2.01s"}, 200);
  };
  CHECK(swept("faults.1.for=1us") == 0);
  // Ten sweeps a second: 20 and 100 of 200 are expected, and the bounds are four standard deviations.
  CHECK(std::abs(swept("faults.1.for=10ms") - 20) <= 17);
  CHECK(std::abs(swept("faults.1.for=50ms") - 100) <= 28);
  CHECK(swept("faults.1.for=250ms") == 200);
}

TEST_CASE("the sweep finds every expired key, though it samples twenty at a time") {
  const Plan plan = test::plan(R"(
duration = "3s"
lock.ttl = "1s"
cluster.servers = 1
[[clients]]
count = 100
own_lock = true
hold = "1m"
rounds = 1
)",
                               "redlock");
  CHECK(test::play(plan).metrics.expiries == 100);
}

TEST_CASE("an idle server costs no events") {
  for (const char* mode : {"none", "rdb", "aof-everysec", "aof-always"}) {
    const auto events = [mode](std::string_view duration) {
      const std::string persistence = fmt::format("redlock.persistence={}", mode);
      return test::play(test::plan("[[clients]]\nrounds = 1", "redlock", {persistence, duration}))
          .metrics.events;
    };
    CHECK(events("duration=50m") == events("duration=5s"));
  }
}

TEST_CASE("what outlives a crash and a power loss, in each persistence mode") {
  struct Row {
    const char* mode;
    bool kept;
  };
  for (const Row row : {Row{"none", false}, {"rdb", false}, {"aof-everysec", true}, {"aof-always", true}}) {
    for (const char* fault : {"faults.3.kind=crash", "faults.3.kind=power-loss"}) {
      CAPTURE(row.mode);
      CAPTURE(fault);
      const std::string persistence = fmt::format("redlock.persistence={}", row.mode);
      CHECK(double_grants("redlock-contention", {persistence, fault, "faults.3.at=2.5s"}) ==
            (row.kept ? 0 : trials));
    }
  }
}

TEST_CASE("under everysec a power loss takes up to a second of writes, and a crash takes none") {
  const auto lost = [](std::string_view when, std::string_view other = "faults.1.kind=power-loss") {
    return double_grants("redlock-power-loss", {when, other, "cluster.servers=1", "duration=4s"});
  };
  CHECK(lost("faults.1.at=1ms") >= trials * 9 / 10);
  CHECK(std::abs(lost("faults.1.at=500ms") - trials / 2) <= 12);
  CHECK(lost("faults.1.at=1.1s") == 0);
  CHECK(lost("faults.1.at=1ms", "faults.1.kind=crash") == 0);
  CHECK(lost("faults.1.at=1ms", "redlock.persistence=aof-always") == 0);
}

TEST_CASE("under everysec a slow fsync lets even a crash lose an acknowledged lock") {
  const std::string slow = std::string(restart) + R"(
[[faults]]
kind = "slow-disk"
target = "s1"
at = "0s"
by = "3s"
[[clients]]
start = "1.9s"
own_lock = true
rounds = 1
)";
  CHECK(double_grants(slow, {}) == trials);
  // The write is put off for two seconds at most.
  CHECK(double_grants(slow, {"faults.1.at=4.2s"}) == 0);
}

TEST_CASE("under everysec a rollback of the clock stops the syncing") {
  const std::string stepped = std::string(restart) + R"(
[[faults]]
kind = "clock-step"
target = "s1"
at = "1s"
by = "-60s"
)";
  CHECK(double_grants(stepped, {"faults.1.kind=power-loss", "faults.1.at=4.9s"}) == trials);
  CHECK(double_grants(restart, {"faults.1.kind=power-loss", "faults.1.at=4.9s"}) == 0);
}

TEST_CASE("a deadline on disk is absolute, so downtime counts") {
  const Plan plan = test::plan(restart, "redlock", {"faults.1.for=1s", "lock.ttl=3.5s", "redlock.retry=1ms"});
  for (int seed = 1; seed <= 10; ++seed) {
    const Result result = test::play(plan, seed);
    REQUIRE(result.grants.size() == 2);
    CHECK(seconds(result.grants[1].granted) == doctest::Approx(5.5).epsilon(0.002));
  }
}

TEST_CASE("a snapshot brings a released lock back") {
  // 10,000 changes earn a snapshot after a minute, while c1 holds the lock.
  const Plan plan = test::plan(
      restart, "redlock",
      {"redlock.persistence=rdb", "duration=90s", "lock.ttl=30s", "clients.1.start=50s", "clients.1.hold=15s",
       "clients.1.background_rate=250", "faults.1.at=66s", "clients.2.start=67s"});
  for (int seed = 1; seed <= 3; ++seed) {
    const Result result = test::play(plan, seed);
    REQUIRE(result.grants.size() == 2);
    CHECK(result.grants[0].ended < TrueTime(66s));
    CHECK(result.grants[1].granted > TrueTime(80s));
  }
}

TEST_CASE("rewriting the append-only file loses no key") {
  CHECK(double_grants(restart, {"clients.1.background_rate=1000"}, 10) == 0);
  CHECK(double_grants(
            restart,
            {"clients.1.background_rate=1000", "redlock.persistence=aof-always", "faults.1.kind=power-loss"},
            10) == 0);
}

TEST_CASE("appendfsync always puts an fsync into every acquire") {
  const auto acquire = [](std::string_view mode) {
    const Result result =
        test::play(test::plan(restart, "redlock", {mode, "disk.fsync=7ms", "network.latency=1ms"}));
    return result.grants.at(0).granted - result.grants.at(0).requested;
  };
  CHECK(acquire("redlock.persistence=aof-everysec") == 2ms);
  CHECK(acquire("redlock.persistence=aof-always") == 9ms);
}

TEST_CASE("a command that timed out still runs, and its key gets a full TTL") {
  const Plan plan = test::plan(restart, "redlock",
                               {"faults.1.kind=pause", "faults.1.at=1.9s", "faults.1.for=1.5s", "lock.ttl=2s",
                                "clients.1.acquire_timeout=20ms", "clients.1.clean_up=false"});
  for (int seed = 1; seed <= 10; ++seed) {
    const Result result = test::play(plan, seed);
    REQUIRE(result.grants.size() == 1);
    CHECK(result.grants[0].granted > TrueTime(5400ms));
  }
}
