// Experiments that were made on three real members, versions 3.4.23 and 3.5.16, made again on the model.
// Comments give the real figures as least / median / greatest. Bounds are those that etcd's timers allow.

#include <doctest/doctest.h>

#include "tests/protocols/etcd/trial.hpp"

namespace locksim::etcd::test {
namespace {

constexpr std::array versions{"etcd.version=3.4", "etcd.version=3.5"};
constexpr int seeds = 200;

// c1 holds and c2 waits. As in the real trials, the network and the disks are quick and the sessions are
// young.
constexpr std::string_view holder_and_waiter = R"toml(
duration = "20s"
network.latency = "lognormal(100us, 500us)"
disk.fsync = "lognormal(200us, 1ms)"
lock.ttl = "5s"
clients = [{hold = "1m", rounds = 1}, {start = "0.5s", ttl = "5s", hold = "1m", rounds = 1}]
faults = [{kind = "crash", target = "c1", at = "2s"}, {kind = "crash", target = "leader", at = "19.99s"}]
)toml";

TEST_CASE("a lease lasts whole seconds, and at least two") {
  const auto granted = [](std::string_view ttl, std::string_view timing = "etcd.election_timeout=1s") {
    const Trial trial(plan(holder_and_waiter, {ttl, timing, "duration=4s"}), 1);
    for (const auto& renewed : trial.all<facts::LeaseRenewed>(NodeId::none, -never)) {
      if (renewed.fact.client == c1) return renewed.fact.ttl;
    }
    return Duration{};
  };
  CHECK(granted("lock.ttl=1ms") == 2s);
  CHECK(granted("lock.ttl=1s") == 2s);
  CHECK(granted("lock.ttl=3s") == 3s);
  CHECK(granted("lock.ttl=3s", "etcd.election_timeout=5s") == 8s);
}

TEST_CASE("the renewal period is a third of the TTL, rounded up to half seconds") {
  for (const auto& [ttl, period] :
       {std::pair("lock.ttl=2s", 1.0), {"lock.ttl=5s", 2.0}, {"lock.ttl=10s", 3.5}}) {
    const Trial trial(plan(holder_and_waiter, {ttl, "faults.1.at=19s"}), 1);
    const double last = trial.last_renewal(c1, 18);
    CHECK(std::abs(last - trial.last_renewal(c1, last) - period) < 0.02);
  }
}

TEST_CASE("a killed holder's lock passes on at the first scan after its TTL") {
  for (const char* version : versions) {
    const Plan killed = plan(holder_and_waiter, {version, "duration=8s"});
    const Spread from_kill = spread(seeds, [&](int seed) { return Trial(killed, seed).granted(c2) - 2; });
    // 3.13 / 4.10 to 4.25 / 5.31
    CHECK((from_kill.low > 2.99 && from_kill.low < 3.3));
    CHECK((from_kill.median > 4.0 && from_kill.median < 4.5));
    CHECK((from_kill.high > 5.2 && from_kill.high < 5.52));

    const Plan brief = plan(holder_and_waiter, {version, "duration=5s", "lock.ttl=2s"});
    const Spread from_renewal = spread(seeds, [&](int seed) {
      const Trial trial(brief, seed);
      return trial.granted(c2) - trial.last_renewal(c1, 2);
    });
    // 2.01 / 2.19 to 2.28 / 2.50
    CHECK(from_renewal.low > 1.99);
    CHECK((from_renewal.median > 2.15 && from_renewal.median < 2.35));
    CHECK(from_renewal.high < 2.52);
  }
}

TEST_CASE("a killed leader is replaced in one to two election timeouts, and only a 2 s lease is at risk") {
  std::vector<int> lost;
  for (const char* version : versions) {
    const auto killed = [&](std::string_view ttl) {
      return plan(holder_and_waiter, {version, ttl, "faults.1.target=leader", "duration=12s"});
    };
    const Plan usual = killed("lock.ttl=5s");
    const Spread election =
        spread(seeds, [&](int seed) { return Trial(usual, seed).first<facts::LeaderElected>() - 2; });
    // To the first write: 0.90 / 1.20 / 2.14
    CHECK((election.low > 0.79 && election.low < 1.0));
    CHECK((election.median > 1.05 && election.median < 1.35));

    const auto loses = [](const Trial& trial) { return trial.done(c1) < never; };
    CHECK(count_trials(usual, seeds, loses) == 0);
    CHECK(count_trials(killed("lock.ttl=10s"), seeds, loses) == 0);
    // 17 and 8 of 40, and the client gave up first.
    lost.push_back(count_trials(killed("lock.ttl=2s"), seeds, [&](const Trial& trial) {
      if (loses(trial)) CHECK(trial.done(c1) < trial.granted(c2));
      return loses(trial);
    }));
  }
  CHECK((lost[0] > seeds / 4 && lost[0] < seeds * 6 / 10));
  // On 3.5 it takes a close race, which the model loses less often than the busy machine did.
  CHECK((lost[1] > 0 && lost[1] < lost[0]));
}

TEST_CASE("3.5 seldom loses a 2 s lease to a leader that is killed at a random phase") {
  // The conformance case, on a quieter machine: 3 of 120, whose 95% interval is 0.5% to 7%.
  const Plan killed = plan(R"toml(
duration = "11s"
etcd.version = 3.5
lock.ttl = "2s"
clients = [{start = "0.5s", hold = "1h", rounds = 1}, {start = "1.5s", hold = "1h", rounds = 1}]
faults = [{kind = "crash", target = "leader", at = "uniform(2s, 6s)"}]
)toml");
  const int lost = count_trials(killed, 1000, [](const Trial& trial) { return trial.done(c1) < never; });
  CHECK(lost > 5);
  CHECK(lost < 70);
}

TEST_CASE("a write that a follower forwards to a dead leader is lost, and times out after 7 s") {
  const Plan forwarded =
      plan(holder_and_waiter, {"etcd.endpoints=one", "clients.1.via=follower", "lock.ttl=60s",
                               "clients.1.start=2.01s", "faults.1.target=leader", "duration=10s"});
  CHECK(count_trials(forwarded, 40, [](const Trial& trial) {
          return std::abs(trial.first<facts::AttemptFailed>(c1) - 9.01) < 0.01;
        }) == 40);
}

TEST_CASE("a leader that dies just before a dead holder's lease ends more than doubles it") {
  for (const char* version : versions) {
    const Plan control = plan(holder_and_waiter, {version, "duration=3s"});
    const Spread wait = spread(60, [&](int seed) {
      const double renewed = Trial(control, seed).last_renewal(c1, 2);
      const std::string at = "faults.2.at=" + std::to_string(renewed + 4.5) + "s";
      return Trial(plan(holder_and_waiter, {version, at}), seed).granted(c2) - renewed;
    });
    // 11.57 / 12.13 to 12.30 / 12.98
    CHECK(wait.low > 11.3);
    CHECK((wait.median > 11.8 && wait.median < 12.4));
  }
}

TEST_CASE("a paused holder is overtaken, learns of it on waking, and its Unlock harms nobody") {
  const Plan paused =
      plan(holder_and_waiter, {"faults.1.kind=pause", "faults.1.for=8s", "clients.1.hold=11s"});
  for (int seed = 1; seed <= 50; ++seed) {
    const Trial trial(paused, seed);
    CHECK(trial.granted(c2) < 10);
    CHECK(std::abs(trial.done(c1) - 10) < 0.001);
    CHECK(trial.first<facts::ClaimRemoved>(NodeId::none, 10) == never);
  }
  // The first look at Done still found it open in 6 of 24.
  const Plan looks = plan(holder_and_waiter, {"faults.1.kind=pause", "faults.1.for=8s", "clients.1.hold=3s",
                                              "clients.1.on_loss=stop", "duration=11s"});
  const int wrote =
      count_trials(looks, 100, [](const Trial& trial) { return trial.result.metrics.accepted_writes > 0; });
  CHECK((wrote > 0 && wrote < 100));
}

TEST_CASE("a holder that is cut off usually learns of it only after the waiter has the lock") {
  const Plan cut =
      plan(holder_and_waiter, {"faults.1.kind=partition", "faults.1.at=uniform(2s, 8s)", "duration=15s"});
  const Spread late = spread(seeds, [&](int seed) {
    const Trial trial(cut, seed);
    return trial.done(c1) - trial.granted(c2);
  });
  // -0.73 / 0.62 / 0.95
  CHECK((late.low > -0.52 && late.low < 0));
  CHECK((late.median > 0.5 && late.median < 0.8));
  CHECK((late.high > 0.9 && late.high < 1.01));
  // 31 of 40. In the rest the deadline loop has fallen behind the send loop, and looks just after the
  // deadline.
  const int overlaps =
      count_trials(cut, seeds, [](const Trial& trial) { return trial.granted(c2) < trial.done(c1); });
  CHECK(overlaps > seeds / 2);
  CHECK(overlaps < seeds);
}

TEST_CASE(
    "a frozen leader costs about half the holders on followers a lease of 5 or 10 s, and none one of 15 s") {
  for (const char* version : versions) {
    const auto frozen = [&](std::string_view ttl, std::string_view via = "clients.1.via=follower") {
      return plan(holder_and_waiter, {version, ttl, via, "faults.1.kind=pause", "faults.1.target=leader",
                                      "etcd.endpoints=one", "duration=19s"});
    };
    const auto loses = [](const Trial& trial) { return trial.done(c1) < never; };
    // Of 42: 22 and 26; 18 and 20; none.
    const int of_5 = count_trials(frozen("lock.ttl=5s"), seeds, loses);
    const int of_10 = count_trials(frozen("lock.ttl=10s"), seeds, loses);
    CHECK((of_5 > seeds * 45 / 100 && of_5 < seeds * 70 / 100));
    CHECK((of_10 > seeds * 25 / 100 && of_10 < of_5));

    const Plan outlasts = frozen("lock.ttl=15s");
    const Spread gap = spread(seeds, [&](int seed) {
      const Trial trial(outlasts, seed);
      CHECK_FALSE(loses(trial));
      return trial.first<facts::DeadlineMoved>(c1, 2) - trial.last_renewal(c1, 2);
    });
    // 12.5 to 13.0: the renewal period, the relay's timeout, and the wait before a new stream.
    CHECK((gap.high > 12.5 && gap.high < 13.05));
    CHECK(count_trials(frozen("lock.ttl=15s", "clients.1.via=leader"), 20, loses) == 20);
  }
}

TEST_CASE("a Lock that times out while both followers are frozen usually leaves its key") {
  const Plan control = plan("etcd-orphan-key", {"duration=1s"});
  int orphans = 0;
  for (int seed = 1; seed <= 40; ++seed) {
    const std::size_t leader = sim::index(Trial(control, seed).first_leader());
    const std::string scenario = R"(
      duration = "50s"
      lock.ttl = "60s"
      etcd.endpoints = "one"
      clients = [{start = "1.1s", rounds = 1, via = "leader", when_down = "fail-fast", clean_up = false},
                 {start = "15s", rounds = 1}]
      faults = [{kind = "pause", at = "1s", for = "8s", target = ["s)" +
                                 std::to_string((leader + 1) % 3 + 1) + R"(", "s)" +
                                 std::to_string((leader + 2) % 3 + 1) + R"("]}])";
    const Trial trial(plan(scenario), seed);
    CHECK(std::abs(trial.first<facts::GaveUp>(c1) - 8.1) < 0.01);
    orphans += trial.granted(c2) == never ? 1 : 0;
  }
  CHECK(orphans > 20);  // 4 of 5
}

TEST_CASE("an acquire takes one request, and behind a holder four, or five from 3.5") {
  for (const auto& [version, requests] : {std::pair(versions[0], 4U), {versions[1], 5U}}) {
    const Trial trial(plan(holder_and_waiter, {version, "clients.1.hold=1s"}), 1);
    CHECK(trial.all<facts::Asked>(c1).size() == 1);
    CHECK(trial.all<facts::Asked>(c2).size() == requests);
    // The store starts at revision 1, and neither grants nor empty entries move it.
    CHECK(trial.result.grants.at(0).token == 2);
    CHECK(trial.result.grants.at(1).token == 3);
  }
}

}  // namespace
}  // namespace locksim::etcd::test
