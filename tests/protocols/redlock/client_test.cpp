// The Redlock algorithm: the published attacks on it, and each choice in which libraries differ.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <set>

#include "tests/support/play.hpp"

using namespace locksim;

namespace {

constexpr int seeds = 40;

int violated(std::string_view scenario, test::Overrides overrides, Property property,
             std::string_view cause = {}) {
  return test::count_violated(test::plan(scenario, "redlock", overrides), seeds, property, cause);
}

int two_holders(std::string_view scenario, test::Overrides overrides = {}, std::string_view cause = {}) {
  return violated(scenario, overrides, Property::mutual_exclusion, cause);
}

// A remedy must not work by granting nothing.
void check_cured(std::string_view scenario, test::Overrides overrides) {
  const Plan plan = test::plan(scenario, "redlock", overrides);
  for (int seed = 1; seed <= seeds; ++seed) {
    const Result result = test::play(plan, seed);
    CHECK(result.violations.empty());
    CHECK(result.metrics.grants >= 2);
  }
}

constexpr std::string_view two_clients = R"(
duration = "30s"
[[clients]]
start = "1s"
hold = "5s"
rounds = 1
[[clients]]
start = "2s"
hold = "1s"
rounds = 1
)";

std::string with(std::string_view faults) { return std::string(two_clients) + std::string(faults); }

// c1 reaches s1 to s3 alone, and c2 reaches s3 to s5 alone.
const std::string split = with(R"(
[[faults]]
kind = "partition"
target = "c1"
from = ["s4", "s5"]
at = "0s"
[[faults]]
kind = "partition"
target = "c2"
from = ["s1", "s2"]
at = "0s"
[[faults]]
kind = "clock-step"
target = "s3"
at = "3s"
)");

constexpr std::string_view alone = R"(
duration = "20s"
network.latency = "1ms"
[[clients]]
start = "1s"
rounds = 1
)";

Duration first_acquire(std::string_view scenario, test::Overrides overrides) {
  const GrantRecord grant = test::play(test::plan(scenario, "redlock", overrides)).grants.at(0);
  return grant.granted - grant.requested;
}

}  // namespace

TEST_CASE("a holder that pauses past its TTL writes over its successor") {
  const std::string paused = with("[[faults]]\nkind = 'pause'\ntarget = 'c1'\nat = '2s'\nfor = '15s'");
  CHECK(two_holders(paused, {}, "stale_holder") == seeds);
  CHECK(violated(paused, {}, Property::data_integrity) == seeds);

  SUBCASE("and its late release removes nothing") {
    test::play(test::plan(paused, "redlock", {"clients.2.hold=9s"}), 1, [](const sim::Record& record) {
      if (const auto* removed = record.payload.get_if<facts::ClaimRemoved>()) {
        CHECK(removed->why != facts::ClaimRemoved::Why::deleted_by_another);
      }
    });
  }
  SUBCASE("a fence does not help without tokens, but marking the record does") {
    CHECK(violated(paused, {"resource.guard=fence"}, Property::data_integrity) == seeds);
    CHECK(violated(paused, {"resource.guard=owner"}, Property::data_integrity) == 0);
  }
}

TEST_CASE("a write that is delayed in the network lands late, though its sender never overran") {
  const std::string delayed =
      with("[[faults]]\nkind = 'delay'\ntarget = 'c1'\nfrom = 'resource'\nat = '2s'\nby = '15s'");
  const test::Overrides careful{"resource.timeout=1s", "clients.1.on_loss=stop"};
  CHECK(two_holders(delayed, careful) == 0);
  CHECK(violated(delayed, careful, Property::data_integrity) == seeds);
}

TEST_CASE("one server's forward jump lets a second client in, if the holder has only a quorum") {
  CHECK(two_holders(split, {"faults.3.by=15s"}, "double_grant") == seeds);
  CHECK(two_holders(split, {"faults.3.by=-15s"}) == 0);
  CHECK(two_holders(split, {"faults.3.by=15s", "faults.1.at=2s"}) == 0);
}

TEST_CASE("so does one server's empty restart, unless it syncs or stays out") {
  const std::string_view crash = "faults.3.kind=crash";
  const std::string_view briefly = "faults.3.for=20ms";
  CHECK(two_holders(split, {crash, briefly}, "double_grant") == seeds);
  check_cured(split, {crash, briefly, "redlock.persistence=aof-always"});
  check_cured(split, {crash, briefly, "redlock.delayed_restart=true"});
  CHECK(two_holders(split, {crash, briefly, "redlock.restart_delay=1s"}) == seeds);
}

TEST_CASE("contention alone can leave the holder a bare quorum") {
  check_cured("redlock-contention", {"redlock.persistence=aof-always"});
  check_cured("redlock-contention", {"redlock.delayed_restart=true"});
}

TEST_CASE("the final check refuses grants that a pause has outdated") {
  CHECK(two_holders("redlock-no-final-check") == seeds);
  check_cured("redlock-no-final-check", {"redlock.validity_check=true"});
  check_cured("redlock-no-final-check", {"redlock.client=node-redlock-4"});
  check_cured("redlock-no-final-check", {"redlock.client=redsync"});

  // The official client reads all five replies, and it is the check that saves it, not a timeout.
  const Plan official = test::plan("redlock-no-final-check", "redlock", {"redlock.client=official"});
  for (int seed = 1; seed <= seeds; ++seed) {
    std::set<std::string_view> reasons;
    const Result result = test::play(official, seed, [&](const sim::Record& record) {
      if (const auto* failed = record.payload.get_if<facts::AttemptFailed>()) reasons.insert(failed->why);
    });
    CHECK(reasons.contains("no validity is left"));
    CHECK(result.violations.empty());
  }
}

TEST_CASE("a TTL/2 budget does not replace the final check") {
  // The pause begins while the third, deciding reply is on its way.
  const std::string paused = with("[[faults]]\nkind = 'pause'\ntarget = 'c1'\nat = '1.005s'\nfor = '14s'");
  CHECK(two_holders(paused, {"redlock.client=textbook", "network.latency=1ms", "clients.2.hold=6s"}) ==
        seeds);
  check_cured(paused, {"redlock.client=textbook", "network.latency=1ms", "clients.2.hold=6s",
                       "redlock.validity_check=true"});
}

TEST_CASE("a rollback of the client's wall clock defeats the final check") {
  CHECK(two_holders("redlock-hidden-pause") == seeds);
  check_cured("redlock-hidden-pause", {"redlock.clock=monotonic"});
}

TEST_CASE("a forward step of the client's wall clock only makes it give up early") {
  const std::string stepped = with("[[faults]]\nkind = 'clock-step'\ntarget = 'c1'\nat = '3s'\nby = '15s'");
  const Result result =
      test::play(test::plan(stepped, "redlock", {"redlock.clock=wall", "clients.1.on_loss=stop"}));
  CHECK(result.violations.empty());
  CHECK(result.metrics.accepted_writes == 1);
  CHECK(result.metrics.failed_rounds == 1);
}

TEST_CASE("a reused value lets an old clean-up delete a new key") {
  CHECK(two_holders("redlock-value-reuse", {}, "double_grant") == seeds);
  check_cured("redlock-value-reuse", {"redlock.reuse_value=false"});
  check_cured("redlock-value-reuse", {"faults.2.by=1ms"});
}

TEST_CASE("the drift factor covers a rate error of its own size, and no more") {
  const std::string_view overruns = "clients.1.hold=15s";
  check_cured("redlock-drift",
              {overruns, "redlock.retry=1ms", "clients.2.start=10.8s", "faults.1.rate=1.009"});
  CHECK(two_holders("redlock-drift", {overruns, "redlock.retry=1ms", "clients.2.start=10.8s",
                                      "faults.1.rate=1.012"}) == seeds);
  check_cured("redlock-drift", {"redlock.drift_factor=0.1"});
}

TEST_CASE("on one server a backward step only delays the second client") {
  CHECK(two_holders("redlock-one-server") == seeds);
  check_cured("redlock-one-server", {"faults.1.by=-15s"});
}

TEST_CASE("a checked release ends the chain of overlaps, but not the first") {
  const Plan unchecked = test::plan("redlock-unchecked-release", "redlock");
  const Plan checked = test::plan("redlock-unchecked-release", "redlock", {"redlock.checked_release=true"});
  for (int seed = 1; seed <= seeds; ++seed) {
    CHECK(test::play(unchecked, seed).metrics.overlaps >= 4);
    CHECK(test::play(checked, seed).metrics.overlaps == 1);
  }
}

TEST_CASE("extensions carry a lock past its TTL") {
  CHECK(two_holders(two_clients, {"clients.1.hold=25s"}) == seeds);
  check_cured(two_clients, {"clients.1.hold=25s", "redlock.extend=true"});
  check_cured(two_clients, {"clients.1.hold=25s", "redlock.extend=true", "redlock.client=textbook"});
}

TEST_CASE("an extension that too few servers answer is tried again, within the old validity") {
  const std::string cut = with("[[faults]]\nkind = 'partition'\ntarget = 'c1'\nat = '4s'");
  const auto writes = [&](std::string_view length) {
    const Result result = test::play(test::plan(
        cut, "redlock", {length, "clients.1.hold=20s", "clients.1.on_loss=stop", "redlock.extend=true"}));
    CHECK(result.violations.empty());
    return result.metrics.accepted_writes;
  };
  CHECK(writes("faults.1.for=1s") == 2);
  CHECK(writes("faults.1.for=10s") == 1);
}

TEST_CASE("a cap on extensions frees a hung holder's lock") {
  CHECK(violated("redlock-endless-renewal", {}, Property::progress, "hung_holder") == seeds);
  const Plan capped = test::plan("redlock-endless-renewal", "redlock", {"redlock.max_extensions=3"});
  for (int seed = 1; seed <= seeds; ++seed) {
    const Result result = test::play(capped, seed);
    CHECK_FALSE(result.violated(Property::progress));
    CHECK_FALSE(result.violated(Property::data_integrity));
    // Granted at 1 s, last extended a TTL later, and expired a TTL after that.
    CHECK(seconds(result.grants.at(1).granted) == doctest::Approx(21.1).epsilon(0.01));
  }
}

TEST_CASE("an extension that does not recreate its key reports the loss") {
  CHECK(violated("redlock-recreate", {}, Property::data_integrity) == seeds);
  CHECK(violated("redlock-recreate", {"redlock.recreate_on_extend=false"}, Property::data_integrity) == 0);
}

TEST_CASE("an acquire costs one round trip, or one for each server that is asked in turn") {
  CHECK(first_acquire(alone, {}) == 2ms);
  CHECK(first_acquire(alone, {"redlock.sequential=true"}) == 10ms);
  CHECK(first_acquire(alone, {"redlock.client=textbook"}) == 6ms);
}

TEST_CASE("a silent server costs its timeout, and a dead one nothing") {
  const std::string one_down =
      std::string(alone) + "[[faults]]\nkind = 'power-loss'\ntarget = 's1'\nat = '0s'";
  CHECK(first_acquire(one_down, {}) == 50ms);
  CHECK(first_acquire(one_down, {"faults.1.kind=crash"}) == 2ms);
  CHECK(first_acquire(one_down, {"redlock.stop_at_quorum=true"}) == 2ms);

  SUBCASE("a key that the user sets overrides the preset, even with the default's value") {
    CHECK(first_acquire(one_down, {"redlock.client=redsync"}) == 3s);
    CHECK(first_acquire(one_down, {"redlock.client=redsync", "redlock.node_timeout=1s"}) == 1s);
    CHECK(first_acquire(one_down, {"redlock.client=node-redlock-4", "redlock.node_timeout=50ms"}) == 50ms);
    CHECK(first_acquire(alone, {"redlock.client=textbook", "redlock.sequential=false"}) == 2ms);
  }
}

TEST_CASE("redsync's 5% of the TTL limits a dial, but not the wait for a frozen server's reply") {
  constexpr std::string_view frozen = R"(
    duration = "30s"
    lock.ttl = "2s"
    redlock.client = "redsync"
    clients = [{start = "2s"}]
    faults = [{kind = "pause", target = "s1", at = "1s"}])";
  CHECK(test::play(test::plan(frozen, "redlock")).metrics.grants == 0);
  // The first attempt waits 3 s on the old connection, and its clean-up and the next 100 ms each for a new
  // one.
  const Result dead = test::play(test::plan(frozen, "redlock", {"faults.1.kind=power-loss"}));
  CHECK(dead.grants.at(0).granted > TrueTime(5250ms));
  CHECK(dead.grants.at(0).granted < TrueTime(5460ms));
}

TEST_CASE("node-redlock 5 repeats a release that no quorum confirms, and 4 does not") {
  constexpr std::string_view restarted = R"(
    duration = "40s"
    lock.ttl = "30s"
    redlock = {client = "node-redlock", persistence = "aof-always"}
    clients = [{start = "1s", hold = "2s", rounds = 1}, {start = "2s", rounds = 1}]
    faults = [{kind = "crash", target = ["s1", "s2", "s3"], at = "2.8s", for = "700ms"}])";
  const auto handed_over = [&](test::Overrides overrides) {
    return test::play(test::plan(restarted, "redlock", overrides)).grants.at(1).granted;
  };
  CHECK(handed_over({}) < TrueTime(4500ms));
  CHECK(handed_over({"redlock.client=node-redlock-4"}) > TrueTime(31s));
  // Eleven attempts take 3 s at most.
  CHECK(handed_over({"faults.1.for=4s"}) > TrueTime(31s));
}

TEST_CASE("a client gets over a lost connection even when the round trip nearly fills the timeout") {
  const std::string reset = std::string(alone) + "[[faults]]\nkind = 'disconnect'\ntarget = 'c1'\nat = '0s'";
  CHECK(first_acquire(reset, {"network.latency=20ms"}) == 80ms);
}

TEST_CASE("the remedies for a bare quorum, a spent budget, a short timeout and delayed restarts") {
  check_cured("redlock-textbook", {"redlock.stop_at_quorum=false"});
  check_cured("redlock-budget", {"redlock.node_timeout=50ms"});
  check_cured("redlock-budget", {"redlock.budget=0"});
  check_cured("redlock-node-timeout", {"redlock.node_timeout=200ms"});
  check_cured("redlock-delayed-restart", {"redlock.delayed_restart=false", "redlock.persistence=aof-always"});
}

TEST_CASE("quorums that need not meet let two clients in without a fault") {
  CHECK(two_holders(split, {"faults.3.by=1ns", "cluster.quorum=2"}, "double_grant") == seeds);
  CHECK(two_holders(split, {"faults.3.by=1ns", "cluster.quorum=3"}) == 0);
}

TEST_CASE("every preset gets through contention, an even split and extreme settings") {
  for (const char* name : {"official", "redsync", "node-redlock", "node-redlock-4", "textbook"}) {
    CAPTURE(name);
    const std::string client = fmt::format("redlock.client={}", name);
    const Result even = test::play(
        test::plan("[[clients]]\ncount = 4\nrounds = 3", "redlock", {client, "cluster.servers=4"}));
    CHECK(even.metrics.completed_rounds == 12);
    CHECK(even.violations.empty());
    const Plan extreme =
        test::plan("duration = '200ms'\n[[clients]]\ncount = 2", "redlock",
                   {client, "lock.ttl=1ms", "network.latency=0s", "redlock.retry=0s", "redlock.extend=true"});
    CHECK(test::play(extreme).metrics.requests >= 2);
  }
}
