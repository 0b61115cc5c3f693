#include <doctest/doctest.h>

#include <map>
#include <vector>

#include "analysis/debug/explain/explanation.hpp"
#include "protocols/registry.hpp"
#include "scenarios/run/job_set.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

constexpr std::string_view every_ten_seconds = R"(
duration = "55s"
jobs.every = "10s"
clients = [{count = 3, hold = "2s"}])";

Result play_jobs(std::string_view protocol, test::Overrides overrides) {
  return test::play(test::plan(every_ten_seconds, protocol, overrides));
}

// Duplicate and missed jobs.
using Harm = std::pair<std::uint64_t, std::uint64_t>;
Harm harm_of(const Result& result) { return {result.metrics.duplicate_jobs, result.metrics.missed_jobs}; }

TEST_CASE("a set of jobs joins its ranges") {
  JobSet set;
  for (const std::int64_t job : {3, 1, 7, 2, 6}) CHECK(set.insert(job));
  CHECK_FALSE(set.insert(2));
  CHECK(set.next_absent(1) == 4);
  CHECK(set.next_present(4) == 6);
  CHECK(set.next_absent(6) == 8);
  CHECK(set.next_present(8) == INT64_MAX);
}

TEST_CASE("without faults every lock service does each job once, and a crash before the mark repeats one") {
  for (const protocols::Protocol* protocol : protocols::built_in_protocols()) {
    if (protocol->structure == protocols::Structure::serverless) continue;
    CAPTURE(protocol->name);
    const Result calm = play_jobs(protocol->name, {});
    CHECK(calm.violations.empty());
    CHECK(calm.settled());
    CHECK(calm.metrics.due_jobs == 5);
    CHECK(calm.metrics.accepted_writes == 5);
    CHECK(harm_of(test::play(test::plan("job-twice", protocol->name))) == Harm{1, 0});
    CHECK(harm_of(test::play(test::plan("job-missed", protocol->name))) == Harm{0, 1});
    CHECK(harm_of(test::play(test::plan("job-twice", protocol->name, {"resource.guard=unique"}))) ==
          Harm{0, 0});
  }
  CHECK(harm_of(play_jobs("none", {})) == Harm{10, 0});
}

TEST_CASE("which guard and mark survive a crash after the effect, and a pause before it") {
  struct Design {
    const char *guard, *mark;
    Harm crash, pause;
  };
  for (const Design& design :
       std::vector<Design>{{"resource.guard=none", "jobs.mark=after", {1, 0}, {1, 0}},
                           {"resource.guard=fence", "jobs.mark=after", {1, 0}, {0, 0}},
                           {"resource.guard=version", "jobs.mark=after", {1, 0}, {0, 0}},
                           {"resource.guard=unique", "jobs.mark=after", {0, 0}, {0, 0}},
                           {"resource.guard=none", "jobs.mark=together", {0, 0}, {1, 0}},
                           {"resource.guard=fence", "jobs.mark=together", {0, 0}, {0, 0}},
                           {"resource.guard=version", "jobs.mark=together", {0, 0}, {0, 0}},
                           // The paused holder's job is only late, unless the fence then refuses it.
                           {"resource.guard=none", "jobs.mark=before", {0, 0}, {0, 0}},
                           {"resource.guard=fence", "jobs.mark=before", {0, 0}, {0, 1}}}) {
    INFO(design.guard, " ", design.mark);
    CHECK(harm_of(play_jobs("zookeeper", {design.guard, design.mark, "faults.1.kind=crash",
                                          "faults.1.on=write", "faults.1.at=1us"})) == design.crash);
    CHECK(harm_of(play_jobs("zookeeper", {design.guard, design.mark, "faults.1.kind=pause",
                                          "faults.1.on=write", "faults.1.for=20s"})) == design.pause);
  }
}

TEST_CASE("with marks the clients catch up after an outage, and without them its jobs are missed") {
  const auto after_outage = [](std::string_view mark) {
    return test::plan(every_ten_seconds, "redlock",
                      {mark, "clients.1.try_lock=true", "clients.1.count=1", "faults.1.kind=crash",
                       "faults.1.target=clients", "faults.1.at=15s", "faults.1.for=20s"});
  };
  const Result marked = test::play(after_outage("jobs.mark=after"));
  CHECK(harm_of(marked) == Harm{0, 0});
  CHECK(marked.metrics.accepted_writes == 5);
  const Result unmarked = test::play(after_outage("jobs.mark=never"));
  CHECK(harm_of(unmarked) == Harm{0, 2});
  CHECK(unmarked.violations.at(0).job == 2);
}

TEST_CASE("a job that is left open at the end does not read as done") {
  const Result dead = play_jobs(
      "redlock", {"duration=95s", "faults.1.kind=crash", "faults.1.target=clients", "faults.1.at=15s"});
  CHECK(dead.ending.why[index(Property::data_integrity)] == "job 2 is still to be done");
  CHECK(dead.ending.played_out.missed_jobs == 1);
  // Nobody looks again before the next job falls due.
  const Result unmarked =
      play_jobs("redlock", {"duration=61m", "jobs.every=1h", "clients.1.try_lock=true", "clients.1.count=1",
                            "faults.1.kind=crash", "faults.1.on=mark"});
  CHECK(unmarked.ending.why[index(Property::data_integrity)] == "job 1 is done, but not marked");
}

TEST_CASE("an effect that is still on its way is not missed, and one that lands late is a duplicate") {
  const auto late = [](std::string_view mark, std::string_view duration) {
    return test::plan(every_ten_seconds, "redlock",
                      {mark, duration, "resource.timeout=1s", "faults.1.kind=delay", "faults.1.on=read",
                       "faults.1.from=resource", "faults.1.by=15s", "faults.1.for=2.5s"});
  };
  CHECK(harm_of(test::play(late("jobs.mark=before", "duration=25s"))) == Harm{0, 0});
  const Plan plan = late("jobs.mark=after", "duration=55s");
  const Result result = test::play(plan);
  CHECK(harm_of(result) == Harm{1, 0});
  CHECK(explain(plan, 1, result.violations.at(0)).mechanism == "late_write");
}

TEST_CASE("a transaction makes a job's effect and its mark one, in whichever order they come") {
  for (const char* scenario : {"job-twice", "job-missed", "job-choices"}) {
    CAPTURE(scenario);
    const Result result = test::play(
        test::plan(scenario, "postgres", {"postgres.lock=transaction", "postgres.resource=database"}));
    CHECK(result.violations.empty());
    CHECK(result.settled());
    CHECK(result.metrics.accepted_writes == result.metrics.due_jobs);
  }
}

TEST_CASE("a failover that loses a committed effect has its job done again, or missed") {
  constexpr std::string_view lagging = R"(
duration = "55s"
jobs.every = "10s"
cluster.servers = 2
postgres = {lock = "transaction", resource = "database", failover_after = "8s"}
clients = [{hold = "1s"}]
faults = [{kind = "partition", target = "s1", from = "s2", at = "19s"}, {kind = "crash", target = "s1", at = "23s"}])";
  const auto fails_by = [&](std::string_view mark, Harm harm) {
    const Plan plan = test::plan(lagging, "postgres", {mark});
    const Result result = test::play(plan);
    CHECK(harm_of(result) == harm);
    CHECK(result.violations.at(0).job == 2);
    return std::string(explain(plan, 1, result.violations.at(0)).mechanism);
  };
  CHECK(fails_by("jobs.mark=after", {1, 0}) == "forgotten_mark");
  CHECK(fails_by("jobs.mark=never", {0, 1}) == "undone_write");
  CHECK(harm_of(test::play(test::plan(lagging, "postgres", {"postgres.synchronous=true"}))) == Harm{0, 0});
}

TEST_CASE("under chaos the counts are those of the effects, and a unique key leaves neither kind") {
  for (const char* protocol : {"redlock", "postgres", "queue"}) {
    for (std::uint64_t seed = 1; seed <= 2; ++seed) {
      std::map<std::int64_t, std::uint64_t> effects;
      const Result result =
          test::play(test::plan("chaos", protocol, {"jobs.every=2s"}), seed, [&](const sim::Record& record) {
            if (const auto* done = record.payload.get_if<facts::JobDone>()) ++effects[done->job];
          });
      REQUIRE(effects.size() > 5);
      CHECK(result.metrics.duplicate_jobs == result.metrics.accepted_writes - effects.size());
      CHECK(effects.rbegin()->first == std::ssize(effects));
      const Plan keyed = test::plan("chaos", protocol, {"jobs.every=2s", "resource.guard=unique"});
      CHECK(harm_of(test::play(keyed, seed)) == Harm{0, 0});
    }
  }
}

}  // namespace
}  // namespace locksim
