// The bounds are those that follow from client-go's source, for a Lease of 15 s, a renew deadline of 10 s and
// a retry period of 2 s.

#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "protocols/operations.hpp"
#include "tests/protocols/etcd/trial.hpp"

namespace locksim {
namespace {

using etcd::test::spread;
using etcd::test::Trial;

// After three members, two API servers and the resource.
constexpr NodeId s4 = sim::node_id(3), s5 = sim::node_id(4), c1 = sim::node_id(6), c2 = sim::node_id(7);

constexpr std::string_view leader_and_candidate = R"toml(
duration = "60s"
lock.ttl = "15s"
clients = [{start = "1s", hold = "1h", rounds = 1, on_loss = "stop", via = "s4"},
           {start = "2s", hold = "1h", rounds = 1, on_loss = "stop", via = "s5"}]
faults = [{kind = "partition", target = "c1", at = "uniform(10s, 12s)"}])toml";

Plan election(test::Overrides changes = {}) {
  return test::plan(leader_and_candidate, "kubernetes", changes);
}

bool has_note(const Plan& plan, std::string_view words) {
  return std::ranges::any_of(
      plan.notes, [words](const std::string& note) { return note.find(words) != std::string::npos; });
}

double leads_on(const Trial& trial) {
  return trial.first<facts::LossReported>(c1) - trial.last_renewal(c1, 60);
}

TEST_CASE("a leader renews every retry period, and a candidate looks every 1 to 2.2 times that") {
  const Trial trial(election({"faults.1.at=299s", "duration=300s"}), 1);
  const auto gaps = [](const auto& facts) {
    return spread(static_cast<int>(facts.size()) - 1, [&](int n) { return facts[n].at - facts[n - 1].at; });
  };
  const auto renewals = gaps(trial.all<facts::DeadlineMoved>(c1));
  CHECK(renewals.low > 2);
  CHECK(renewals.high < 2.05);
  const auto looks = gaps(trial.all<facts::Asked>(c2));
  CHECK(looks.low == doctest::Approx(2.05).epsilon(0.03));
  CHECK(looks.high == doctest::Approx(4.35).epsilon(0.03));
  CHECK(trial.result.grants.size() == 1);
}

TEST_CASE("a leader that is cut off stops after 12 s, and a candidate takes over after 15 to 23.8 s") {
  const Plan plan = election({"duration=40s"});
  const auto takeover = spread(30, [&](int seed) {
    const Trial trial(plan, seed);
    CHECK(leads_on(trial) == doctest::Approx(12));
    CHECK(trial.result.violations.empty());
    return trial.granted(c2) - trial.last_renewal(c1, 60);
  });
  CHECK(takeover.low > 15);
  CHECK(takeover.high < 23.9);
  CHECK(takeover.high - takeover.low > 3);
}

TEST_CASE("ReleaseOnCancel keeps the work going for as long as its request takes") {
  CHECK(leads_on(Trial(election({"kubernetes.release=on-cancel"}), 1)) == doctest::Approx(17));
  const Plan untimed = election({"kubernetes.release=on-cancel", "kubernetes.request_timeout=1h"});
  CHECK(leads_on(Trial(untimed, 1)) == doctest::Approx(22));
  CHECK(has_note(untimed, "goes on for 22 s"));
  CHECK_FALSE(has_note(election(), "no margin"));
}

TEST_CASE("a leader that wakes between rounds leads for a whole deadline, though it sees its successor") {
  const Trial trial(election({"faults.1.kind=pause", "faults.1.at=10s", "faults.1.for=30s"}), 1);
  CHECK(trial.granted(c2) < 40);
  CHECK(trial.first<facts::LeaseRenewed>(c1) == doctest::Approx(40).epsilon(0.001));
  CHECK(trial.first<facts::LossReported>(c1) == doctest::Approx(50));
}

TEST_CASE("from 0.34 a deposed leader's release clears its successor's Lease") {
  const auto cleared = [](std::string_view release, std::string_view version) {
    const Plan plan = election({"faults.1.kind=pause", "faults.1.at=10s", "faults.1.for=30s",
                                "clients.1.hold=20s", release, version});
    return etcd::test::count_trials(plan, 6, [](const Trial& trial) {
      return std::ranges::any_of(trial.all<facts::ClaimRemoved>(),
                                 [](const auto& removed) { return removed.fact.client == c2; });
    });
  };
  CHECK(cleared("kubernetes.release=on-cancel", "kubernetes.client_version=0.34") > 0);
  CHECK(cleared("kubernetes.release=on-cancel", "kubernetes.client_version=0.32") == 0);
  CHECK(cleared("kubernetes.release=when-done", "kubernetes.client_version=0.34") == 0);
}

TEST_CASE("a leader that has exited comes back as a stranger, and one that has not keeps its identity") {
  const auto regains = [](std::string_view exit) {
    const Trial trial(election({"clients.2.rounds=0", "clients.1.rounds=2", "clients.1.think=0s",
                                "faults.1.at=10s", "faults.1.for=12s", exit}),
                      1);
    return trial.first<facts::Granted>(c1, 10) - trial.first<facts::LossReported>(c1);
  };
  CHECK(regains("kubernetes.exit=after-work") > 16);
  CHECK(regains("kubernetes.exit=never") < 2);
}

TEST_CASE("an exit at once ends the work even of a program that ignores the loss") {
  const Result stubborn = test::play(election({"clients.1.on_loss=ignore"}));
  CHECK(stubborn.violated(Property::mutual_exclusion));
  const Result exits = test::play(election({"clients.1.on_loss=ignore", "kubernetes.exit=at-once"}));
  CHECK_FALSE(exits.violated(Property::mutual_exclusion));
  CHECK(exits.metrics.lost_locks == 1);
}

TEST_CASE("a candidate goes by the duration in the Lease, and not by its own") {
  const Trial trial(election({"clients.1.ttl=30s"}), 1);
  CHECK(trial.granted(c2) - trial.last_renewal(c1, 60) > 30);
}

TEST_CASE("renewals within one second look alike, which shortens the Lease") {
  const Plan plan = election(
      {"lock.ttl=2s", "kubernetes.renew_deadline=1500ms", "kubernetes.retry_period=200ms", "duration=16s"});
  CHECK(test::count_violated(plan, 20, Property::mutual_exclusion) > 2);
  CHECK(has_note(plan, "look alike"));
}

TEST_CASE("a leader outlives its API server's crash or stop, but not its silence") {
  for (const char* kind : {"faults.1.kind=crash", "faults.1.kind=stop"}) {
    const Trial trial(election({kind, "faults.1.target=s4"}), 1);
    CHECK(trial.result.metrics.lost_locks == 0);
    CHECK(trial.all<facts::Attached>(c1).at(0).fact.server == s5);
  }
  CHECK(test::play(election({"faults.1.kind=pause", "faults.1.target=s4"})).metrics.lost_locks == 1);
}

TEST_CASE("a candidate leaves a silent API server when its ping goes unanswered") {
  const Trial trial(
      election({"faults.1.kind=pause", "faults.1.target=s5", "faults.1.at=10s", "duration=120s"}), 1);
  const auto moved = trial.all<facts::Attached>(c2).at(0);
  CHECK(moved.fact.server == s4);
  CHECK(moved.at > 10 - 4.4 + 45);
}

TEST_CASE("a renewal costs its servers their service time") {
  const Plan plan = election({"cluster.service_time=500ms", "clients.2.rounds=0", "faults.1.at=59s"});
  const auto renewals = Trial(plan, 1).all<facts::DeadlineMoved>(c1);
  CHECK(renewals.at(1).at - renewals.at(0).at == doctest::Approx(3).epsilon(0.02));
}

TEST_CASE("the Lease survives a restart of every server, and the loss of etcd's leader") {
  for (const char* target : {"faults.1.target=servers", "faults.1.target=leader"}) {
    const Result result = test::play(election({"faults.1.kind=power-loss", target, "faults.1.for=1s"}));
    CHECK(result.metrics.elections > 0);
    CHECK(result.metrics.lost_locks == 0);
    CHECK(result.grants.size() == 1);
  }
}

TEST_CASE("whoever looks first takes a deleted Lease, and the API server refuses what is meant for etcd") {
  const int overlaps = test::count_violated(election({"faults.1.kind=delete-lock", "duration=20s"}), 20,
                                            Property::mutual_exclusion, "double_grant");
  CHECK(overlaps > 0);
  CHECK(overlaps < 20);
  const Trial trial(election({"faults.1.kind=defrag", "faults.1.target=holder-server", "faults.1.for=20s"}),
                    1);
  CHECK(trial.all<protocols::OrderRefused>(s4).size() == 1);
}

TEST_CASE("the usual timings hold wherever client-go accepts them, and are scaled down elsewhere") {
  CHECK(leads_on(Trial(election({"lock.ttl=11s"}), 1)) == doctest::Approx(12));
  CHECK(has_note(election({"lock.ttl=11s"}), "no margin"));
  const Plan scaled = election({"lock.ttl=9s"});
  CHECK(leads_on(Trial(scaled, 1)) == doctest::Approx(7.2));
  CHECK(has_note(scaled, "they are 6 s and 1.2 s"));
  CHECK(election({"lock.ttl=15.9s"}).effective_ttl == 15s);
}

TEST_CASE("timings that client-go or the API server refuses are refused") {
  CHECK_THROWS_WITH(election({"kubernetes.renew_deadline=15s"}),
                    doctest::Contains("below the lease duration"));
  CHECK_THROWS_WITH(election({"kubernetes.renew_deadline=10s", "clients.2.ttl=5s"}),
                    doctest::Contains("a TTL of 5s"));
  CHECK_THROWS_WITH(election({"kubernetes.renew_deadline=6s", "kubernetes.retry_period=5s"}),
                    doctest::Contains("above 1.2 times"));
  CHECK_NOTHROW(election({"kubernetes.renew_deadline=6001ms", "kubernetes.retry_period=5s"}));
  CHECK_THROWS_WITH(election({"lock.ttl=900ms"}), doctest::Contains("0 whole seconds"));
}

}  // namespace
}  // namespace locksim
