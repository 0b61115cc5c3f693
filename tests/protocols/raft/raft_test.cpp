#include <doctest/doctest.h>

#include <ostream>

#include "tests/protocols/raft/group.hpp"

namespace locksim::raft::test {
namespace {

using Terms = std::vector<Term>;

// The paper's Raft, in which a test can make any member stand at any time.
constexpr Config plain{.pre_vote = false, .check_quorum = false};
constexpr Command command{1, 2, 3, 4};

TEST_CASE("an election and its first commit, message by message") {
  Group group(3, {});
  group[1].campaign();
  CHECK(group.deliver(1, 2) == "MsgPreVote term=1 last_index=0 last_term=0");
  CHECK(group.term(2) == 0);
  CHECK(group.deliver(2, 1) == "MsgPreVoteResp term=1 granted");
  CHECK(group.deliver(1, 2) == "MsgVote term=1 last_index=0 last_term=0");
  CHECK(group.deliver(2, 1) == "MsgVoteResp term=1 granted");
  CHECK(group[1].role() == Role::leader);
  CHECK(group.deliver(1, 2) == "MsgApp term=1 previous_index=0 previous_term=0 entries=1 commit=0");
  CHECK(group.commit(1) == 0);
  CHECK(group.deliver(2, 1) == "MsgAppResp term=1 index=1");
  CHECK(group.commit(1) == 1);
  CHECK(group.deliver(1, 2) == "MsgApp term=1 previous_index=1 previous_term=1 entries=0 commit=1");
  CHECK(group.commit(2) == 1);
}

TEST_CASE("an election timeout is any whole number of ticks from 10 to 19") {
  std::set<int> seen;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Raft raft({.self = Group::id(1), .members = 3, .quorum = 2}, sim::Random(seed));
    int ticks = 0;
    for (; raft.role() == Role::follower; ++ticks) raft.tick();
    seen.insert(ticks);
  }
  CHECK(seen == std::set{10, 11, 12, 13, 14, 15, 16, 17, 18, 19});
}

TEST_CASE("a member votes once in a term, across a restart too") {
  Group group(3, plain);
  group[1].campaign();
  group[3].campaign();
  group.deliver(1, 2);
  group.restart(2);
  group.deliver(3, 2);
  CHECK(group.deliver(2, 1) == "MsgVoteResp term=1 granted");
  CHECK(group.deliver(2, 3) == "MsgVoteResp term=1");
}

TEST_CASE("a vote goes only to a log that is at least as up to date") {
  Group group(4, plain, {{1, 2}, {1, 1, 1}, {1, 2}, {1, 2, 2}});
  group[1].campaign();
  for (const int voter : {2, 3, 4}) group.deliver(1, voter);
  CHECK(group.deliver(2, 1) == "MsgVoteResp term=3 granted");
  CHECK(group.deliver(3, 1) == "MsgVoteResp term=3 granted");
  CHECK(group.deliver(4, 1) == "MsgVoteResp term=3");
}

TEST_CASE("a term, a vote and an entry must be synced, and a commit index need not") {
  Raft raft({.self = Group::id(2), .members = 3, .quorum = 2}, {});
  const auto must_sync = [&](sim::View message) {
    Ready ready;
    raft.step(Group::id(1), message);
    raft.take_ready(ready);
    return ready.must_sync;
  };
  CHECK_FALSE(must_sync(MsgPreVote{1, {}}));
  CHECK(must_sync(MsgVoteResp{1, false}));
  CHECK(must_sync(MsgVote{1, {}}));
  CHECK(must_sync(MsgApp{{1, {}, 0}, {1, command}}));
  CHECK_FALSE(must_sync(MsgHeartbeat{1, 1, 0}));
  CHECK(raft.hard_state().commit == 1);
}

TEST_CASE("a member that was cut off deposes the leader only without PreVote") {
  for (const bool pre_vote : {false, true}) {
    Group group(3, {.pre_vote = pre_vote});
    group.elect(1, {1, 2, 3});
    group.tick(3, 60);
    group.lose_all();
    group.tick(1, 1);
    group.settle({1, 2, 3});
    CHECK((group[1].role() == Role::leader) == pre_vote);
    CHECK((group.term(1) == 1) == pre_vote);
  }
}

TEST_CASE("a follower ignores candidates until its leader has been silent for an election timeout") {
  Group group(3, {});
  group.elect(1, {1, 2, 3});
  group.tick(2, 9);
  group.elect(3, {2, 3});
  CHECK(group[3].role() == Role::pre_candidate);
  group.tick(2, 1);
  group.lose_all();
  group.elect(3, {2, 3});
  CHECK(group[3].role() == Role::leader);
}

TEST_CASE("a leader steps down at the first check that finds no quorum") {
  Group group(3, {});
  group.elect(1, {1, 2, 3});
  group.tick(1, 19);
  CHECK(group[1].role() == Role::leader);
  group.tick(1, 1);
  CHECK(group[1].role() == Role::follower);
  CHECK(group.term(1) == 1);
}

// Up to the paper's figure 8 (c): s1 leads term 3, and entry 2, of term 1, is on s1, s2 and s3.
Group figure_8() {
  Group group(5, {.pre_vote = false, .check_quorum = false, .max_batch = 1});
  const auto collect_votes = [&](int candidate, int a, int b) {
    group[candidate].campaign();
    for (const int voter : {a, b}) {
      group.deliver(candidate, voter);
      group.deliver(voter, candidate);
    }
  };
  group.elect(1, {1, 2, 3, 4, 5});
  group[1].propose(command);
  group.settle({1, 2});
  collect_votes(5, 3, 4);
  group.lose_all();
  REQUIRE(group.terms(5) == Terms{1, 2});

  group.restart(1);
  group.elect(1, {});
  collect_votes(1, 2, 3);
  REQUIRE(group[1].role() == Role::leader);
  group.deliver(1, 2);
  CHECK(group.deliver(2, 1) == "MsgAppResp term=3 index=3");
  group.deliver(1, 3);
  CHECK(group.deliver(3, 1) == "MsgAppResp term=3 index=2 rejected hint_index=1 hint_term=1");
  CHECK(group.deliver(1, 3) == "MsgApp term=3 previous_index=1 previous_term=1 entries=1 commit=1");
  CHECK(group.deliver(3, 1) == "MsgAppResp term=3 index=2");
  return group;
}

TEST_CASE("figure 8: an earlier term's entry on a majority is not committed, and can be replaced") {
  Group group = figure_8();
  CHECK(group.terms(3) == Terms{1, 1});
  CHECK(group.commit(1) == 1);
  group.lose_all();
  group.restart(5);
  group.elect(5, {});
  group.elect(5, {2, 3, 4, 5});
  for (const int member : {2, 3, 4, 5}) CHECK(group.terms(member) == Terms{1, 2, 4});
  CHECK(group.commit(5) == 3);
}

TEST_CASE("figure 8: an entry of the leader's own term commits it, and then the rival cannot win") {
  Group group = figure_8();
  group.settle({1, 2, 3});
  CHECK(group.commit(1) == 3);
  group.restart(5);
  group.elect(5, {});
  group.elect(5, {2, 3, 4, 5});
  CHECK(group[5].role() != Role::leader);
}

TEST_CASE("figure 7: a leader repairs every log, sooner if it skips whole terms") {
  const std::vector<Terms> logs{
      {1, 1, 1, 4, 4, 5, 5, 6, 6, 6},    {1, 1, 1, 4, 4, 5, 5, 6, 6},          {1, 1, 1, 4},
      {1, 1, 1, 4, 4, 5, 5, 6, 6, 6, 6}, {1, 1, 1, 4, 4, 5, 5, 6, 6, 6, 7, 7}, {1, 1, 1, 4, 4, 4, 4},
      {1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3}};
  const auto messages = [&](bool skip_terms) {
    Group group(7, {.pre_vote = false, .skip_terms = skip_terms}, logs);
    group.elect(1, {});
    group[1].campaign();
    const int delivered = group.settle({1, 2, 3, 4, 5, 6, 7});
    for (int member = 1; member <= 7; ++member) {
      CHECK(group.terms(member) == Terms{1, 1, 1, 4, 4, 5, 5, 6, 6, 6, 8});
      CHECK(group.commit(member) == 11);
    }
    return delivered;
  };
  CHECK(messages(true) < messages(false));
}

TEST_CASE("a late copy of an append cuts nothing off") {
  Group group(3, plain, {{}, {1, 1, 1}});
  group[2].step(Group::id(1), MsgApp{{1, {}, 0}, {1, {}}});
  CHECK(group.terms(2) == Terms{1, 1, 1});
  CHECK(group.deliver(2, 1) == "MsgAppResp term=1 index=1");
}

TEST_CASE("a heartbeat commits only what the follower shares, and its answer restarts replication") {
  Group group(3, plain);
  group.elect(1, {1, 2, 3});
  group[1].propose(command);
  group.settle({1, 2});
  group.tick(1, 1);
  CHECK(group.deliver(1, 2) == "MsgHeartbeat term=1 commit=2");
  CHECK(group.deliver(1, 3) == "MsgHeartbeat term=1 commit=1");
  group.settle({1, 3});
  CHECK(group.commit(3) == 2);
}

TEST_CASE("appends are pipelined up to the limit, and the rest follow in one") {
  Group group(2, {.max_inflight = 2});
  group.elect(1, {1, 2});
  for (int count = 0; count < 5; ++count) group[1].propose(command);
  CHECK(group.deliver(1, 2) == "MsgApp term=1 previous_index=1 previous_term=1 entries=1 commit=1");
  CHECK(group.deliver(1, 2) == "MsgApp term=1 previous_index=2 previous_term=1 entries=1 commit=1");
  CHECK(group.deliver(1, 2).empty());
  group.deliver(2, 1);
  CHECK(group.deliver(1, 2) == "MsgApp term=1 previous_index=3 previous_term=1 entries=3 commit=2");
}

TEST_CASE("a proposal waits for a leader, is forwarded once, and can be withdrawn") {
  Group group(3, plain);
  group[2].propose(command);
  group[2].propose({9});
  group[2].withdraw({9});
  group.elect(1, {1, 2, 3});
  REQUIRE(group.commit(2) == 2);
  CHECK(group[2].log().at(2).command == command);

  group[2].propose(command);
  group.lose_all();
  group.elect(3, {2, 3});
  CHECK(group.terms(2) == Terms{1, 1, 2});
}

TEST_CASE("a read waits for heartbeats that were sent after it") {
  Group group(3, plain);
  group.elect(1, {1, 2, 3});
  group.tick(1, 1);
  group[3].read_index(42);
  group.deliver(3, 1);
  group.deliver(1, 2);
  CHECK(group.deliver(2, 1) == "MsgHeartbeatResp term=1");
  CHECK(group.deliver(1, 3) == "MsgHeartbeat term=1 commit=1");
  CHECK(group.deliver(1, 3) == "MsgHeartbeat term=1 commit=1 read=1");
  CHECK(group.deliver(1, 3).empty());
  group.deliver(1, 2);
  CHECK(group.deliver(2, 1) == "MsgHeartbeatResp term=1 read=1");
  CHECK(group.deliver(1, 3) == "MsgReadIndexResp term=1 index=1");
  REQUIRE(group.reads(3).size() == 1);
  CHECK(group.reads(3)[0].request == 42);
}

TEST_CASE("a deposed leader serves no read, and a new one none before its first commit") {
  Group group(3, plain);
  group.elect(1, {1, 2, 3});
  group[2].campaign();
  group.deliver(2, 3);
  group.deliver(3, 2);
  group[2].read_index(2);
  group.settle({2, 3});
  REQUIRE(group.reads(2).size() == 1);
  CHECK(group.reads(2)[0].index == 2);

  group[1].read_index(1);
  group.settle({1, 2, 3});
  CHECK(group.reads(1).empty());
}

TEST_CASE("a follower behind the compacted log gets a snapshot, again if the first is lost") {
  Group group(3, plain);
  group.elect(1, {1, 2, 3});
  for (int count = 0; count < 5; ++count) group[1].propose(command);
  group.settle({1, 2});
  group[1].compact(4);
  group.tick(1, 1);
  for (int round = 0; round < 2; ++round) {
    group.deliver(1, 3);
    group.deliver(3, 1);
  }
  group.lose_all();
  group.tick(1, 1);
  group.settle({1, 3});
  CHECK(group.commit(3) == 1);

  group[1].report_snapshot(Group::id(3), false);
  group.tick(1, 1);
  group.deliver(1, 3);
  group.deliver(3, 1);
  CHECK(group.deliver(1, 3) == "MsgSnap term=1 last_index=4 last_term=1");
  group.settle({1, 3});
  CHECK(group[3].log().compacted().index == 4);
  CHECK(group.commit(3) == 6);
}

TEST_CASE("a member that has lost its log panics at the leader's heartbeat") {
  Raft raft({.self = Group::id(2), .members = 3, .quorum = 2}, {});
  raft.step(Group::id(1), MsgHeartbeat{1, 5, 0});
  REQUIRE(raft.panic() != nullptr);
  CHECK(std::string(raft.panic()) == "commit_beyond_log");
}

TEST_CASE("quorums that do not intersect elect two leaders in one term") {
  Group group(4, {.quorum = 2});
  group.elect(1, {1, 2});
  group.elect(3, {3, 4});
  CHECK(group[1].role() == Role::leader);
  CHECK(group[3].role() == Role::leader);
  CHECK(group.term(1) == group.term(3));
}

TEST_CASE("a log agrees with a plain vector through appends, truncations and compactions") {
  sim::Random random(1);
  Log log;
  std::vector<Entry> model{{}};
  for (Term term = 1; term <= 60; ++term) {
    const Log copy = log;
    const std::vector<Entry> copied = model;
    if (log.last().index > log.compacted().index) {
      const Index index = random.between(log.compacted().index + 1, log.last().index);
      if (random.chance(0.5)) {
        log.truncate(index);
        model.resize(static_cast<std::size_t>(index));
      } else {
        log.compact(index);
      }
    }
    for (auto count = random.between(0, 2100); count > 0; --count)
      log.append(model.emplace_back(Entry{term, {random()}}));
    for (const auto& [kept, expected] : {std::pair(copy, copied), std::pair(log, model)}) {
      bool same = kept.last().index + 1 == std::ssize(expected) && kept.last().term == expected.back().term;
      for (Index index = kept.compacted().index + 1; same && index <= kept.last().index; ++index) {
        same = kept.at(index) == expected[static_cast<std::size_t>(index)];
      }
      CHECK(same);
    }
  }
}

}  // namespace
}  // namespace locksim::raft::test
