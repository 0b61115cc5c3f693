// The mechanisms that no built-in scenario shows; tests/cli/test_explain.py has the others. Two of the
// services exist only here, and the analysis knows nothing of them but what they declare.

#include <doctest/doctest.h>

#include <algorithm>

#include "analysis/debug/diagnosis/diagnosis.hpp"
#include "analysis/debug/explain/mechanism.hpp"
#include "analysis/story/story.hpp"
#include "scenarios/format/reader.hpp"
#include "tests/semantics/tether.hpp"
#include "tests/semantics/vigil.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

using doctest::Contains;

// c1 takes the lock at 1 s, c2 asks at 2 s, and the fault comes at 2.5 s.
constexpr std::string_view two_clients = R"(
clients = [{start = "1s", hold = "3s", rounds = 1}, {start = "2s", hold = "3s", rounds = 1}]
faults = [{kind = "pause", target = "c1", at = "2.5s"}]
)";

protocols::Registry registry() {
  protocols::Registry all = protocols::built_in_protocols();
  all.insert(all.end(), {&tether::protocol, &vigil::protocol});
  return all;
}

Failure set_up(std::string_view protocol, test::Overrides changes, std::string_view source = two_clients) {
  Failure failure{.scenario = test::scenario(source)};
  for (const std::string_view change : changes) {
    const auto equals = change.find('=');
    set_key(failure.scenario, change.substr(0, equals), change.substr(equals + 1), registry());
  }
  failure.plan = make_plan(failure.scenario, protocols::find_protocol(registry(), protocol));
  return failure;
}

struct Told {
  Failure failure;
  doctest::String text;
};

// Plays seed 1, whose first violation with that cause must have that mechanism.
Told fails_by(std::string_view mechanism, std::string_view cause, Failure failure) {
  failure.result = test::play(failure.plan);
  const auto found = std::ranges::find(failure.result.violations, cause, &Violation::cause);
  INFO(std::string(mechanism), ": the first cause is ",
       std::string(failure.result.violations.empty() ? "none" : failure.result.violations.front().cause));
  REQUIRE(found != failure.result.violations.end());
  failure.violation = *found;
  const Explanation explanation = explain(failure.plan, 1, *found);
  const std::string text = diagnosis_text(failure.plan, {explanation}, {.width = 1000});
  INFO(text);
  CHECK(explanation.mechanism == mechanism);
  return {std::move(failure), text.c_str()};
}

doctest::String story_of(const Plan& plan) {
  Story story(plan);
  return story.text(evaluate(plan, 1, {.observers = {&story}})).c_str();
}

// The first change of each remedy that helps, the best first.
std::vector<std::string> helpful(const Failure& failure) {
  const Remedies remedies = try_remedies(failure, {failure.plan.protocol}, {.other_seeds = 10, .jobs = 1});
  std::vector<std::string> changes;
  for (const Remedy& remedy : remedies.tried) {
    if (remedies.helps(remedy)) changes.push_back(remedy.changes.front());
  }
  return changes;
}

TEST_CASE("stalls that no built-in scenario has") {
  fails_by("long_lease", "dead_holder", set_up("etcd", {"lock.max_stall=5s", "faults.1.kind=crash"}));
  fails_by("waiter_cut_off", "cut_off",
           set_up("etcd", {"faults.1.kind=partition", "faults.1.target=c2", "faults.1.at=1.5s"}));
  fails_by("no_leader", "no_leader",
           set_up("etcd", {"lock.max_stall=3s", "faults.1.kind=crash", "faults.1.target=leader",
                           "faults.1.at=1.5s", "etcd.election_timeout=10s"}));
  fails_by("missed_wake_up", "missed_wake_up",
           set_up("zookeeper",
                  {"lock.max_stall=10s", "lock.ttl=40s", "faults.1.kind=delay", "faults.1.target=servers",
                   "faults.1.from=c2", "faults.1.one_way=true", "faults.1.by=20s"}));
  fails_by(
      "contention", "contention",
      set_up("redlock", {"cluster.quorum=all", "redlock.retry=1ms", "clients.2.count=8", "clients.2.start=1s",
                         "lock.max_stall=200ms", "network.latency=uniform(1ms,20ms)", "duration=2s"}));
}

TEST_CASE("servers that were put back refuse a client that has seen a later zxid") {
  const Told told = fails_by("client_ahead", "client_ahead",
                             set_up("zookeeper",
                                    {"zookeeper.client=java", "faults.2.target=leader", "faults.2.at=8s",
                                     "faults.2.for=1s", "faults.2.every=4s", "faults.2.until=13s"},
                                    "old-backup"));
  CHECK(told.text == Contains("are put back to a backup"));
  CHECK(told.text == Contains("which has seen zxid 0x"));
}

TEST_CASE("a waiter behind its own key, whose reply was lost, is behind an orphan") {
  const Told told = fails_by("orphan_claim", "orphan_node", set_up("redis", {"lock.ttl=35s"}, R"(
clients = [{start = "1s", rounds = 1}]
faults = [{kind = "disconnect", target = "c1", on = "applied"}])"));
  CHECK(told.text == Contains("c1's key is in the way"));
}

TEST_CASE("harm to jobs that no built-in scenario has") {
  fails_by("skipped_job", "missed_job",
           set_up("redlock",
                  {"clients.1.count=1", "faults.1.kind=crash", "faults.1.target=clients", "faults.1.at=15s",
                   "faults.1.for=20s"},
                  "job-unmarked"));
  const Told told = fails_by("forgotten_mark", "duplicate_job", set_up("queue", {}, R"(
duration = "75s"
jobs.every = "10s"
clients = [{count = 3, hold = "2s"}]
faults = [{kind = "restore", target = "servers", backup_at = "15s", at = "35s", for = "1s"}])"));
  CHECK(told.failure.result.metrics.duplicate_jobs == 2);
  CHECK(told.text == Contains("are put back to a backup"));
}

TEST_CASE("overlaps that no built-in scenario has") {
  fails_by("renewal_missed", "stale_holder",
           set_up("redlock", {"redlock.extend=true", "redlock.max_extensions=1", "clients.1.hold=30s",
                              "faults.1.at=59s"}));
  fails_by("foreign_release", "double_grant",
           set_up("redlock", {"redlock.checked_release=false", "faults.1.kind=delay", "faults.1.from=servers",
                              "faults.1.by=8s", "clients.2.count=2"}));
  fails_by("deleted_claim", "double_grant", set_up("zookeeper", {"faults.1.kind=delete-lock"}));
  fails_by("dead_lease_grant", "stale_holder",
           set_up("etcd", {"faults.1.kind=delay", "faults.1.target=servers", "faults.1.from=c2",
                           "faults.1.one_way=true", "faults.1.by=11s", "faults.1.for=3s",
                           "clients.2.hold=20s", "clients.1.rounds=3"}));
}

TEST_CASE("an implementation that counts a smaller quorum than it should is blamed") {
  const auto judged_by_majority = [](Failure failure) {
    failure.plan.cluster.quorum = failure.plan.cluster.servers / 2 + 1;
    return failure;
  };
  fails_by("short_of_quorum", "double_grant",
           judged_by_majority(set_up("redlock", {"cluster.quorum=2"}, "redlock-contention")));
  fails_by(
      "faulty_consensus", "state_machine_safety",
      judged_by_majority(set_up("etcd", {"cluster.quorum=1", "faults.1.kind=partition",
                                         "faults.1.target=leader", "faults.1.at=0.5s", "duration=10s"})));
}

TEST_CASE("every declared remedy names mechanisms and values that exist") {
  for (const protocols::Protocol* protocol : registry()) {
    const Plan plan = set_up(protocol->name, {}).plan;
    for (const auto& remedy : plan.semantics.remedies) {
      for (const std::string_view mechanism : remedy.against) CHECK_NOTHROW(find_mechanism(mechanism));
      for (const auto& change : remedy.set) CHECK_NOTHROW(parse_value(*change.setting, change.value));
    }
  }
  using Lists = std::vector<std::vector<std::string>>;
  const Plan plan = set_up("redlock", {}).plan;
  CHECK(declared_remedies(plan, "long_work") == Lists{{"redlock.extend=true"}});
  CHECK(declared_remedies(plan, "no_lock").empty());
}

TEST_CASE("a lock that lasts as long as its connection") {
  SUBCASE("is freed at once when its holder is killed") {
    const Plan plan = set_up("tether", {"faults.1.kind=crash"}).plan;
    const Result result = test::play(plan);
    CHECK(result.violations.empty());
    CHECK(result.grants.at(1).granted < TrueTime(2510ms));
    CHECK(story_of(plan) == Contains("Tether: 2 servers, 2 clients, 60 s simulated"));
  }
  SUBCASE("stays with a paused holder") {
    const Told told = fails_by("open_connection", "paused_holder", set_up("tether", {}));
    CHECK(told.text == Contains("s1 still has c1's connection open, and its latch has no deadline"));
    CHECK_FALSE(told.failure.result.violated(Property::mutual_exclusion));
  }
  SUBCASE("stays with a holder whose host has vanished, unless the server times it out") {
    const Told told =
        fails_by("vanished_holder", "dead_holder", set_up("tether", {"faults.1.kind=power-loss"}));
    CHECK(told.text == Contains("c1 loses power"));
    CHECK(helpful(told.failure) == std::vector<std::string>{"tether.silence=5s"});
    for (const Remedy& remedy : candidate_remedies(told.failure, {}))
      CHECK_FALSE(remedy.changes.front().starts_with("lock.ttl"));
  }
  SUBCASE("is not taken for a dead holder's after a restart") {
    fails_by("open_connection", "hung_holder", set_up("tether", {}, R"(
clients = [{start = "1s", hold = "3s", rounds = 1}, {start = "4s", rounds = 1}]
faults = [{kind = "crash", target = "c1", at = "0.5s", for = "1s"}, {kind = "hang", target = "c1", at = "3.5s"}])"));
  }
  SUBCASE("is lost with the connection") {
    const Told told =
        fails_by("connection_lost", "unaware_holder", set_up("tether", {"faults.1.kind=disconnect"}));
    CHECK(told.text == Contains("the connections of c1 are reset"));
    CHECK(told.text == Contains("s1 finds c1's connection closed, and frees its latch"));
    CHECK(helpful(told.failure).at(0) == "clients.1.on_loss=stop");
  }
  SUBCASE("is lost to a timeout") {
    const Told told = fails_by("paused_holder", "unaware_holder",
                               set_up("tether", {"tether.silence=5s", "faults.1.for=20s"}));
    CHECK(told.text == Contains("The holder was frozen when its connection ended."));
    CHECK(story_of(told.failure.plan) == Contains("s1 expires c1's connection"));
    CHECK(helpful(told.failure).at(0) == "tether.silence=2h");
    fails_by("connection_lost", "unaware_holder",
             set_up("tether", {"tether.silence=5s", "faults.1.kind=partition", "clients.1.hold=20s"}));
  }
  SUBCASE("is unknown to the standby") {
    const Told told =
        fails_by("unreplicated_claim", "double_grant",
                 set_up("tether", {"faults.1.kind=crash", "faults.1.target=s1", "clients.1.hold=20s"}));
    CHECK(told.text == Contains("s2 becomes leader in timeline 2, without c1's latch"));
  }
}

TEST_CASE("a lock whose clients expire each other") {
  SUBCASE("overlaps when its holder is paused") {
    const Told told = fails_by("paused_holder", "stale_holder", set_up("vigil", {"faults.1.for=20s"}));
    CHECK(told.text == Contains("c2 expires c1's tenure, having seen no renewal for 1"));
    CHECK(told.text == Contains("s1 overwrites c1's record at the request of c2"));
    CHECK(told.failure.result.metrics.expiries == 1);
    CHECK(story_of(told.failure.plan) == Contains("1 server, 1 gateway"));
    CHECK(helpful(told.failure).at(0).starts_with("lock.ttl="));
  }
  SUBCASE("overlaps when its holder is cut off") {
    const Told told = fails_by("holder_cut_off", "stale_holder",
                               set_up("vigil", {"faults.1.kind=partition", "clients.1.hold=20s"}));
    CHECK(told.text == Contains("c1 sends Swap to s2, but the partition holds it up"));
  }
  SUBCASE("is not harmed by a step of any clock") {
    const Failure run = set_up("vigil", {"faults.1.kind=clock-step", "faults.1.target=c2", "faults.1.by=1h"});
    CHECK(test::play(run.plan).violations.empty());
  }
  SUBCASE("is harmed by the rate of a waiter's clock") {
    const Told told = fails_by("rival_clock", "double_grant",
                               set_up("vigil", {"faults.1.kind=clock-drift", "faults.1.target=c2",
                                                "faults.1.rate=10", "clients.1.hold=20s"}));
    CHECK(told.text == Contains("the clocks of c2 run at 10 times"));
    fails_by("slow_rival_clock", "dead_holder", set_up("vigil", {}, R"(
clients = [{start = "1s", hold = "3s", rounds = 1}, {start = "2s", rounds = 1}]
faults = [{kind = "crash", target = "c1", at = "2.5s"}, {kind = "clock-drift", target = "c2", at = "0s", rate = 0.2}])"));
  }
  SUBCASE("is harmed by the rate of the holder's") {
    fails_by("client_clock", "unaware_holder",
             set_up("vigil", {"faults.1.kind=clock-drift", "faults.1.rate=0.1", "faults.1.at=1.1s",
                              "clients.1.hold=20s"}));
  }
  SUBCASE("stalls behind a holder that is dead or hung") {
    const Told told =
        fails_by("long_lease", "dead_holder", set_up("vigil", {"faults.1.kind=crash", "lock.max_stall=8s"}));
    CHECK(told.text == Contains("c2 starts to count 10 s on its own clock"));
    fails_by("renewed_without_work", "hung_holder", set_up("vigil", {"faults.1.kind=hang"}));
  }
  SUBCASE("stalls without its gateway, though the store is up") {
    const Told told =
        fails_by("waiter_cut_off", "cut_off", set_up("vigil", {"faults.1.kind=crash", "faults.1.target=s2"}));
    CHECK(told.text == Contains("c2 cannot reach s2"));
  }
}

}  // namespace
}  // namespace locksim
