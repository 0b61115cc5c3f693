#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "tests/support/play.hpp"

namespace locksim {
namespace {

constexpr std::string_view steady = R"(
duration = "95s"
jobs.every = "10s"
clients = [{count = 3, hold = "2s"}])";

Result play_queue(test::Overrides overrides, std::uint64_t seed = 1) {
  return test::play(test::plan(steady, "queue", overrides), seed);
}

std::set<Token> epochs(const Result& result) {
  std::set<Token> all;
  for (const GrantRecord& grant : result.grants) all.insert(grant.token.value());
  return all;
}

TEST_CASE("one consumer keeps the partition and does every job, while the others stand by") {
  const Result result = play_queue({});
  CHECK(result.violations.empty());
  CHECK(result.metrics.grants == 9);
  CHECK(result.metrics.accepted_writes == 9);
  CHECK(result.metrics.failed_acquires == 0);
  CHECK(result.metrics.stalled_us == 0);
  CHECK(epochs(result) == std::set<Token>{1});
}

TEST_CASE(
    "a silent consumer's job is delivered again in a new epoch, a session timeout after its last heartbeat") {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const Result result = play_queue({"faults.1.kind=crash", "faults.1.on=read"}, seed);
    CHECK(result.violations.empty());
    CHECK(result.metrics.accepted_writes == 9);
    CHECK(epochs(result) == std::set<Token>{1, 2});
    const Duration rebalance = result.grants.at(1).granted - result.grants.at(0).granted;
    CHECK(rebalance > 6600ms);
    CHECK(rebalance < 10100ms);
  }
}

TEST_CASE("a consumer that leaves in good order costs no session timeout") {
  const auto stall = [](std::string_view kind) {
    return play_queue(
               {"jobs.every=2s", "clients.1.hold=100ms", kind, "faults.1.on=release", "faults.1.at=1s"})
        .metrics.longest_stall;
  };
  CHECK(stall("faults.1.kind=stop") < 100ms);
  CHECK(stall("faults.1.kind=crash") > 5s);
}

TEST_CASE("the broker refuses a zombie's commit") {
  std::vector<std::int64_t> offsets;
  int refusals = 0;
  const Plan plan = test::plan("queue-zombie", "queue");
  test::play(plan, 1, [&](const sim::Record& record) {
    const auto* marked = record.payload.get_if<facts::JobMarked>();
    if (marked != nullptr && record.node == sim::node_id(0)) offsets.push_back(marked->job);
    refusals += static_cast<int>(record.payload && record.payload.type().kind == "CommitRefused");
  });
  CHECK(refusals == 1);
  CHECK(offsets == std::vector<std::int64_t>{1, 2, 3, 4, 5});
}

TEST_CASE("the epoch fences a late effect, and only an offset at the resource stops a redelivery") {
  const auto duplicates = [](test::Overrides overrides) {
    return test::play(test::plan("queue-epoch", "queue", overrides)).metrics.duplicate_jobs;
  };
  CHECK(duplicates({}) == 0);
  CHECK(duplicates({"faults.1.on=mark"}) == 1);
  CHECK(duplicates({"faults.1.on=mark", "jobs.mark=together"}) == 0);
}

TEST_CASE("assignments and offsets outlast the coordinator, and a power cut on all brokers") {
  for (const char* target : {"faults.1.target=leader", "faults.1.target=servers"}) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const Result result =
          play_queue({"faults.1.kind=power-loss", target, "faults.1.at=31s", "faults.1.for=4s"}, seed);
      CHECK(result.violations.empty());
      CHECK(result.metrics.accepted_writes == 9);
      CHECK(epochs(result) == std::set<Token>{1});
    }
  }
}

TEST_CASE("a hung consumer keeps its partition until max_poll_interval has passed") {
  for (const char* moment : {"faults.1.at=1s", "faults.1.at=5s"}) {
    const Result hung = play_queue({"faults.1.kind=hang", "faults.1.on=read", moment});
    REQUIRE(hung.violated(Property::progress));
    CHECK(hung.violations.front().cause == "hung_holder");
    const Result bounded =
        play_queue({"faults.1.kind=hang", "faults.1.on=read", moment, "queue.max_poll_interval=12s"});
    CHECK_FALSE(bounded.violated(Property::progress));
    CHECK(bounded.metrics.accepted_writes == 9);
  }
}

}  // namespace
}  // namespace locksim
