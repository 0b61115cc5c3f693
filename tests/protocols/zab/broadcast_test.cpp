#include <doctest/doctest.h>

#include "tests/protocols/zab/bench.hpp"

namespace locksim::zab {
namespace {

TEST_CASE("a proposal commits once it is on a quorum's disks") {
  Bench bench(3);
  bench.boot();
  bench.propose(3, 10);
  CHECK(bench.deliver(3, 1) == "PROPOSAL 0x100000001");
  CHECK(bench.deliver(1, 3).empty());
  bench.fsync(1);
  CHECK(bench.deliver(1, 3) == "ACK 0x100000001");
  CHECK(bench.values(3).empty());

  SUBCASE("the leader's own") { bench.fsync(3); }
  SUBCASE("or both followers'") {
    CHECK(bench.deliver(3, 2) == "PROPOSAL 0x100000001");
    bench.fsync(2);
    CHECK(bench.deliver(2, 3) == "ACK 0x100000001");
  }
  CHECK(bench.values(3) == Values{10});
  CHECK(bench.values(1).empty());
  CHECK(bench.deliver(3, 1) == "COMMIT 0x100000001");
  CHECK(bench.values(1) == Values{10});
}

TEST_CASE("one fsync covers all that queued up during the one before") {
  Bench bench(3);
  bench.boot();
  bench.hold_disk(1);
  bench.hold_disk(2);
  for (const int value : {10, 11, 12}) bench.propose(3, value);
  bench.flow();
  bench.fsync(1);
  bench.flow();
  CHECK(bench.values(3) == Values{10});
  bench.fsync(1);
  bench.flow();
  CHECK(bench.values(3) == Values{10, 11, 12});
}

TEST_CASE("an observer is told only of commits, and acknowledges none") {
  Bench bench(3, 1);
  bench.boot();
  bench.cut(3, 1);
  bench.cut(3, 2);
  bench.propose(3, 10);
  bench.flow();
  CHECK(bench.values(3).empty());
  bench.heal();
  bench.flow();
  CHECK(bench.transcript(3, 4) == "\n< INFORM 0x100000001\n");
  CHECK(bench.values(4) == Values{10});
}

TEST_CASE("a follower that answers pings but no proposal is dropped after syncLimit") {
  Bench bench(3);
  bench.boot();
  bench.hold_disk(1);
  bench.wait(30s);
  bench.propose(3, 10);
  bench.wait(9s);
  CHECK(bench.peer(1).serving());
  bench.wait(2s);
  CHECK_FALSE(bench.peer(1).serving());
  CHECK(bench.leader() == 3);
  bench.hold_disk(1, false);
  bench.flow();
  CHECK(bench.peer(1).serving());
}

TEST_CASE("a leader without followers steps down at its next tick") {
  Bench bench(3);
  bench.boot();
  bench.crash(1);
  bench.crash(2);
  bench.flow();
  CHECK(bench.leader() == 3);
  bench.wait(2s);
  CHECK(bench.leader() == 0);
  CHECK(bench.stated(3, "LeaderSteppedDown") == 1);
}

TEST_CASE("a power cut everywhere loses nothing that was committed, across snapshots too") {
  Bench bench(3);
  bench.boot();
  Values all;
  for (int value = 0; value < 1100; ++value) {
    bench.propose(3, all.emplace_back(value));
    if (value % 7 == 0) bench.flow();
  }
  bench.flow();
  bench.propose(3, -1);
  for (const int server : {1, 2, 3}) bench.power_off(server);
  bench.boot();
  for (const int server : {1, 2, 3}) CHECK(bench.values(server) == all);
}

}  // namespace
}  // namespace locksim::zab
