// Where Curator, the plain Java client and kazoo part ways.

#include <doctest/doctest.h>

#include <string_view>

#include "tests/protocols/zookeeper/timeline.hpp"

namespace locksim::zookeeper {
namespace {

// c2's link goes silent while it waits, a second before its deadline.
constexpr std::string_view silent_link = R"(
    duration = "80s"
    lock.ttl = "30s"
    clients = [{ hold = "10s", rounds = 1, via = "s2" },
               { start = "1s", rounds = 1, via = "s1", acquire_timeout = "2s" },
               { start = "4s", rounds = 1 }]
    faults = [{ kind = "partition", target = "c2", from = "s1", at = "2s" }])";

TEST_CASE("a timed-out acquire of Curator or kazoo returns only when its delete has ended") {
  const auto gives_up = [](std::string_view client) {
    return Timeline(test::plan(silent_link, "zookeeper", {client}), 1).first("GaveUp", 2);
  };
  // The client gives the silent server up after two thirds of its session's 30 s.
  CHECK(gives_up("zookeeper.client=kazoo") > 18);
  CHECK(gives_up("zookeeper.client=kazoo") < 22);
  CHECK(gives_up("zookeeper.client=curator") > 18);
  CHECK(gives_up("zookeeper.client=curator") < 22);
  CHECK(gives_up("zookeeper.client=java") == doctest::Approx(1));
}

TEST_CASE("kazoo tries its clean-up once, so a delete that a dead link swallows leaves an orphan") {
  const auto orphans = [](test::Overrides overrides) {
    return test::count_violated(test::plan(silent_link, "zookeeper", overrides), 10, Property::progress,
                                "orphan_node");
  };
  CHECK(orphans({"zookeeper.client=kazoo"}) == 10);
  CHECK(orphans({"zookeeper.client=curator"}) == 0);
  // A delete that has not gone out waits for the next connection,
  CHECK(orphans({"zookeeper.client=kazoo", "clients.2.acquire_timeout=22s", "clients.1.hold=25s"}) == 0);
  // and so does one behind a call that is still blocked: here the create.
  CHECK(orphans({"zookeeper.client=kazoo", "faults.1.at=1.0015s", "network.latency=1ms"}) == 0);
}

TEST_CASE("kazoo's back-off grows past a minute, so it is minutes late after a long outage") {
  const Plan plan = test::plan(R"(
    duration = "1h"
    zookeeper.client = "kazoo"
    clients = [{ start = "2s", rounds = 1 }]
    faults = [{ kind = "crash", target = "servers", at = "1s", for = "10m" }])",
                               "zookeeper");
  Sample late;
  for (int seed = 1; seed <= 15; ++seed) late.add(Timeline(plan, seed).first("Attached") - 600);
  CHECK(late.median() > 100);
}

TEST_CASE("kazoo's Lock sleeps about 0.1 s before it tries again") {
  // The reset catches the create on its way, and kazoo is back on another server within 50 ms.
  const Plan plan = test::plan(R"(
    duration = "3s"
    network.latency = "2ms"
    disk.fsync = "500ms"
    zookeeper.client = "kazoo"
    clients = [{ start = "1s", rounds = 1, via = "leader" }]
    faults = [{ kind = "disconnect", target = "c1", at = "1.01s" }])",
                               "zookeeper");
  for (int seed = 1; seed <= 10; ++seed) {
    const double sleep = Timeline(plan, seed).first("Asked");
    CHECK(sleep > 0.06);
    CHECK(sleep < 0.145);
  }
}

TEST_CASE("a new Java handle runs through its hosts without the random sleep") {
  // The client starts again while two servers of five are down.
  const Plan plan = test::plan(R"(
    duration = "5s"
    cluster.servers = 5
    clients = [{ rounds = 0 }]
    faults = [{ kind = "crash", target = ["s1", "s2"], at = "0.5s" },
              { kind = "crash", target = "c1", at = "0.5s", for = "2s" }])",
                               "zookeeper");
  Sample attached;
  for (int seed = 1; seed <= 40; ++seed) attached.add(Timeline(plan, seed).first("Attached") - 2);
  // Each refusal costs only the 100 ms of closing the socket.
  CHECK(attached.max() > 0.1);
  CHECK(attached.max() < 0.25);
}

TEST_CASE("Curator re-enters a lock that it has reported lost, and writes") {
  const auto lost_updates = [](test::Overrides overrides) {
    return test::count_violated(test::plan("zookeeper-outage", "zookeeper", overrides), 10,
                                Property::data_integrity);
  };
  CHECK(lost_updates({"clients.1.reenter=1"}) == 10);
  CHECK(lost_updates({"clients.1.reenter=1", "lock.reentrant=node"}) == 0);
  CHECK(lost_updates({"clients.1.reenter=1", "clients.1.on_loss=stop"}) == 0);
  CHECK(lost_updates({"clients.1.reenter=1", "zookeeper.client=kazoo"}) == 0);
}

}  // namespace
}  // namespace locksim::zookeeper
