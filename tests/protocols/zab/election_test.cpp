#include <doctest/doctest.h>

#include "tests/protocols/zab/bench.hpp"

namespace locksim::zab {
namespace {

TEST_CASE("among equal histories the highest id wins, after 200 ms of quiet") {
  Bench bench(3);
  for (const int server : {1, 2, 3}) bench.start(server);
  bench.wait(199ms);
  for (const int server : {1, 2, 3}) CHECK(bench.peer(server).state() == PeerState::looking);
  bench.wait(1ms);
  CHECK(bench.peer(3).state() == PeerState::leading);
  bench.wait(100ms);
  CHECK(bench.leader() == 3);
  CHECK(bench.peer(1).serving());
}

TEST_CASE("a better vote during the last wait reopens the election") {
  Bench bench(3);
  bench.start(1);
  bench.start(2);
  bench.wait(150ms);
  bench.start(3);
  bench.wait(1s);
  CHECK(bench.leader() == 3);
}

TEST_CASE("a longer log beats a higher id") {
  Bench bench(3);
  bench.boot();
  bench.cut(3, 2);
  bench.propose(3, 10);
  bench.flow();
  bench.crash(3);
  bench.heal();
  bench.wait(1s);
  CHECK(bench.leader() == 1);
  CHECK(bench.values(2) == Values{10});
}

TEST_CASE("a later epoch beats a longer log") {
  Bench bench(3);
  bench.boot();
  bench.propose(3, 10);
  bench.flow();
  bench.propose(3, 11);
  bench.crash(3);
  bench.wait(1s);
  bench.crash(2);
  bench.start(3);
  bench.wait(2s);
  CHECK(bench.leader() == 1);
  CHECK(bench.values(3) == Values{10});
}

TEST_CASE("a returning server does not unseat a working leader") {
  Bench bench(3);
  bench.start(1);
  bench.start(2);
  bench.wait(1s);
  bench.start(3);
  bench.flow();
  CHECK(bench.leader() == 2);
  CHECK(bench.peer(3).serving());
  CHECK(bench.stated(2, "LeaderElected") == 1);
}

TEST_CASE("followers' word for a leader is not enough") {
  Bench bench(5);
  bench.boot();
  bench.crash(1);
  bench.cut(1, 5);
  bench.start(1);
  bench.wait(5s);
  CHECK(bench.peer(1).state() == PeerState::looking);
  bench.heal();
  bench.wait(5s);
  CHECK(bench.peer(1).serving());
}

TEST_CASE("a minority elects nobody, and observers do not make up a quorum") {
  Bench bench(3, 2);
  for (const int server : {1, 4, 5}) bench.start(server);
  bench.wait(100s);
  CHECK(bench.peer(1).state() == PeerState::looking);
  bench.start(2);
  bench.wait(61s);
  CHECK(bench.leader() == 2);
  CHECK(bench.peer(5).state() == PeerState::observing);
}

TEST_CASE("a follower leaves a dead leader at once, and a silent one after syncLimit") {
  Bench bench(3);
  bench.boot();
  SUBCASE("dead") {
    bench.crash(3);
    bench.flow();
  }
  SUBCASE("silent") {
    bench.wait(1s);
    bench.isolate(3);
    bench.wait(8s);
    CHECK(bench.peer(1).serving());
    bench.wait(2s);
  }
  CHECK(bench.stated(1, "ElectionStarted") == 2);
  bench.wait(3s);
  CHECK(bench.leader() == 2);
}

TEST_CASE("quorums that need not meet let two leaders commit different histories") {
  Bench bench(4, 0, 2);
  bench.boot();
  for (const int near : {1, 2}) {
    for (const int far : {3, 4}) bench.cut(near, far);
  }
  bench.wait(15s);
  bench.propose(2, 20);
  bench.propose(4, 40);
  bench.flow();
  CHECK(bench.values(1) == Values{20});
  CHECK(bench.values(3) == Values{40});
}

}  // namespace
}  // namespace locksim::zab
