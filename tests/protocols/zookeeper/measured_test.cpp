// Experiments that were run on ZooKeeper 3.8.0 with Curator 5.4.0. The comments give what the real servers
// did. The bounds follow from ZooKeeper's timers, or are the range of those trials.

#include <doctest/doctest.h>

#include <string>

#include "tests/protocols/zookeeper/timeline.hpp"

namespace locksim::zookeeper {
namespace {

constexpr int seeds = 100;

// c1 holds and c2 waits. The fault comes at any phase of their pings.
Plan holder_and_waiter(std::string_view fault, test::Overrides overrides = {}) {
  const std::string scenario = R"(
    duration = "30s"
    lock.ttl = "4s"
    [[clients]]
    hold = "1h"
    rounds = 1
    [[clients]]
    start = "1s"
    rounds = 1
    [[faults]]
    name = "first"
    at = 'uniform(3s, 7s)'
  )";
  return test::plan(scenario + std::string(fault), "zookeeper", overrides);
}

constexpr std::string_view kill_holder = "kind = 'crash'\ntarget = 'holder'\n";
constexpr std::string_view kill_leader = "kind = 'crash'\ntarget = 'leader'\n";
constexpr std::string_view freeze_leader = "kind = 'pause'\ntarget = 'leader'\n";

Sample first_times(const Plan& plan, std::string_view kind, std::size_t client = 0) {
  Sample sample;
  for (int seed = 1; seed <= seeds; ++seed) sample.add(Timeline(plan, seed).first(kind, client));
  return sample;
}

TEST_CASE("a killed holder's lock passes on between 2T/3 and T plus one and a half ticks") {
  // 4.19, 4.96 and 6.34 s (least, median, most).
  const Sample stock = first_times(holder_and_waiter(kill_holder), "Granted", 2);
  CHECK(stock.min() > 2.66);
  CHECK(stock.min() < 4.19);
  CHECK(stock.median() == doctest::Approx(4.96).epsilon(0.1));
  CHECK(stock.max() > 5.9);
  CHECK(stock.max() < 7.05);

  // 6.57, 8.70 and 9.34 s.
  const auto fine = holder_and_waiter(kill_holder, {"lock.ttl=9s", "zookeeper.tick=500ms"});
  const Sample fine_ticks = first_times(fine, "Granted", 2);
  CHECK(fine_ticks.min() > 6.0);
  CHECK(fine_ticks.min() < 6.57);
  CHECK(fine_ticks.max() > 9.34);
  CHECK(fine_ticks.max() < 9.8);
}

TEST_CASE("a killed leader is replaced within a second, and the holder reconnects and keeps its lock") {
  const Plan plan = holder_and_waiter(kill_leader);
  Sample elected, suspended, back;
  int kept = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Timeline run(plan, seed);
    elected.add(run.first("LeaderElected"));
    suspended.add(run.first("SUSPENDED", 1));
    back.add(run.first("RECONNECTED", 1));
    kept += static_cast<int>(run.first("Granted", 2) == never);
  }
  // 0.48 to 0.89 s on a busy machine, of which 0.2 s is the election's last wait.
  CHECK(elected.min() > 0.2);
  CHECK(elected.max() < 0.89);
  // 0.11 to 0.20 s.
  CHECK(suspended.min() > 0.1);
  CHECK(suspended.max() < 0.2);
  // 0.49 to 2.90 s, and kept in 10 of 10.
  CHECK(back.median() > 0.49);
  CHECK(back.median() < 2.9);
  CHECK(kept >= 95);
}

TEST_CASE("five servers elect in about 0.4 s, as followers must usually call their leader twice") {
  const Plan plan = holder_and_waiter(kill_leader, {"cluster.servers=5", "duration=9s"});
  // A median of 0.42 s in 60 trials.
  CHECK(first_times(plan, "LeaderElected").median() == doctest::Approx(0.42).epsilon(0.15).scale(0));
}

TEST_CASE("five servers can split when the best one's vote is forgotten, and then wait out initLimit") {
  // Seen once on real servers. With votes that go out at once it is common enough to count.
  const auto splits = [](std::string_view servers) {
    const Plan plan = holder_and_waiter(kill_leader, {servers, "zookeeper.vote_time=0s", "faults.1.at=2s"});
    int count = 0;
    for (int seed = 1; seed <= 2 * seeds; ++seed) {
      const double elected = Timeline(plan, seed).first("LeaderElected");
      CHECK((elected < 1.5 || (elected > 20 && elected < 22)));
      count += static_cast<int>(elected > 20);
    }
    return count;
  };
  CHECK(splits("cluster.servers=5") > 0);
  CHECK(splits("cluster.servers=3") == 0);
}

TEST_CASE("a frozen leader is replaced after syncLimit, and a holder on a follower sees nothing until then") {
  const Plan plan = holder_and_waiter(freeze_leader, {"clients.1.via=follower"});
  Sample elected, suspended;
  int kept = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Timeline run(plan, seed);
    elected.add(run.first("LeaderElected"));
    suspended.add(run.first("SUSPENDED", 1));
    kept += static_cast<int>(run.first("Granted", 2) == never);
  }
  // 9.5 to 10.3 s.
  CHECK(elected.min() > 9.2);
  CHECK(elected.max() < 10.6);
  // 9.2 to 10.0 s, and kept in 12 of 12.
  CHECK(suspended.min() > 9.1);
  CHECK(suspended.max() < 10.11);
  CHECK(kept >= 90);
}

TEST_CASE("a holder on the frozen leader loses a short session and keeps a long one") {
  const Plan brief = holder_and_waiter(freeze_leader, {"clients.1.via=leader"});
  // SUSPENDED after 1.5 to 2.4 s, LOST after 5.6 to 6.4 s, and kept in 0 of 6.
  const Sample suspended = first_times(brief, "SUSPENDED", 1);
  CHECK(suspended.min() > 1.4);
  CHECK(suspended.max() < 2.8);
  CHECK(first_times(brief, "LOST", 1).median() == doctest::Approx(suspended.median() + 4));
  CHECK(first_times(brief, "Granted", 2).max() < never);

  // SUSPENDED after 18.1 to 19.7 s, and kept in 4 of 4.
  const Plan patient = holder_and_waiter(
      freeze_leader, {"clients.1.via=leader", "lock.ttl=30s", "faults.1.for=26s", "duration=60s"});
  const Sample late = first_times(patient, "SUSPENDED", 1);
  CHECK(late.min() > 10);
  CHECK(late.max() < 20.11);
  CHECK(first_times(patient, "Granted", 2).min() == never);
}

TEST_CASE("a paused holder hears of its loss only after it resumes") {
  const Plan plan = holder_and_waiter("kind = 'pause'\ntarget = 'holder'\nfor = '8s'");
  // 3.07 to 5.33 s.
  const Sample passed_on = first_times(plan, "Granted", 2);
  CHECK(passed_on.median() > 3.07);
  CHECK(passed_on.median() < 5.33);
  // 0.10 to 0.12 s after it resumes.
  const Sample suspended = first_times(plan, "SUSPENDED", 1);
  CHECK(suspended.min() >= 8.1);
  CHECK(suspended.max() < 8.12);
  // 0.30 to 1.10 s after.
  CHECK(first_times(plan, "LOST", 1).max() < 9.12);
}

TEST_CASE("a new leader gives a dead holder's session its whole timeout again") {
  const std::string faults =
      std::string(kill_holder) + "[[faults]]\nafter = 'first'\nat = '6s'\n" + std::string(kill_leader);
  const Plan plan = holder_and_waiter(faults, {"lock.ttl=10s"});
  Sample after_fault, after_election;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Timeline run(plan, seed);
    after_fault.add(run.first("Granted", 2));
    after_election.add(run.first("Granted", 2) - run.first("LeaderElected"));
  }
  // 16.8 to 18.5 s, which is 10.1 to 11.8 s after the election.
  CHECK(after_fault.median() > 16.8);
  CHECK(after_fault.median() < 18.5);
  CHECK(after_election.min() > 10);
  CHECK(after_election.max() < 12.05);
}

TEST_CASE("after an outage the Java client keeps its session, Curator never does, and kazoo seldom") {
  const auto outage = [](std::string_view client) {
    return holder_and_waiter("kind = 'crash'\ntarget = 'servers'\nfor = '15s'", {client, "duration=60s"});
  };
  const auto kept = [](const Plan& plan) {
    return seeds - test::count_violated(plan, seeds, Property::mutual_exclusion);
  };
  // 4 of 4, 0 of 4 and 0 of 4.
  CHECK(kept(outage("zookeeper.client=java")) == seeds);
  CHECK(kept(outage("zookeeper.client=curator")) == 0);
  CHECK(kept(outage("zookeeper.client=kazoo")) < seeds / 2);
  // 4.1 to 5.2 s.
  const Sample lost = first_times(outage("zookeeper.client=curator"), "LOST", 1);
  CHECK(lost.min() >= 4.1);
  CHECK(lost.max() < 5.2);
}

TEST_CASE("an uncontended acquire takes two requests, or five if the parent is missing") {
  constexpr std::string_view alone = "duration = '2s'\n[[clients]]\nrounds = 1";
  CHECK(test::play(test::plan(alone, "zookeeper")).metrics.acquire_requests == 2);
  CHECK(test::play(test::plan(alone, "zookeeper", {"zookeeper.parent=container"})).metrics.acquire_requests ==
        5);

  const auto latency = [&](std::string_view via) {
    const Plan plan = test::plan(alone, "zookeeper", {via, "network.latency=1ms", "disk.fsync=5ms"});
    const GrantRecord grant = test::play(plan).grants.at(0);
    return grant.granted - grant.requested;
  };
  // Two round trips to the server, one to the quorum and an fsync; and one more by way of a follower.
  CHECK(latency("clients.1.via=leader") == 11ms);
  CHECK(latency("clients.1.via=follower") == 13ms);
}

TEST_CASE("a follower cut from its leader leaves two running holders for seconds") {
  const Plan plan = holder_and_waiter(
      "kind = 'partition'\ntarget = 'holder-server'\nfrom = 'leader'",
      {"clients.1.via=follower", "clients.2.via=leader", "clients.1.on_loss=stop", "clients.2.hold=1h"});
  Sample passed_on, suspended, overlap;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Timeline run(plan, seed);
    passed_on.add(run.first("Granted", 2));
    suspended.add(run.first("SUSPENDED", 1));
    overlap.add(seconds(run.result.metrics.longest_overlap));
  }
  // 3.3 to 5.8 s; 9.1 to 10.1 s; and two holders for 4.3 to 6.4 s, in 6 of 6.
  CHECK(passed_on.median() > 3.3);
  CHECK(passed_on.median() < 5.8);
  CHECK(suspended.min() > 9.1);
  CHECK(suspended.max() < 10.11);
  CHECK(overlap.min() > 4);
  CHECK(overlap.median() > 4.3);
  CHECK(overlap.median() < 6.4);
}

TEST_CASE("a waiter that wins on an abandoned session's node is never told of its loss") {
  const Plan plan = test::plan("zookeeper-abandoned-session", "zookeeper");
  Sample alone;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Timeline run(plan, seed);
    CHECK(run.first("RECONNECTED", 2) < run.first("Granted", 2));
    CHECK(run.first("LossReported", 2) == never);
    alone.add(run.first("Granted", 3) - run.first("Granted", 2));
  }
  // 7.2 to 8.7 s.
  CHECK(alone.median() > 6);
  CHECK(alone.max() < 10);
}

}  // namespace
}  // namespace locksim::zookeeper
