#include <doctest/doctest.h>

#include "tests/protocols/zab/bench.hpp"

namespace locksim::zab {
namespace {

// s3 has committed 10, and dies with 11 in its own log alone. s2 takes over in epoch 2.
void leave_a_tail(Bench& bench) {
  bench.boot();
  bench.propose(3, 10);
  bench.flow();
  bench.propose(3, 11);
  bench.fsync(3);
  bench.crash(3);
  bench.wait(1s);
  REQUIRE(bench.leader() == 2);
  bench.transcript(2, 3);
}

TEST_CASE("each promise of discovery and synchronisation waits for the disk") {
  Bench bench(3);
  bench.start(1);
  bench.start(2);
  bench.flow();
  bench.hold_disk(1);
  bench.hold_disk(2);
  bench.wait(300ms);
  CHECK(bench.transcript(2, 1) == "\n> FOLLOWERINFO 0\n");

  bench.fsync(2);
  CHECK(bench.deliver(2, 1) == "LEADERINFO 1");
  CHECK(bench.deliver(1, 2).empty());
  bench.fsync(1);
  CHECK(bench.deliver(1, 2) == "ACKEPOCH 0 0x0");
  CHECK(bench.deliver(2, 1).empty());
  bench.fsync(2);
  CHECK(bench.deliver(2, 1) == "DIFF 0x0");
  CHECK(bench.deliver(2, 1) == "NEWLEADER 1");
  CHECK(bench.deliver(1, 2).empty());
  bench.fsync(1);
  CHECK(bench.leader() == 0);
  CHECK(bench.deliver(1, 2) == "ACK 0x100000000");
  CHECK(bench.leader() == 2);
  CHECK_FALSE(bench.peer(1).serving());
  CHECK(bench.deliver(2, 1) == "UPTODATE");
  CHECK(bench.peer(1).serving());
}

TEST_CASE("a follower that is behind gets a DIFF") {
  Bench bench(3);
  bench.boot();
  bench.crash(1);
  bench.propose(3, 10);
  bench.propose(3, 11);
  bench.flow();
  bench.start(1);
  bench.flow();
  CHECK(bench.transcript(3, 1) == R"(
> FOLLOWERINFO 1
< LEADERINFO 1
> ACKEPOCH -1 0x0
< DIFF 0x100000002
< PROPOSAL 0x100000001
< COMMIT 0x100000001
< PROPOSAL 0x100000002
< COMMIT 0x100000002
< NEWLEADER 1
> ACK 0x100000000
< UPTODATE
)");
  CHECK(bench.values(1) == Values{10, 11});
}

TEST_CASE("a follower with an uncommitted tail gets a TRUNC, which lasts") {
  Bench bench(3);
  leave_a_tail(bench);
  bench.start(3);
  bench.flow();
  CHECK(bench.transcript(2, 3) == R"(
> FOLLOWERINFO 1
< LEADERINFO 2
> ACKEPOCH 1 0x100000002
< TRUNC 0x100000001
< NEWLEADER 2
> ACK 0x200000000
< UPTODATE
)");
  bench.propose(2, 12);
  bench.flow();
  CHECK(bench.values(3) == Values{10, 12});
  for (const int server : {1, 2, 3}) bench.power_off(server);
  bench.boot();
  CHECK(bench.leader() == 3);
  CHECK(bench.values(3) == Values{10, 12});
}

TEST_CASE("an uncommitted tail gets a SNAP once the new epoch has entries") {
  Bench bench(3);
  leave_a_tail(bench);
  bench.propose(2, 12);
  bench.flow();
  bench.start(3);
  bench.flow();
  CHECK(bench.transcript(2, 3) == R"(
> FOLLOWERINFO 1
< LEADERINFO 2
> ACKEPOCH 1 0x100000002
< SNAP 0x200000001
< NEWLEADER 2
> ACK 0x200000000
< UPTODATE
)");
  CHECK(bench.values(3) == Values{10, 12});
}

TEST_CASE("the winner's uncommitted tail becomes committed") {
  Bench bench(3);
  bench.boot();
  bench.propose(3, 10);
  CHECK(bench.deliver(3, 1) == "PROPOSAL 0x100000001");
  bench.crash(3);
  CHECK(bench.values(1).empty());
  bench.wait(1s);
  CHECK(bench.leader() == 1);
  CHECK(bench.values(1) == Values{10});
  CHECK(bench.values(2) == Values{10});
}

TEST_CASE("a DIFF reaches back 500 commits, and beyond that it is a SNAP") {
  for (const int behind : {500, 501}) {
    Bench bench(3);
    bench.boot();
    bench.crash(1);
    for (int value = 0; value < behind; ++value) bench.propose(3, value);
    bench.flow();
    bench.start(1);
    bench.flow();
    CHECK(bench.transcript(3, 1).find(behind == 500 ? "< DIFF" : "< SNAP") != std::string::npos);
    CHECK(bench.values(1) == bench.values(3));
  }
}

TEST_CASE("a follower that joins late acknowledges the proposals in flight") {
  Bench bench(3);
  bench.boot();
  bench.crash(1);
  bench.hold_disk(2);
  bench.propose(3, 10);
  bench.flow();
  bench.start(1);
  bench.flow();
  CHECK(bench.transcript(3, 1) == R"(
> FOLLOWERINFO 1
< LEADERINFO 1
> ACKEPOCH -1 0x0
< DIFF 0x0
< PROPOSAL 0x100000001
< NEWLEADER 1
> ACK 0x100000000
> ACK 0x100000001
< UPTODATE
< COMMIT 0x100000001
)");
}

TEST_CASE("a power cut during synchronisation cannot leave the new epoch without its history") {
  Bench bench(3);
  bench.boot();
  bench.crash(1);
  bench.propose(3, 10);
  bench.flow();
  bench.crash(3);
  bench.start(1);
  bench.flow();
  bench.hold_disk(1);
  bench.wait(1s);
  bench.fsync(1);
  bench.flow();
  REQUIRE(bench.peer(1).log().last().index == 1);

  SUBCASE("before the history is on disk") {}
  SUBCASE("after that") { bench.fsync(1); }
  bench.power_off(1);
  bench.crash(2);
  bench.hold_disk(1, false);
  bench.start(1);
  CHECK(bench.peer(1).log().accepted_epoch() == 2);
  CHECK(bench.peer(1).log().current_epoch() == 1);
  bench.start(3);
  bench.wait(1s);
  CHECK(bench.values(1) == Values{10});
  CHECK(bench.peer(1).log().current_epoch() == 3);
}

TEST_CASE("a lost disk can lose a commit, and whoever still has it is told to drop it") {
  Bench bench(3);
  bench.boot();
  bench.propose(3, 10);
  bench.flow();
  bench.isolate(2);
  bench.propose(3, 11);
  bench.flow();
  REQUIRE(bench.values(1) == Values{10, 11});
  bench.wipe(3);
  bench.heal();
  bench.isolate(1);
  bench.start(3);
  bench.wait(15s);
  REQUIRE(bench.leader() == 2);
  bench.heal();
  bench.wait(15s);
  CHECK(bench.stated(1, "InvariantBroken") == 1);
  CHECK(bench.values(1) == Values{10});
}

}  // namespace
}  // namespace locksim::zab
