#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "tests/support/play.hpp"

namespace locksim::zookeeper {
namespace {

void weather(int runs, test::Overrides overrides) {
  std::ostringstream text;
  text << std::ifstream("tests/protocols/zookeeper/storm.toml").rdbuf();
  const Plan plan = test::plan(text.str(), "zookeeper", overrides);
  std::uint64_t elections = 0;
  for (int seed = 1; seed <= runs; ++seed) {
    CAPTURE(seed);
    const Result result = test::play(plan, seed);
    CHECK_FALSE(result.violated(Property::consensus));
    CHECK(result.grants.back().granted >= TrueTime(230s));
    elections += result.metrics.elections;
  }
  CHECK(elections > 2U * runs);
}

TEST_CASE("three servers keep one history through every fault, and recover") { weather(60, {}); }

TEST_CASE("so do five") { weather(40, {"cluster.servers=5"}); }

TEST_CASE("so do other ensembles, clients and recipes") {
  weather(15, {"cluster.servers=1", "zookeeper.client=java"});
  weather(15, {"cluster.servers=2", "zookeeper.observers=2", "zookeeper.client=kazoo"});
  weather(15, {"cluster.quorum=all", "zookeeper.recipe=herd"});
  weather(15, {"network.latency=0s", "disk.fsync=0s", "zookeeper.parent=container"});
  weather(15, {"clients.1.mode=downgrade", "clients.1.read_chance=0.3", "zookeeper.check_owner=true"});
  weather(10, {"zookeeper.recipe=latch", "zookeeper.self_expiry=true", "clients.1.on_loss=stop"});
  weather(10, {"zookeeper.first_sequence=2147483630", "clients.1.read_chance=0.3"});
  weather(10, {"clients.1.lease_per_acquire=true", "clients.1.retries=1", "clients.2.give_up_after=3s"});
}

}  // namespace
}  // namespace locksim::zookeeper
