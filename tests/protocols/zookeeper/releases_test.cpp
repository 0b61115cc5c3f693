// What later releases and other recipes change, and what an old parent does.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/protocols/zookeeper/timeline.hpp"

namespace locksim::zookeeper {
namespace {

TEST_CASE("the overlap of a holder that stops on LOST is 2T/3 at first, and shrinks with the percent") {
  const auto overlap = [](std::string_view setting) {
    Sample sample;
    const Plan plan = test::plan("zookeeper-expiration-percent", "zookeeper", {setting});
    for (int seed = 1; seed <= 9; ++seed) sample.add(seconds(test::play(plan, seed).metrics.longest_overlap));
    return sample.median();
  };
  // The leader takes up to a tick and a half beyond T, which is 40 s.
  CHECK(overlap("zookeeper.expiration_percent=100") == doctest::Approx(25.3).epsilon(0.06));
  CHECK(overlap("zookeeper.expiration_percent=50") == doctest::Approx(5.3).epsilon(0.25));
}

TEST_CASE("the client of 3.9 ends its session after 4T/3 of silence, unless a server accepts its socket") {
  constexpr std::string_view outage = R"(
    duration = "60s"
    lock.ttl = "12s"
    zookeeper = { client = "java", self_expiry = true }
    clients = [{ hold = "50s", rounds = 1 }]
    faults = [{ kind = "crash", target = "servers", on = "read" }])";
  const auto expired = [&](test::Overrides overrides, int seed = 1) {
    return Timeline(test::plan(outage, "zookeeper", overrides), seed).first("Expired");
  };
  for (int seed = 1; seed <= 10; ++seed) {
    // It looks between tries to connect, which are up to 2.1 s apart, and then cleans up twice.
    CHECK(expired({}, seed) > 16.19);
    CHECK(expired({}, seed) < 18.4);
  }
  CHECK(expired({"zookeeper.self_expiry=false"}) == never);
  CHECK(expired({"faults.1.target=s1,s2"}) == never);
  // Under Curator it brings LOST forward from 5T/3, when the link goes silent.
  const auto lost = [&](std::string_view self_expiry) {
    const Plan plan = test::plan(
        outage, "zookeeper",
        {"zookeeper.client=curator", "faults.1.kind=partition", "faults.1.target=c1", self_expiry});
    Sample sample;
    for (int seed = 1; seed <= 20; ++seed) sample.add(Timeline(plan, seed).first("LOST"));
    return sample;
  };
  CHECK(lost("zookeeper.self_expiry=false").min() == doctest::Approx(20.1).epsilon(0.005));
  CHECK(lost("zookeeper.self_expiry=true").min() > 16.19);
  CHECK(lost("zookeeper.self_expiry=true").median() < 19);
}

TEST_CASE("after a short break a latch leads again, where a mutex goes to the back of the queue") {
  constexpr std::string_view blip = R"(
    duration = "10s"
    clients = [{ hold = "20s", think = "0s", on_loss = "stop" }, { start = "1s", hold = "20s" }]
    faults = [{ kind = "disconnect", target = "c1", at = "2s" }])";
  const Timeline latch(test::plan(blip, "zookeeper", {"zookeeper.recipe=latch"}), 1);
  CHECK(latch.first("Granted", 1) < 2.2);
  CHECK(latch.first("Granted", 2) == never);
  const Timeline mutex(test::plan(blip, "zookeeper"), 1);
  CHECK(mutex.first("Granted", 1) == never);
  CHECK(mutex.first("Granted", 2) < 2.2);
  // A latch that nobody comes back for is closed.
  const Timeline closed(test::plan(blip, "zookeeper", {"zookeeper.recipe=latch", "clients.1.rounds=1"}), 1);
  CHECK(closed.first("Granted", 2) < 2.2);
}

TEST_CASE("the latch is Curator's, and has no read locks") {
  CHECK_THROWS_AS(test::plan("zookeeper-leader-latch", "zookeeper", {"zookeeper.client=kazoo"}), InputError);
  CHECK_THROWS_AS(test::plan("zookeeper-leader-latch", "zookeeper", {"clients.1.mode=read"}), InputError);
}

std::vector<std::int64_t> overflowed_numbers(const Plan& plan) {
  std::vector<std::int64_t> numbers;
  test::play(plan, 1, [&numbers](const sim::Record& record) {
    if (const auto* fact = record.payload.get_if<facts::CounterOverflowed>()) numbers.push_back(fact->number);
  });
  return numbers;
}

// c1 gets the last good number, and holds the lock while c2 asks for it.
constexpr std::string_view last_number = R"(
    duration = "5s"
    disk.fsync = "50ms"
    zookeeper.first_sequence = 2147483647
    clients = [{ hold = "3s", rounds = 1 }, { start = "1s", rounds = 1 }])";

TEST_CASE("the counter sticks, and wraps only while a change has yet to commit") {
  using Numbers = std::vector<std::int64_t>;
  CHECK(overflowed_numbers(test::plan(last_number, "zookeeper")) == Numbers{INT32_MAX});
  CHECK(overflowed_numbers(test::plan(last_number, "zookeeper", {"clients.2.count=3"})) ==
        Numbers{INT32_MAX, INT32_MIN, INT32_MIN + 1});
  CHECK(overflowed_numbers(test::plan(last_number, "zookeeper", {"zookeeper.first_sequence=2147483646"}))
            .empty());
}

TEST_CASE("with equal numbers Curator's newcomer gets in half of the time, and kazoo's always") {
  const auto overlaps = [](test::Overrides overrides) {
    return test::count_violated(test::plan(last_number, "zookeeper", overrides), 60,
                                Property::mutual_exclusion);
  };
  CHECK(overlaps({}) > 18);
  CHECK(overlaps({}) < 42);
  CHECK(overlaps({"zookeeper.client=kazoo"}) == 60);
  CHECK(overlaps({"clients.2.count=2"}) == 60);
  CHECK(overlaps({"zookeeper.first_sequence=2147483646", "zookeeper.client=kazoo"}) == 0);
}

TEST_CASE("a container that is swept away takes its count with it") {
  const auto numbers = [](std::string_view parent) {
    return overflowed_numbers(
        test::plan(last_number, "zookeeper", {parent, "duration=80s", "clients.2.start=70s"}));
  };
  CHECK(numbers("zookeeper.parent=persistent").size() == 1);
  CHECK(numbers("zookeeper.parent=container").empty());
}

}  // namespace
}  // namespace locksim::zookeeper
