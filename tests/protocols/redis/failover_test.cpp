#include <doctest/doctest.h>

#include "tests/support/play.hpp"

using namespace locksim;

namespace {

constexpr int seeds = 20;
constexpr NodeId s1 = sim::node_id(0);
constexpr NodeId s2 = sim::node_id(1);

constexpr std::string_view busy = R"toml(
duration = "60s"
lock.ttl = "2s"
redis.down_after = "5s"
[[clients]]
count = 2
think = "uniform(100ms, 500ms)"
[[faults]]
kind = "crash"
target = "s1"
at = "2s"
)toml";

struct Roles {
  Result result;
  std::vector<std::pair<NodeId, TrueTime>> promoted, demoted;
};

Roles play(const Plan& plan, int seed) {
  Roles roles;
  roles.result = test::play(plan, seed, [&roles](const sim::Record& record) {
    const auto* elected = record.payload.get_if<facts::LeaderElected>();
    if (elected != nullptr && elected->term > 0) roles.promoted.emplace_back(record.node, record.at);
    if (record.payload.is<facts::LeaderSteppedDown>()) roles.demoted.emplace_back(record.node, record.at);
  });
  return roles;
}

int violated(std::string_view scenario, test::Overrides overrides,
             Property property = Property::mutual_exclusion, std::string_view protocol = "redis") {
  return test::count_violated(test::plan(scenario, protocol, overrides), seeds, property);
}

bool granted_at_the_end(const Result& result) { return result.grants.back().granted > TrueTime(55s); }

}  // namespace

TEST_CASE("without faults there is no failover, and the lock works") {
  const Plan plan = test::plan(busy, "redis", {"faults.1.kind=delay", "faults.1.by=1us"});
  for (int seed = 1; seed <= 5; ++seed) {
    const Roles roles = play(plan, seed);
    CHECK(roles.promoted.empty());
    CHECK(roles.result.violations.empty());
    CHECK(granted_at_the_end(roles.result));
  }
}

TEST_CASE("the replica takes over soon after down_after, and the clients find it") {
  for (const char* fault : {"faults.1.kind=crash", "faults.1.kind=power-loss", "faults.1.kind=pause"}) {
    const Plan plan = test::plan(busy, "redis", {fault});
    for (int seed = 1; seed <= seeds; ++seed) {
      const Roles roles = play(plan, seed);
      REQUIRE(roles.promoted.size() == 1);
      CHECK(roles.promoted[0].first == s2);
      // At most a ping period to notice, an ask period to agree, and a few ticks.
      CHECK(roles.promoted[0].second > TrueTime(7s));
      CHECK(roles.promoted[0].second < TrueTime(9600ms));
      CHECK(granted_at_the_end(roles.result));
    }
  }
}

TEST_CASE("the old primary comes back as a primary, and is then made a replica") {
  const Plan plan = test::plan(busy, "redis", {"faults.1.for=18s"});
  for (int seed = 1; seed <= seeds; ++seed) {
    const Roles roles = play(plan, seed);
    REQUIRE(roles.demoted.size() == 1);
    CHECK(roles.demoted[0].first == s1);
    CHECK(roles.demoted[0].second > TrueTime(28s));
    CHECK(roles.demoted[0].second < TrueTime(33s));
  }
}

TEST_CASE("the rejoined server can take over again, and a restart keeps a server's role") {
  const std::string twice = std::string(busy) + R"(
for = "10s"
[[faults]]
kind = "power-loss"
target = "s1"
at = "30s"
for = "1s"
[[faults]]
kind = "crash"
target = "s2"
at = "40s"
)";
  const Plan plan = test::plan(twice, "redis");
  for (int seed = 1; seed <= seeds; ++seed) {
    const Roles roles = play(plan, seed);
    REQUIRE(roles.promoted.size() == 2);
    CHECK(roles.promoted[1].first == s1);
    CHECK(roles.promoted[1].second > TrueTime(45s));
    CHECK(granted_at_the_end(roles.result));
  }
}

TEST_CASE("a minority of the Sentinels promotes nobody") {
  const Plan plan =
      test::plan(std::string(busy) + "[[faults]]\nkind = 'crash'\ntarget = ['s3', 's4']\nat = '1s'", "redis");
  for (int seed = 1; seed <= 5; ++seed) {
    const Roles roles = play(plan, seed);
    CHECK(roles.promoted.empty());
    CHECK(roles.result.violated(Property::progress));
  }
}

TEST_CASE("without Sentinels the clients wait for the one primary") {
  const Roles roles = play(test::plan(busy, "redis", {"redis.sentinels=0", "faults.1.for=20s"}), 1);
  CHECK(roles.promoted.empty());
  CHECK(roles.result.metrics.longest_stall > 19s);
  CHECK(granted_at_the_end(roles.result));
}

TEST_CASE("of two replicas, the one that has received more is promoted") {
  const std::string lagging =
      std::string(busy) + "[[faults]]\nkind = 'partition'\ntarget = 's1'\nfrom = 's2'\nat = '0s'";
  const Plan plan = test::plan(lagging, "redis", {"cluster.servers=3"});
  for (int seed = 1; seed <= seeds; ++seed) CHECK(play(plan, seed).promoted.at(0).first == sim::node_id(2));
}

TEST_CASE("a failover loses the lock only if the replica never got it") {
  CHECK(violated("redis-failover", {}) == seeds);
  CHECK(violated("redis-failover", {"faults.1.at=2s"}) == 0);
  CHECK(violated("redis-failover", {"redis.down_after=30s"}) == 0);
}

TEST_CASE("a cut-off primary goes on granting") {
  CHECK(violated("redis-split-brain", {}) == seeds);
  CHECK(violated("redis-split-brain", {"resource.guard=version"}, Property::data_integrity) == 0);
  CHECK(violated("redis-split-brain", {}, Property::mutual_exclusion, "redlock") == 0);
}

TEST_CASE("a primary that restarts without its key empties the replica") {
  bool emptied = false;
  test::play(test::plan("redis-quick-restart", "redis"), 1, [&emptied](const sim::Record& record) {
    if (record.node == s2 && record.payload.is<facts::ClaimsCleared>()) emptied = true;
  });
  CHECK(emptied);
  CHECK(violated("redis-quick-restart", {}) == seeds);
  CHECK(violated("redis-quick-restart", {"redis.persistence=aof-everysec"}) == 0);
}

TEST_CASE("a constant offset of the replica's clock matters after a failover, and not before") {
  CHECK(violated("redis-replica-clock", {}) == seeds);
  CHECK(violated("redis-replica-clock", {"faults.1.by=1ms"}) == 0);
  CHECK(violated("redis-replica-clock", {"faults.2.at=35s"}) == 0);
}

TEST_CASE("a Sentinel that reaches only the servers learns of a failover through them") {
  const Plan plan = test::plan(R"(
    duration = "60s"
    lock.ttl = "5s"
    redis.down_after = "10s"
    clients = [{count = 6, start = "30s", hold = "1s"}]
    faults = [{kind = "partition", target = ["s1", "s5"], from = ["s3", "s4"], at = "1s"}])",
                               "redis");
  int failovers = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Roles roles = play(plan, seed);
    failovers += roles.promoted.empty() ? 0 : 1;
    for (const auto& [server, at] : roles.demoted) CHECK(server == s1);
    CHECK_FALSE(roles.result.violated(Property::mutual_exclusion));
  }
  CHECK(failovers > seeds / 2);
}

TEST_CASE("the driver repeats a SET whose reply was lost, and the client's own key refuses it for a TTL") {
  constexpr std::string_view lost = R"(
    duration = "20s"
    lock.ttl = "15s"
    clients = [{start = "1s", rounds = 1}]
    faults = [{kind = "disconnect", target = "c1", on = "applied"}])";
  const TrueTime granted = test::play(test::plan(lost, "redis")).grants.at(0).granted;
  CHECK((granted > TrueTime(16s) && granted < TrueTime(16300ms)));
  // redsync's clean-up deletes that key.
  const Plan redsync = test::plan(lost, "redlock", {"redlock.client=redsync", "cluster.servers=1"});
  CHECK(test::play(redsync).grants.at(0).granted < TrueTime(1400ms));
}
