// The client policy, and a client's orderly stop.

#include <doctest/doctest.h>

#include <set>
#include <string_view>

#include "tests/protocols/zookeeper/timeline.hpp"

namespace locksim::zookeeper {
namespace {

TEST_CASE("a stopped client closes its session, and a killed one leaves it to expire") {
  // c2 gives its wait up and leaves its node in front of c3's.
  constexpr std::string_view leftover = R"(
    duration = "25s"
    clients = [{ hold = "2s", rounds = 1 },
               { start = "0.5s", rounds = 1, acquire_timeout = "0.5s", clean_up = false },
               { start = "1.5s", rounds = 1 }]
    faults = [{ kind = "stop", target = "c2", at = "3s" }])";
  for (const char* via : {"clients.2.via=leader", "clients.2.via=follower"}) {
    const Timeline stopped(test::plan(leftover, "zookeeper", {via}), 1);
    CHECK(stopped.first("Granted", 3) < 0.1);
    CHECK(stopped.first("LeaseExpired") == never);
  }
  CHECK(Timeline(test::plan(leftover, "zookeeper", {"faults.1.kind=crash"}), 1).first("Granted", 3) > 6);
}

TEST_CASE("with a session for each acquire, every grant has its own, and none expires") {
  const auto sessions = [](std::string_view policy) {
    std::set<LeaseId> leases;
    const Plan plan = test::plan(R"(
      duration = "40s"
      clients = [{ count = 2, rounds = 3 }])",
                                 "zookeeper", {policy});
    test::play(plan, 1, [&leases](const sim::Record& record) {
      if (const auto* granted = record.payload.get_if<facts::Granted>()) leases.insert(*granted->grant.lease);
      if (record.payload.is<facts::LeaseExpired>()) FAIL_CHECK("a session was left to expire");
    });
    return leases.size();
  };
  CHECK(sessions("clients.1.lease_per_acquire=false") == 2);
  CHECK(sessions("clients.1.lease_per_acquire=true") == 6);
}

TEST_CASE("a deadline below the timeout stops a holder that is cut off, and no other") {
  const Plan plan = test::plan("zookeeper-loss-on-lost", "zookeeper", {"clients.1.give_up_after=9s"});
  CHECK(test::count_violated(plan, 20, Property::mutual_exclusion) == 0);
  // Its last request went out with its acquire, 2 s before the cut.
  CHECK(Timeline(plan, 1).first("LossReported") == doctest::Approx(7).epsilon(0.01));
  const Plan calm =
      test::plan("zookeeper-loss-on-lost", "zookeeper", {"clients.1.give_up_after=4s", "faults.1="});
  CHECK(Timeline(calm, 1).first("LossReported") == never);
  // A follower that has lost its leader goes on answering.
  const Plan fooled = test::plan("zookeeper-cut-follower", "zookeeper", {"clients.1.give_up_after=3s"});
  CHECK(test::count_violated(fooled, 10, Property::mutual_exclusion) == 10);
}

TEST_CASE(
    "an unlock that is sent once can leave an orphan, and a blind retry can delete the next holder's node") {
  // The delete goes into a link that has just gone silent, in one direction or in both.
  constexpr std::string_view silent_unlock = R"(
    duration = "60s"
    clients = [{ hold = "1s", rounds = 1, via = "s1" },
               { start = "0.5s", hold = "20s", rounds = 1, via = "s2" },
               { start = "3s", rounds = 1, via = "s2" }]
    faults = [{ kind = "partition", target = "s1", from = "c1", at = "0.9s" }])";
  const auto broken = [&](Property property, test::Overrides overrides) {
    return test::count_violated(test::plan(silent_unlock, "zookeeper", overrides), 10, property);
  };
  CHECK(broken(Property::progress, {"lock.ttl=20s", "clients.1.unlock=once"}) == 10);
  CHECK(broken(Property::progress, {"lock.ttl=20s"}) == 0);
  const std::string_view herd = "zookeeper.recipe=herd", replies_lost = "faults.1.one_way=true";
  CHECK(broken(Property::mutual_exclusion, {herd, replies_lost, "clients.1.unlock=retried"}) == 10);
  CHECK(broken(Property::mutual_exclusion, {herd, replies_lost, "clients.1.unlock=guarded"}) == 0);
  CHECK(broken(Property::mutual_exclusion, {replies_lost, "clients.1.unlock=retried"}) == 0);
}

TEST_CASE("in an outage each library runs out of retries in its own time") {
  const auto gives_up = [](test::Overrides overrides) {
    const Plan plan = test::plan(R"(
      duration = "60s"
      clients = [{ start = "2s", rounds = 1, retries = 3 }]
      faults = [{ kind = "crash", target = "servers", at = "1s" }])",
                                 "zookeeper", overrides);
    return Timeline(plan, 1).first("GaveUp") - 1;
  };
  CHECK(gives_up({"zookeeper.client=java"}) < 6.5);
  // Curator first waits 15 s for a connection.
  CHECK(gives_up({}) > 15);
  CHECK(gives_up({}) < 21.5);
  CHECK(gives_up({"clients.1.retries=20"}) > gives_up({}) + 5);
  // kazoo holds a request back until it has a connection.
  CHECK(gives_up({"zookeeper.client=kazoo"}) == never);
  CHECK(gives_up({"clients.1.retries="}) == never);
}

}  // namespace
}  // namespace locksim::zookeeper
