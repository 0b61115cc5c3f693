#include <doctest/doctest.h>

#include "tests/support/play.hpp"

namespace locksim::zookeeper {
namespace {

constexpr int remedy_seeds = 40;

// The built-in scenario breaks the property on every seed, and with the remedy on none.
void check_remedy(std::string_view name, Property property, test::Overrides remedy) {
  CAPTURE(name);
  CHECK(test::count_violated(test::plan(name, "zookeeper"), remedy_seeds, property) == remedy_seeds);
  const Plan mended = test::plan(name, "zookeeper", remedy);
  CHECK(test::count_violated(mended, remedy_seeds, property) == 0);
  CHECK(test::play(mended).exercised());
}

TEST_CASE("fencing with the czxid protects the data from a paused holder") {
  check_remedy("zookeeper-pause", Property::data_integrity, {"resource.guard=fence"});
}

TEST_CASE("behind a cut follower, a long timeout or fencing helps") {
  check_remedy("zookeeper-cut-follower", Property::data_integrity, {"resource.guard=fence"});
  check_remedy("zookeeper-cut-follower", Property::mutual_exclusion, {"lock.ttl=20s", "clients.1.hold=1m"});
}

TEST_CASE("a protected create finds the node whose answer was lost") {
  check_remedy("zookeeper-lost-create", Property::progress, {"zookeeper.protected_create=true"});
  check_remedy("zookeeper-lost-create", Property::progress,
               {"zookeeper.protected_create=true", "zookeeper.recipe=herd"});
}

TEST_CASE("a sync lets the look-up see a pending create, whichever server the client has moved to") {
  for (const char* via : {"clients.2.via=leader", "clients.2.via=follower"}) {
    CAPTURE(via);
    const Plan plan =
        test::plan("zookeeper-late-create", "zookeeper", {"zookeeper.sync_before_list=true", via});
    CHECK(test::count_violated(plan, remedy_seeds, Property::progress) == 0);
  }
}

TEST_CASE("deleting the node on giving up keeps the queue moving") {
  check_remedy("zookeeper-abandoned-wait", Property::progress, {"clients.2.clean_up=true"});
}

TEST_CASE("checking the owner rejects an abandoned session's node") {
  check_remedy("zookeeper-abandoned-session", Property::mutual_exclusion, {"zookeeper.check_owner=true"});
}

TEST_CASE("a waiter that misses its own node starts again") {
  check_remedy("zookeeper-missing-node", Property::mutual_exclusion, {"zookeeper.check_own_node=true"});
}

TEST_CASE("a downgrade in place keeps a queued writer out") {
  check_remedy("zookeeper-downgrade", Property::mutual_exclusion, {"zookeeper.downgrade=in-place"});
  const Plan fenced = test::plan("zookeeper-downgrade", "zookeeper",
                                 {"zookeeper.downgrade=in-place", "resource.guard=fence"});
  CHECK(test::play(fenced).metrics.accepted_writes == 2);
}

TEST_CASE("a reader that watches earlier writers only cannot deadlock") {
  check_remedy("zookeeper-later-writer", Property::progress, {"zookeeper.reader_watches=nearest"});
  check_remedy("zookeeper-later-writer", Property::progress, {"zookeeper.reader_watches=earliest"});
}

TEST_CASE("stopping on SUSPENDED comes before the expiry") {
  check_remedy("zookeeper-loss-on-lost", Property::mutual_exclusion, {"zookeeper.loss_on=suspended"});
}

TEST_CASE("so does LOST, at an expiration percent of 30") {
  check_remedy("zookeeper-expiration-percent", Property::mutual_exclusion,
               {"zookeeper.expiration_percent=30"});
  check_remedy("zookeeper-expiration-percent", Property::mutual_exclusion, {"zookeeper.loss_on=suspended"});
}

TEST_CASE("a latch that checks the owner does not lead on its old node") {
  check_remedy("zookeeper-leader-latch", Property::mutual_exclusion, {"zookeeper.check_owner=true"});
}

TEST_CASE("a new parent numbers its nodes in order") {
  check_remedy("zookeeper-sequence-overflow", Property::mutual_exclusion, {"zookeeper.first_sequence=0"});
}

TEST_CASE("the plain Java client of 3.8 keeps its lock through an outage") {
  check_remedy("zookeeper-outage", Property::mutual_exclusion, {"zookeeper.client=java"});
  const Plan later =
      test::plan("zookeeper-outage", "zookeeper", {"zookeeper.client=java", "zookeeper.self_expiry=true"});
  CHECK(test::count_violated(later, 10, Property::mutual_exclusion) == 10);
}

TEST_CASE("a session shorter than the gap between elections expires") {
  check_remedy("zookeeper-fresh-timeout", Property::progress, {"lock.ttl=4s"});
}

TEST_CASE("five voters survive what three voters and two observers do not") {
  check_remedy("zookeeper-observers", Property::progress, {"cluster.servers=5", "zookeeper.observers=0"});
}

TEST_CASE("majority quorums keep one history") {
  check_remedy("zookeeper-small-quorum", Property::consensus, {"cluster.quorum=majority"});
}

TEST_CASE("the czxid keeps rising when the parent is swept away") {
  const Metrics metrics =
      test::play(test::plan("zookeeper-sequence-token", "zookeeper", {"zookeeper.token=czxid"})).metrics;
  CHECK(metrics.token_regressions == 0);
  CHECK(metrics.accepted_writes == 4);
}

}  // namespace
}  // namespace locksim::zookeeper
