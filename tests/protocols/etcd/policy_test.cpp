#include <doctest/doctest.h>

#include "tests/protocols/etcd/trial.hpp"

namespace locksim::etcd::test {
namespace {

constexpr std::string_view long_holder = R"(
  duration = "40s"
  lock.ttl = "10s"
  clients = [{start = "1s", hold = "30s", rounds = 1}, {start = "2s", rounds = 1}])";

// When the leader started the timer of one of the client's leases for this reason.
std::vector<double> timer_starts(const Trial& trial, NodeId client, facts::LeaseRenewed::Why why) {
  std::vector<double> times;
  for (const auto& start : trial.all<facts::LeaseRenewed>()) {
    if (start.fact.client == client && start.fact.why == why) times.push_back(start.at);
  }
  return times;
}

int overlaps(std::string_view scenario, Overrides overrides = {}) {
  return count_violated(plan(scenario, overrides), 20, Property::mutual_exclusion);
}

TEST_CASE("renewals come at the period that is asked for, at any phase") {
  const Plan every = plan(long_holder, {"clients.1.renew_every=1200ms"});
  const auto renewals = [&](int seed) {
    return timer_starts(Trial(every, seed), c1, facts::LeaseRenewed::Why::renewed);
  };
  const std::vector<double> times = renewals(1);
  REQUIRE(times.size() > 30);
  for (std::size_t i = 1; i < times.size(); ++i) CHECK(std::abs(times[i] - times[i - 1] - 1.2) < 0.02);
  const Spread first = spread(30, [&](int seed) { return renewals(seed).front(); });
  CHECK((first.low < 0.3 && first.high > 0.9));
}

TEST_CASE("a lease that is never renewed ends after its TTL, and its holder is not told") {
  CHECK(count_trials(plan("etcd-unrenewed-lease"), 10, [](const Trial& trial) {
          return trial.granted(c2) > 61 && trial.granted(c2) < 61.6 &&
                 trial.first<facts::LossReported>() == never;
        }) == 10);
  CHECK(overlaps("etcd-unrenewed-lease", {"clients.1.renew=true"}) == 0);
  CHECK(overlaps("etcd-unrenewed-lease", {"clients.1.give_up_after=59s"}) == 0);
}

TEST_CASE("a lease for each acquire is revoked by its release, and by an acquire that fails") {
  const Trial trial(
      plan(long_holder, {"clients.1.lease_per_acquire=true", "clients.1.hold=2s", "clients.1.rounds=3",
                         "clients.2.lease_per_acquire=true", "clients.2.acquire_timeout=300ms"}),
      1);
  CHECK(trial.result.metrics.completed_rounds == 3);
  CHECK(trial.result.metrics.failed_acquires == 1);
  CHECK(timer_starts(trial, c1, facts::LeaseRenewed::Why::granted).size() == 3);
  CHECK(trial.first<facts::LeaseExpired>() == never);
  for (const auto& renewal : trial.all<facts::LeaseRenewed>()) CHECK(renewal.at < 25);
}

TEST_CASE("a revoke that meets a silent server holds the client up for one TTL") {
  const Trial trial(plan(long_holder, {"clients.1.lease_per_acquire=true", "clients.1.hold=2s",
                                       "faults.1.kind=partition", "faults.1.on=release"}),
                    1);
  CHECK(std::abs(trial.first<facts::RoundEnded>(c1) - 13) < 0.1);
}

TEST_CASE("renewals that stop after an error lose a lease that would have lived") {
  CHECK(overlaps("etcd-renewal-error") == 20);
  CHECK(overlaps("etcd-renewal-error", {"clients.1.renew_after_error=true"}) == 0);
  // A cut that breaks no connection is no error.
  CHECK(overlaps("etcd-renewal-error", {"faults.2.at=1m"}) == 0);
}

TEST_CASE("a holder that gives up early is out before its lease ends, unless it is slow to stop") {
  CHECK(overlaps("etcd-cut-off-holder") > 0);
  CHECK(overlaps("etcd-cut-off-holder", {"clients.1.give_up_after=4990ms"}) == 0);
  CHECK(overlaps("etcd-slow-stop") == 20);
  CHECK(overlaps("etcd-slow-stop", {"clients.1.stop_takes=2990ms"}) == 0);
  const Trial trial(plan("etcd-slow-stop"), 1);
  CHECK(trial.first<facts::Left>(c1) - trial.first<facts::LossReported>(c1) == doctest::Approx(5));
  CHECK(trial.result.metrics.accepted_writes == 1);
}

TEST_CASE("work that ends while the program is stopping still writes") {
  const auto writes = [](std::string_view stop_takes) {
    return Trial(plan("etcd-slow-stop", {"clients.1.hold=10s", "clients.2.rounds=0", stop_takes}), 1)
        .result.metrics.accepted_writes;
  };
  CHECK(writes("clients.1.stop_takes=5s") == 1);
  CHECK(writes("clients.1.stop_takes=500ms") == 0);
}

TEST_CASE("the deadline counts from the sending of a renewal, however late its answer is") {
  const Plan late = plan(
      "etcd-slow-stop", {"clients.1.stop_takes=0s", "clients.1.give_up_after=9900ms", "faults.1.at=12s",
                         "faults.2.kind=delay", "faults.2.target=servers", "faults.2.from=c1",
                         "faults.2.one_way=true", "faults.2.by=2s", "faults.2.at=1.5s", "clients.1.hold=1m"});
  CHECK(count_trials(late, 20, [](const Trial& trial) {
          return trial.first<facts::Left>(c1) < trial.granted(c2) && trial.granted(c2) < never;
        }) == 20);
}

TEST_CASE("an unlock that is sent again deletes the next key, unless something guards it") {
  CHECK(count_trials(plan("etcd-retried-unlock"), 20, [](const Trial& trial) {
          return trial.result.violated(Property::mutual_exclusion) &&
                 trial.first<facts::LeaseExpired>() == never;
        }) == 20);
  for (const char* cure : {"clients.1.unlock=guarded", "clients.1.unlock=library", "clients.1.unlock=once",
                           "clients.1.lease_per_acquire=true"}) {
    CHECK(overlaps("etcd-retried-unlock", {cure}) == 0);
  }
}

TEST_CASE("an unlock that never arrives leaves a key, which the next Lock adopts with its revision") {
  constexpr std::string_view lost_unlock = R"(
    duration = "40s"
    clients = [{start = "1s", hold = "2s", think = "0s", rounds = 2}, {start = "4s", rounds = 1}]
    faults = [{kind = "delay", on = "release", one_way = true, by = "1h", for = "40ms"},
              {kind = "disconnect", after = "f1", at = "50ms"}])";
  CHECK(overlaps(lost_unlock) == 0);
  CHECK(overlaps(lost_unlock, {"clients.1.unlock=guarded"}) == 20);
  CHECK(overlaps(lost_unlock, {"clients.1.unlock=guarded", "clients.1.lease_per_acquire=true"}) == 0);
  CHECK(count_violated(plan(lost_unlock, {"clients.1.rounds=1"}), 5, Property::progress) == 0);
  CHECK(count_violated(plan(lost_unlock, {"clients.1.rounds=1", "clients.1.unlock=once"}), 5,
                       Property::progress, "orphan_node") == 5);
}

TEST_CASE("an acquire fails once its retries are used up, and leaves no key behind") {
  const auto trial = [](std::string_view retries) {
    return Trial(plan("etcd-orphan-key", {"clients.1.when_down=wait", "clients.1.clean_up=true",
                                          "faults.1.for=16s", "clients.2.start=25s", retries}),
                 1);
  };
  const Trial none = trial("clients.1.retries=0"), one = trial("clients.1.retries=1");
  CHECK(std::abs(none.first<facts::GaveUp>(c1) - 8.1) < 0.1);
  CHECK(std::abs(one.first<facts::GaveUp>(c1) - 15.2) < 0.1);
  CHECK(one.granted(c2) < 25.1);
  CHECK(trial("clients.1.retries=2").granted(c1) < never);
}

TEST_CASE("a client that is stopped revokes its lease, and one that is killed leaves it to expire") {
  const auto expires = [](std::string_view kind) {
    return Trial(plan(long_holder, {"clients.1.hold=1s", kind, "faults.1.target=c1", "faults.1.at=5s"}), 1)
               .first<facts::LeaseExpired>() < never;
  };
  CHECK_FALSE(expires("faults.1.kind=stop"));
  CHECK(expires("faults.1.kind=crash"));
}

}  // namespace
}  // namespace locksim::etcd::test
