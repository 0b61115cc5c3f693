#include <doctest/doctest.h>

#include <string>

#include "tests/protocols/zookeeper/timeline.hpp"

namespace locksim::zookeeper {
namespace {

// Over the first few handovers, once the whole crowd is waiting.
double requests_per_handover(int waiters, std::string_view recipe) {
  const std::string count = "clients.2.count=" + std::to_string(waiters);
  constexpr std::string_view crowd = R"toml(
    duration = "2.9s"
    clients = [{ hold = "2s", rounds = 1 }, { start = "uniform(100ms, 1s)", hold = "400ms", rounds = 1 }]
  )toml";
  const Plan plan = test::plan(crowd, "zookeeper", {count, recipe});
  double requests = 0;
  const Result result = test::play(plan, 1, [&requests](const sim::Record& record) {
    if (record.payload.is<facts::Asked>() && record.at >= TrueTime(2s)) ++requests;
  });
  REQUIRE(result.metrics.grants == 4);
  return requests / 3;
}

TEST_CASE("a handover costs the queue one request, and the herd two for every waiter") {
  for (const int waiters : {10, 100, 1000}) {
    CAPTURE(waiters);
    CHECK(requests_per_handover(waiters, "zookeeper.recipe=queue") == 1);
    // The crowd shrinks by one each time, and the winner sets no watch.
    CHECK(requests_per_handover(waiters, "zookeeper.recipe=herd") == 2 * (waiters - 1) - 1);
  }
}

TEST_CASE("the queue grants in the order of its nodes, and a release wakes one waiter") {
  const Plan plan = test::plan("zookeeper-herd", "zookeeper", {"zookeeper.recipe=queue"});
  for (int seed = 1; seed <= 20; ++seed) {
    const Metrics metrics = test::play(plan, seed).metrics;
    CHECK(metrics.grants == 30);
    CHECK(metrics.token_regressions == 0);
    CHECK(metrics.wake_ups == 29);
  }
}

TEST_CASE("readers share the lock, and wait only for the writers ahead of them") {
  const Result result = test::play(test::plan(R"(
    duration = "10s"
    clients = [{ hold = "2s", rounds = 1 },
               { start = "0.2s", hold = "2s", rounds = 1, mode = "read", count = 2 },
               { start = "0.4s", hold = "2s", rounds = 1 },
               { start = "0.6s", hold = "2s", rounds = 1, mode = "read" }]
  )",
                                              "zookeeper"));
  std::vector<int> seconds_granted;
  seconds_granted.reserve(result.grants.size());
  for (const GrantRecord& grant : result.grants)
    seconds_granted.push_back(static_cast<int>(seconds(grant.granted)));
  CHECK(seconds_granted == std::vector{0, 2, 2, 4, 6});
  CHECK_FALSE(result.violated(Property::mutual_exclusion));
}

constexpr std::string_view two_clients = R"(
  duration = "30s"
  clients = [{ hold = "4s", rounds = 1 }, { start = "1s", rounds = 1 }]
)";

TEST_CASE("a sync or an owner check costs one more request") {
  const auto requests = [](test::Overrides overrides) {
    return test::play(test::plan(two_clients, "zookeeper", overrides)).metrics.acquire_requests;
  };
  CHECK(requests({}) == 2 + 4);
  CHECK(requests({"zookeeper.sync_before_list=true"}) == 3 + 6);
  CHECK(requests({"zookeeper.check_owner=true"}) == 3 + 5);
}

TEST_CASE("a waiter gets the lock although it was released while the waiter had no connection") {
  for (const char* client : {"zookeeper.client=curator", "zookeeper.client=java", "zookeeper.client=kazoo"}) {
    CAPTURE(client);
    const std::string scenario = std::string(two_clients) + R"toml(
      faults = [{ kind = "disconnect", target = "c2", at = "uniform(2s, 4s)" }])toml";
    const Plan plan = test::plan(scenario, "zookeeper", {client});
    for (int seed = 1; seed <= 30; ++seed) CHECK(test::play(plan, seed).metrics.grants == 2);
  }
}

TEST_CASE("each client pays for a reconnection in its own way") {
  const std::string scenario =
      std::string(two_clients) + "faults = [{ kind = 'disconnect', target = 'c2', at = '2s' }]";
  const auto extra_requests = [&scenario](std::string_view client) {
    return test::play(test::plan(scenario, "zookeeper", {client})).metrics.acquire_requests - 6;
  };
  // Restoring the watch is one request. Listing and watching again are two.
  CHECK(extra_requests("zookeeper.client=java") == 1);
  CHECK(extra_requests("zookeeper.client=kazoo") == 2);
  CHECK(extra_requests("zookeeper.client=curator") == 3);
}

TEST_CASE("a count stored in the node raises its version, and wakes the next waiter for nothing") {
  const Plan plan = test::plan(two_clients, "zookeeper", {"lock.reentrant=node", "clients.1.reenter=2"});
  std::int64_t highest_count = 0;
  const Result result = test::play(plan, 1, [&](const sim::Record& record) {
    const auto* update = record.payload.get_if<facts::ClaimUpdated>();
    if (update != nullptr) highest_count = std::max(highest_count, update->count);
  });
  CHECK(highest_count == 3);
  CHECK(result.metrics.wake_ups > 1);
  CHECK(result.metrics.accepted_writes == 2);
}

TEST_CASE("a wall clock rollback puts off Curator's LOST, and nothing on the servers") {
  const std::string scenario = std::string(two_clients) + R"(
    lock.ttl = "4s"
    faults = [{ kind = "partition", target = "c1", at = "2s" },
              { kind = "clock-step", target = ["c1", "servers"], at = "5s", by = "-10s" }])";
  const Timeline run(test::plan(scenario, "zookeeper"), 1);
  CHECK(run.first("LOST", 1) - run.first("SUSPENDED", 1) == doctest::Approx(14));
  CHECK(run.first("Granted", 2) < 7.05);
}

TEST_CASE("the servers clamp the session timeout") {
  const auto granted = [](test::Overrides overrides) {
    Duration ttl{};
    test::play(test::plan(two_clients, "zookeeper", overrides), 1, [&ttl](const sim::Record& record) {
      if (const auto* renewed = record.payload.get_if<facts::LeaseRenewed>()) ttl = renewed->ttl;
    });
    return ttl;
  };
  CHECK(granted({"lock.ttl=1ms"}) == 4s);
  CHECK(granted({"lock.ttl=60s"}) == 40s);
  CHECK(granted({"lock.ttl=60s", "zookeeper.max_session_timeout=2m"}) == 60s);
  CHECK_THROWS_AS(granted({"zookeeper.min_session_timeout=1m"}), InputError);
}

TEST_CASE("the herd has neither read locks nor sequence numbers") {
  CHECK_THROWS_AS(test::plan("zookeeper-herd", "zookeeper", {"clients.1.mode=read"}), InputError);
  CHECK_THROWS_AS(test::plan("zookeeper-herd", "zookeeper", {"zookeeper.token=sequence"}), InputError);
}

}  // namespace
}  // namespace locksim::zookeeper
