#include <doctest/doctest.h>
#include <fmt/core.h>

#include "analysis/checkers/monitor.hpp"
#include "sim/world.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

// Feeds the checkers records by hand, on etcd's plan with three servers and three clients.
class Script {
 public:
  static constexpr NodeId s1{0}, s2{1}, resource{3}, c1{4}, c2{5}, c3{6};
  static constexpr LockId lock{0};

  Script() : plan_(test::plan("baseline", "etcd")), world_({}), monitor_(plan_, {}, result_) {
    for (const NodePlan& node : plan_.nodes) world_.add_node(node.name);
    monitor_.on_begin(world_);
    for (std::size_t i = 0; i < plan_.nodes.size(); ++i) life(0s, sim::node_id(i), sim::RecordKind::start);
  }

  void life(Duration at, NodeId node, sim::RecordKind kind, sim::View fact = {}) {
    world_.run(TrueTime(at));
    monitor_.on_record({.kind = kind,
                        .node = node,
                        .id = static_cast<sim::EventId>(++ids_),
                        .at = TrueTime(at),
                        .payload = fact});
  }
  void say(Duration at, NodeId node, sim::View fact) { life(at, node, sim::RecordKind::fact, fact); }
  void ask(Duration at, NodeId client, Mode mode = Mode::write) {
    say(at, client, facts::Requested{lock, mode});
  }
  // The service gives a lease of 10 s, and the client reckons on `believed`.
  void take(Duration at, NodeId client, Duration believed = 10s, Mode mode = Mode::write) {
    ask(at, client, mode);
    say(at, s1, facts::LeaseRenewed{.client = client, .lease = 1, .ttl = 10s});
    say(at, client,
        facts::Granted{lock, mode, false, {std::nullopt, 1, world_.monotonic(client) + believed}});
  }
  void commit(NodeId server, std::int64_t index, std::int64_t term, std::uint64_t history) {
    say(1s, server, facts::Committed{index, term, term, history});
  }

  // The violations, as "cause@seconds".
  std::string end() {
    monitor_.on_end(TrueTime(60s));
    std::string text;
    for (const Violation& v : result_.violations) {
      CHECK(result_.violated(v.property));
      text += fmt::format("{}{}@{}", text.empty() ? "" : " ", v.cause, seconds(v.at));
    }
    return text;
  }
  const Metrics& metrics() const { return result_.metrics; }

 private:
  Plan plan_;
  sim::World world_;
  Result result_;
  Monitor monitor_;
  std::uint64_t ids_ = 0;
};

TEST_CASE_FIXTURE(Script, "mutual exclusion") {
  std::string expected;
  SUBCASE("one after another is quiet") {
    take(1s, c1);
    say(2s, c1, facts::Left{lock});
    take(2s, c2);
  }
  SUBCASE("a crash ends the critical section") {
    take(1s, c1);
    life(2s, c1, sim::RecordKind::stop);
    take(3s, c2);
  }
  SUBCASE("readers share") {
    take(1s, c1, 10s, Mode::read);
    take(2s, c2, 10s, Mode::read);
  }
  SUBCASE("a reader conflicts with a writer") {
    take(1s, c1, 10s, Mode::read);
    take(2s, c2);
    expected = "double_grant@2";
  }
  SUBCASE("a paused holder is in, and past its own deadline it is stale") {
    take(1s, c1);
    life(2s, c1, sim::RecordKind::pause);
    take(12s, c2);
    expected = "stale_holder@12";
  }
  SUBCASE("a holder that reckons on more than the service gave is unaware") {
    take(1s, c1, 20s);
    take(12s, c2);
    expected = "unaware_holder@12";
  }
  SUBCASE("a renewed lease that is given away is a double grant") {
    take(1s, c1, 20s);
    say(5s, s1, facts::LeaseRenewed{.client = c1, .lease = 1, .ttl = 10s});
    take(12s, c2);
    expected = "double_grant@12";
  }
  CHECK(end() == expected);
}

TEST_CASE_FIXTURE(Script, "an overlap lasts while any two are in") {
  take(1s, c1);
  take(2s, c2);
  take(3s, c3);
  say(4s, c2, facts::Left{lock});
  say(9s, c3, facts::Left{lock});
  CHECK(end() == "double_grant@2 double_grant@3");
  CHECK(metrics().longest_overlap == 7s);
}

TEST_CASE_FIXTURE(Script, "data integrity") {
  say(1s, resource, facts::WriteAccepted{lock, c1, NodeId::none, 1, 0, 0, 0});
  say(2s, resource, facts::WriteAccepted{lock, c2, c1, 2, 1, 1, 1});
  SUBCASE("writes on current reads are quiet") { CHECK(end().empty()); }
  SUBCASE("a write on an old read fires, even if the value is the same") {
    say(3s, resource, facts::WriteAccepted{lock, c3, c2, 2, 2, 1, 2});
    CHECK(end() == "lost_update@3");
  }
}

TEST_CASE_FIXTURE(Script, "progress") {
  say(0s, s1, facts::LeaderElected{.term = 1});
  say(1s, s1, facts::ClaimAdded{lock, c1, 1, 2});
  take(1s, c1);
  ask(2s, c2);
  std::string expected;
  SUBCASE("a long wait behind a working holder is quiet") {}
  SUBCASE("a stall of exactly the bound is quiet") {
    life(5s, c1, sim::RecordKind::pause);
    life(35s, c1, sim::RecordKind::resume);
  }
  SUBCASE("a waiter that is not running does not count") {
    life(5s, c1, sim::RecordKind::pause);
    life(6s, c2, sim::RecordKind::pause);
  }
  SUBCASE("a pause of the waiter stops the stall's clock, and does not reset or repeat it") {
    life(5s, c1, sim::RecordKind::pause);
    for (const Duration at : {20s, 40s}) {
      life(at, c2, sim::RecordKind::pause);
      life(at + 1s, c2, sim::RecordKind::resume);
    }
    expected = "paused_holder@36";
  }
  SUBCASE("a release that does not return holds up the client's next round") {
    say(3s, c2, facts::GaveUp{lock});
    say(5s, c1, facts::Left{lock});
    say(5s, s1, facts::ClaimRemoved{lock, c1, 1, 2});
    life(5s, s2, sim::RecordKind::pause);
    expected = "silent_server@35";
  }
  SUBCASE("a stall that is still open at the end counts") {
    life(5s, c1, sim::RecordKind::pause);
    expected = "paused_holder@35";
  }
  SUBCASE("a holder that waits for the resource does not work") {
    say(5s, c1, facts::Blocked{true});
    expected = "blocked_holder@35";
  }
  SUBCASE("a dead holder's claim") {
    life(5s, c1, sim::RecordKind::stop);
    life(6s, c1, sim::RecordKind::start);
    expected = "dead_holder@35";
  }
  SUBCASE("a claim that its client has given up") {
    say(5s, c1, facts::Left{lock});
    say(5s, c1, facts::RoundEnded{});
    expected = "orphan_node@35";
  }
  SUBCASE("the cause is what held when the bound passed") {
    say(5s, c1, facts::Left{lock});
    life(6s, s1, sim::RecordKind::stop);
    life(6s, s2, sim::RecordKind::pause);
    life(40s, s2, sim::RecordKind::resume);
    expected = "no_quorum@35";
  }
  SUBCASE("a waiter that is first in line") {
    say(2s, s1, facts::ClaimAdded{lock, c2, 1, 3});
    say(2s, c2, facts::Asked{lock, facts::Asked::Operation::watch, c1});
    say(5s, c1, facts::Left{lock});
    SUBCASE("and has been for long has missed its wake-up") {
      say(5s, s1, facts::ClaimRemoved{lock, c1, 1, 2});
      expected = "missed_wake_up@35";
    }
    SUBCASE("only just now has not") {
      say(34s, s1, facts::ClaimRemoved{lock, c1, 1, 2});
      expected = "slow_service@35";
    }
  }
  SUBCASE("a ring behind an orphan is put down to the orphan") {
    say(5s, c1, facts::Left{lock});
    ask(5s, c1);
    say(5s, s1, facts::ClaimAdded{lock, c2, 1, 3});
    say(5s, s1, facts::ClaimAdded{lock, c1, 1, 4});
    say(6s, c2, facts::Asked{lock, facts::Asked::Operation::watch, c1});
    say(6s, c1, facts::Asked{lock, facts::Asked::Operation::watch, c2});
    expected = "orphan_node@35";
  }
  SUBCASE("a watch on a claim that has gone closes no ring, though its client has queued again") {
    say(5s, c1, facts::Left{lock});
    say(5s, s1, facts::ClaimRemoved{lock, c1, 1, 2});
    ask(5s, c1);
    say(5s, s1, facts::ClaimAdded{lock, c1, 1, 3});
    say(5s, s1, facts::ClaimAdded{lock, c2, 1, 4});
    say(6s, c2, facts::Asked{lock, facts::Asked::Operation::watch, c1});
    say(34s, s1, facts::ClaimRemoved{lock, c1, 1, 3});
    say(34s, s1, facts::ClaimAdded{lock, c1, 2, 5});
    say(34s, c1, facts::Asked{lock, facts::Asked::Operation::watch, c2});
    expected = "slow_service@35";
  }
  SUBCASE("a quorum without a leader") {
    say(5s, c1, facts::Left{lock});
    say(6s, s1, facts::LeaderSteppedDown{});
    expected = "no_leader@35";
  }
  CHECK(end() == expected);
}

TEST_CASE_FIXTURE(Script, "clients that give up do not hide an outage") {
  for (const Duration at : {10s, 20s, 25s}) {
    ask(at, c1);
    say(at, c1, facts::GaveUp{lock});
  }
  take(40s, c1);
  say(40s, c1, facts::Stepped{Step::read});
  say(40s, c1, facts::Blocked{false});
  CHECK(end().empty());
  CHECK(metrics().stalled_us == 15'000'000);
  CHECK(metrics().wanted_us == 60'000'000);
}

TEST_CASE_FIXTURE(Script, "a grant that passes an earlier request is an overtake") {
  ask(1s, c1);
  take(2s, c2);
  end();
  CHECK(metrics().overtakes == 1);
  CHECK(metrics().unfinished_waits == 1);
  CHECK(metrics().longest_wait == 59s);
}

TEST_CASE("the service's holder does not change while its last leader replays its log") {
  const Plan plan = test::plan("baseline", "etcd");
  ServiceView view(plan);
  const auto tell = [&view](sim::View fact, sim::RecordKind kind = sim::RecordKind::fact) {
    view.on_record({.kind = kind, .node = Script::s1, .payload = fact});
    const auto owners = view.owners(Script::lock);
    return owners.empty() ? NodeId::none : owners.front().client;
  };
  const facts::ClaimAdded earlier{Script::lock, Script::c1, 1, 2};
  tell(facts::LeaderElected{.term = 1});
  tell(earlier);
  tell(facts::ClaimAdded{Script::lock, Script::c2, 2, 3});
  CHECK(tell(facts::ClaimRemoved{Script::lock, Script::c1, 1, 2}) == Script::c2);
  tell({}, sim::RecordKind::stop);
  CHECK(tell({}, sim::RecordKind::start) == Script::c2);
  CHECK(tell(earlier) == Script::c2);
  CHECK(tell(facts::LeaderElected{.term = 2}) == Script::c1);
}

TEST_CASE_FIXTURE(Script, "consensus") {
  say(0s, s1, facts::LeaderElected{.term = 2});
  commit(s1, 1, 2, 11);
  commit(s1, 2, 2, 22);
  std::string expected;
  SUBCASE("agreement, and two leaders in different terms, are quiet") {
    commit(s2, 1, 2, 11);
    say(1s, s2, facts::LeaderElected{.term = 3, .last_index = 2, .last_term = 2});
  }
  SUBCASE("a late winner of an old term is quiet") { say(1s, s2, facts::LeaderElected{.term = 1}); }
  SUBCASE("two leaders in one term") {
    say(1s, s2, facts::LeaderElected{.term = 2});
    expected = "election_safety@1";
  }
  SUBCASE("two histories") {
    commit(s2, 2, 2, 23);
    expected = "state_machine_safety@1";
  }
  SUBCASE("a leader that lacks a committed entry") {
    say(1s, s2, facts::LeaderElected{.term = 3, .last_index = 1, .last_term = 2});
    expected = "leader_completeness@1";
  }
  CHECK(end() == expected);
}

}  // namespace
}  // namespace locksim
