#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "analysis/result.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

using test::count_violated;
using test::plan;
using test::play;

constexpr std::string_view one_round = R"(
[network]
latency = "1ms"
[[clients]]
start = "1s"
hold = "3s"
rounds = 1
)";

// When the one client of `one_round` leaves its critical section, if it meets this fault.
double ends_at(const std::string& fault) {
  return seconds(
      play(plan(std::string(one_round) + "[[faults]]\n" + fault, "none")).grants.back().ended.value());
}

std::string refusal(std::string_view scenario, std::string_view protocol, test::Overrides overrides) {
  try {
    plan(scenario, protocol, overrides);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("work runs on in a pause and stops in a hang") {
  CHECK(ends_at("kind='pause'\ntarget='c1'\nat='2s'\nfor='1s'") == doctest::Approx(4.004));
  CHECK(ends_at("kind='hang'\ntarget='c1'\nat='2s'\nfor='1s'") == doctest::Approx(5.004));
  CHECK(ends_at("kind='pause'\non='write'\nfor='5s'") == doctest::Approx(9.004));
  CHECK(ends_at("kind='clock-drift'\ntarget='c1'\nat='0s'\nrate=2") == doctest::Approx(2.004));
}

TEST_CASE("a round that a crash cut short is done again, and a finished one is not") {
  const auto grants = [](std::string_view at) {
    return play(plan(one_round, "none", {"faults.1.kind=crash", "faults.1.target=c1", "faults.1.for=1s", at}))
        .grants.size();
  };
  CHECK(grants("faults.1.at=2s") == 2);
  CHECK(grants("faults.1.at=9s") == 1);
}

TEST_CASE("a resent write applies once") {
  const Result result =
      play(plan(one_round, "none", {"faults.1.kind=disconnect", "faults.1.on=write", "faults.1.at=500us"}));
  CHECK(seconds(result.grants[0].ended.value()) > 4.1);
  CHECK(result.metrics.accepted_writes == 1);
  CHECK(result.metrics.completed_rounds == 1);
}

TEST_CASE("each guard against the pause") {
  const auto lost = [](std::string_view scenario, std::string_view protocol, std::string_view guard) {
    return count_violated(plan(scenario, protocol, {guard}), 5, Property::data_integrity);
  };
  CHECK(lost("gc-pause", "etcd", "resource.guard=none") == 5);
  CHECK(lost("gc-pause", "etcd", "resource.guard=fence-writes") == 0);
  CHECK(lost("fence-writes", "etcd", "resource.guard=fence-writes") == 5);
  CHECK(lost("fence-writes", "etcd", "resource.guard=fence") == 0);
  CHECK(lost("gc-pause", "redlock", "resource.guard=fence") == 5);
  for (const auto* scenario : {"gc-pause", "fence-writes", "late-write"}) {
    CHECK(lost(scenario, "redlock", "resource.guard=owner") == 0);
    CHECK(lost(scenario, "redlock", "resource.guard=version") == 0);
  }
}

TEST_CASE("a fence lets readers share") {
  const Result result = play(plan("read-write", "zookeeper", {"resource.guard=fence"}));
  CHECK(result.metrics.refused_reads + result.metrics.refused_writes == 0);
  CHECK(result.metrics.accepted_writes > 5);
}

TEST_CASE("the remedies that the lessons name work") {
  const auto violated = [](std::string_view scenario, std::string_view protocol, std::string_view change,
                           Property property) {
    return count_violated(plan(scenario, protocol, {change}), 10, property);
  };
  CHECK(violated("ntp-rollback-client", "redlock", "redlock.clock=monotonic", Property::mutual_exclusion) ==
        0);
  CHECK(violated("redis-restart", "redlock", "redlock.persistence=aof-always", Property::mutual_exclusion) ==
        0);
  CHECK(violated("holder-crash", "redlock", "lock.ttl=40s", Property::progress) == 10);
  CHECK(violated("deadlock", "zookeeper", "clients.2.locks=accounts,orders", Property::progress) == 0);
  CHECK(violated("deadlock", "zookeeper", "clients.2.acquire_timeout=5s", Property::progress) == 0);
  CHECK(violated("try-lock", "etcd", "clients.2.clean_up=true", Property::progress) == 0);
  CHECK(violated("lost-disk", "etcd", "faults.3.kind=crash", Property::mutual_exclusion) == 0);
  CHECK(violated("zone-outage", "zookeeper", "cluster.sites=east,east,west", Property::progress) == 10);
  CHECK(violated("reentrant", "zookeeper", "lock.reentrant=client", Property::data_integrity) == 10);
  CHECK(count_violated(plan("zone-outage", "etcd", {"etcd.keepalive_time="}), 10, Property::progress,
                       "silent_server") > 0);
  for (const auto* protocol : {"redlock", "zookeeper", "etcd"}) {
    CHECK(violated("partition", protocol, "clients.1.on_loss=ignore", Property::data_integrity) == 10);
  }
  CHECK(play(plan("hot-locks", "etcd", {"lock.count=1"})).metrics.acquire.quantile(0.5).value() > 1s);
  CHECK(play(plan("busy-server", "zookeeper", {"clients.1.background_rate=0"}))
            .metrics.acquire.quantile(0.5)
            .value() < 10ms);
}

TEST_CASE("what waiting and failing fast cost while the service is down") {
  for (const auto* protocol : {"redlock", "zookeeper", "etcd"}) {
    CAPTURE(protocol);
    const Metrics waits = play(plan("service-down", protocol, {"clients.1.when_down=wait"})).metrics;
    CHECK(waits.failed_acquires == 0);
    CHECK(waits.longest_wait > 30s);
    const Metrics fails = play(plan("service-down", protocol, {"clients.1.when_down=fail-fast"})).metrics;
    CHECK(fails.failed_acquires > 5);
    CHECK(fails.stalled_us > 20'000'000);
    CHECK(waits.lost_updates + fails.lost_updates == 0);
  }
}

TEST_CASE("arrivals keep their rate, and Zipf's law its ratios") {
  const Result result = play(plan("hot-locks", "none", {"duration=400s", "lock.count=4"}));
  CHECK(static_cast<double>(result.metrics.requests) == doctest::Approx(10 * 1.5 * 400).epsilon(0.05));
  std::map<LockId, double> uses;
  for (const GrantRecord& grant : result.grants) ++uses[grant.lock];
  CHECK(uses[LockId{0}] / uses[LockId{3}] == doctest::Approx(4).epsilon(0.15));
}

TEST_CASE("waits that fail or never begin still count") {
  const Metrics outage =
      play(plan("hot-locks", "etcd", {"faults.1.kind=crash", "faults.1.target=servers", "faults.1.at=5s"}))
          .metrics;
  CHECK(static_cast<double>(outage.unfinished_waits) == doctest::Approx(15 * 15).epsilon(0.2));
  CHECK(outage.acquire.quantile(0.5).value() > 3s);
  CHECK(play(plan("gc-pause", "redlock", {"clients.2.acquire_timeout=5s"})).metrics.acquire.max().value() ==
        5s);
}

TEST_CASE("the TTL shown is one that a client has") {
  CHECK(plan("gc-pause", "etcd", {"clients.1.ttl=30s"}).effective_ttl == 10s);
  CHECK(plan("gc-pause", "etcd", {"clients.1.ttl=30s", "clients.2.ttl=20s"}).effective_ttl == 20s);
}

TEST_CASE("a late key on one Redis server does not make an expiry early") {
  const Plan late = plan(
      "ntp-rollback-client", "redlock",
      {"faults.2.kind=delay", "faults.2.target=s5", "faults.2.by=5s", "faults.2.at=0s", "faults.2.for=2s"});
  CHECK(count_violated(late, 3, Property::mutual_exclusion, "unaware_holder") == 3);
}

TEST_CASE("a server that a ZooKeeper client does not use is not blamed for its stall") {
  const Plan stalled =
      plan(one_round, "zookeeper",
           {"clients.1.via=leader", "zookeeper.sync_limit=100", "lock.ttl=40s", "lock.max_stall=10s",
            "faults.1.kind=slow-disk", "faults.1.target=servers", "faults.1.by=1h", "faults.1.at=0s",
            "faults.2.kind=partition", "faults.2.target=c1", "faults.2.from=follower", "faults.2.at=0s"});
  CHECK(count_violated(stalled, 3, Property::progress, "slow_service") == 3);
}

TEST_CASE("sites without a link talk over the quickest chain") {
  const std::string sites = R"(
    [resource]
    site = "c"
    [[sites]]
    name = "a"
    [[sites]]
    name = "b"
    [[sites]]
    name = "c"
    [[links]]
    between = ["a", "b"]
    latency = "10ms"
    [[links]]
    between = ["b", "c"]
    latency = "30ms"
  )";
  const Result result = play(plan(std::string(one_round) + sites, "none"));
  CHECK(seconds(result.grants[0].ended.value()) == doctest::Approx(4 + 4 * 0.04));
}

TEST_CASE("all protocols meet the same faults, and removing one leaves the others in place") {
  const auto pauses = [](const Plan& played) {
    std::vector<std::tuple<TrueTime, TrueTime, std::string>> found;
    for (const facts::Firing& firing : play(played, 3).faults) {
      if (played.faults[firing.fault].name != "client-pause") continue;
      found.emplace_back(firing.at, firing.until.value(), played.name(firing.targets.at(0)));
    }
    return found;
  };
  const auto expected = pauses(plan("chaos", "redlock", {"duration=200s"}));
  CHECK(expected.size() > 2);
  CHECK((pauses(plan("chaos", "etcd", {"duration=200s"})) == expected));
  CHECK((pauses(plan("chaos", "zookeeper", {"duration=200s", "faults.2="})) == expected));
}

TEST_CASE("roles are resolved when the fault fires") {
  const auto target = [](std::string_view protocol, std::string_view role,
                         std::string_view via = "clients.1.via=any") {
    const Plan played = plan("gc-pause", protocol, {role, via});
    return played.name(play(played).faults.at(0).targets.at(0));
  };
  CHECK(target("etcd", "faults.1.target=holder") == "c1");
  CHECK(target("etcd", "faults.1.target=waiter") == "c2");
  CHECK(target("redlock", "faults.1.target=leader") == "s1");
  CHECK(target("redlock", "faults.1.target=follower") == "s2");
  for (const auto* protocol : {"zookeeper", "etcd"}) {
    CHECK(target(protocol, "faults.1.target=holder-server", "clients.1.via=leader") ==
          target(protocol, "faults.1.target=leader"));
    CHECK(target(protocol, "faults.1.target=holder-server", "clients.1.via=follower") !=
          target(protocol, "faults.1.target=leader"));
  }
}

TEST_CASE("a fault with nobody to strike, or whose time never comes, is counted as skipped") {
  for (const auto* when : {"faults.1.at=0.5s", "faults.1.at=60s", "faults.1.at=2m"}) {
    const Result result = play(plan("gc-pause", "redlock", {when}));
    CHECK(result.metrics.skipped_faults == 1);
    CHECK(result.fired[0] == 0);
    CHECK(result.notes.back().find("skipped") != std::string::npos);
  }
}

TEST_CASE("repeats, copies and faults timed from other faults") {
  const Result result = play(
      plan("baseline", "none",
           {"faults.1.kind=pause", "faults.1.target=each-client", "faults.1.every=10s", "faults.1.until=25s",
            "faults.1.for=1s", "faults.2.kind=disconnect", "faults.2.after_end=f1", "faults.2.at=2s"}));
  CHECK(result.fired == std::vector<std::uint64_t>{6, 6});
  CHECK(result.faults.back().at == TrueTime(23s));
  CHECK(result.faults.back().targets.size() == 1);
}

TEST_CASE("keys that do not go together are refused by name") {
  CHECK(refusal("read-write", "redlock", {}).starts_with("clients.1.mode: redlock has no read-write locks"));
  CHECK(refusal("baseline", "etcd", {"cluster.quorum=4"}).starts_with("cluster.quorum:"));
  CHECK(refusal("gc-pause", "etcd", {"faults.1.target=s4"}).starts_with("faults.1.target: there is no s4"));
  CHECK(refusal("gc-pause", "etcd", {"faults.1.by=1s"}).starts_with("faults.1.by:"));
  CHECK(refusal("gc-pause", "etcd", {"faults.1.at="}).starts_with("faults.1.at:"));
  CHECK(refusal("gc-pause", "etcd", {"faults.1.after=f1"}).starts_with("faults.1.after:"));
  CHECK(
      refusal("leader-crash", "etcd", {"faults.1.kind=hang"}).starts_with("faults.1.target: only a client"));
  CHECK(refusal("gc-pause", "etcd", {"clients.1.name=c2"}).find("taken") != std::string::npos);
  CHECK(refusal("gc-pause", "etcd", {"clients.1.name=leader"}).find("role") != std::string::npos);
}

}  // namespace
}  // namespace locksim
