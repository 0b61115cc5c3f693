// The clients' policy, for Redlock and for the plain client on one primary, which shares its steps.

#include <doctest/doctest.h>

#include <string>

#include "tests/support/play.hpp"

using namespace locksim;

namespace {

constexpr std::string_view long_holder = R"(
duration = "40s"
lock.ttl = "9s"
redlock.extend = true
redis = {extend = true, timeout = "50ms"}
clients = [{start = "1s", hold = "20s", on_loss = "stop", rounds = 1}, {start = "2s", hold = "1s", rounds = 1}]
)";

// When the first holder left, and when the second came in.
void check_handover(std::string_view faults, test::Overrides overrides, Duration left, Duration entered,
                    Duration within = 500ms) {
  const std::string text = std::string(long_holder) + std::string(faults);
  for (const char* protocol : {"redlock", "redis"}) {
    CAPTURE(protocol);
    const Result result = test::play(test::plan(text, protocol, overrides));
    REQUIRE(result.grants.size() == 2);
    CHECK(std::chrono::abs(result.grants[0].ended.value() - TrueTime(left)) < 150ms);
    CHECK(result.grants[1].granted >= TrueTime(entered - 150ms));
    CHECK(result.grants[1].granted < TrueTime(entered + within));
  }
}

}  // namespace

TEST_CASE("a client may renew at its own period, or not at all") {
  check_handover("", {}, 21s, 21s);
  check_handover("", {"clients.1.renew=false"}, 10s, 10s);
  constexpr std::string_view crash = R"(faults = [{kind = "crash", target = "c1", at = "9.5s"}])";
  check_handover(crash, {}, 9500ms, 16s);
  check_handover(crash, {"clients.1.renew_every=2s"}, 9500ms, 18s);
}

TEST_CASE("a client may stop extending after one error") {
  constexpr std::string_view outage =
      R"(faults = [{kind = "pause", target = "servers", at = "3.5s", for = "1.5s"}])";
  check_handover(outage, {}, 21s, 21s);
  check_handover(outage, {"clients.1.renew_after_error=false"}, 10s, 10s);
}

TEST_CASE("give_up_after shortens the validity") {
  constexpr std::string_view cut = R"(faults = [{kind = "partition", target = "c1", at = "5s"}])";
  check_handover(cut, {}, 13s, 13s);
  check_handover(cut, {"clients.1.give_up_after=5s"}, 9s, 13s);
}

TEST_CASE("an unlock may be sent again until it is answered") {
  constexpr std::string_view down = R"(
    redlock.persistence = "aof-always"
    faults = [{kind = "crash", target = "servers", at = "20.9s", for = "2s"}])";
  check_handover(down, {"redis.persistence=aof-always", "clients.1.unlock=once"}, 21s, 28s);
  check_handover(down, {"redis.persistence=aof-always", "clients.1.unlock=retried"}, 21s, 23s, 1s);
}

TEST_CASE("a guarded unlock checks the value, whatever the library does") {
  const auto grants_lost = [](test::Overrides overrides) {
    int foreign = 0;
    test::play(test::plan("redlock-unchecked-release", "redlock", overrides), 1,
               [&foreign](const sim::Record& record) {
                 const auto* removed = record.payload.get_if<facts::ClaimRemoved>();
                 if (removed != nullptr && removed->why == facts::ClaimRemoved::Why::deleted_by_another)
                   ++foreign;
               });
    return foreign;
  };
  CHECK(grants_lost({}) > 0);
  CHECK(grants_lost({"clients.1.unlock=guarded", "clients.2.unlock=guarded"}) == 0);
}

TEST_CASE("an acquire fails once its retries are used up") {
  for (const char* protocol : {"redlock", "redis"}) {
    int attempts = 0;
    const Result result = test::play(test::plan(long_holder, protocol, {"clients.2.retries=3"}), 1,
                                     [&attempts](const sim::Record& record) {
                                       attempts += record.payload.is<facts::AttemptFailed>() ? 1 : 0;
                                     });
    CHECK(attempts == 4);
    CHECK(result.metrics.failed_acquires == 1);
    CHECK(result.grants.size() == 1);
  }
}
