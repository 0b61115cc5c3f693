#include "analysis/run.hpp"

#include <doctest/doctest.h>

#include "tests/support/play.hpp"

using namespace locksim;

TEST_CASE("a run that is advanced in steps ends as one that is played at once") {
  for (const char* protocol : {"redlock", "zookeeper", "etcd"}) {
    const Plan plan = test::plan("chaos", protocol);
    const Result whole = evaluate(plan, 7);
    Run run(plan, 7);
    for (TrueTime time; run.now() < TrueTime(plan.duration); time += 777ms) run.advance_to(time);
    const Result stepped = run.finish();
    CHECK(stepped.digest == whole.digest);
    CHECK(stepped.verdicts == whole.verdicts);
    CHECK(stepped.metrics.grants == whole.metrics.grants);
    CHECK(stepped.metrics.stalled_us == whole.metrics.stalled_us);
  }
}

TEST_CASE("a run shows a violation as soon as it has happened") {
  const Plan plan = test::plan("gc-pause", "etcd");
  const TrueTime overlap = evaluate(plan, 1).violations.front().at;
  Run run(plan, 1);
  run.advance_to(overlap - 1ms);
  CHECK(run.so_far().violations.empty());
  run.advance_to(overlap + 1ms);
  CHECK(run.so_far().violated(Property::mutual_exclusion));
}
