#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "tests/support/play.hpp"

using namespace locksim;

namespace {

constexpr std::string_view two_threads = R"(
duration = "100s"
lock.ttl = "30s"
redis = {client = "redisson", down_after = "5s"}
clients = [{start = "1s", hold = "45s", rounds = 1}, {start = "2s", hold = "1s", rounds = 1}]
)";

// c1's second round begins at 3 s, when it knows how many replicas there are.
constexpr std::string_view second_round = R"(
duration = "70s"
lock.ttl = "30s"
redis = {client = "redisson", down_after = "60s"}
clients = [{start = "1s", hold = "1s", think = "1s", rounds = 2}, {start = "25s", hold = "1s", rounds = 1}]
)";

struct Watched {
  Result result;
  std::vector<std::pair<std::string_view, TrueTime>> facts;
  std::int64_t most_holds = 1;

  std::vector<TrueTime> times(std::string_view kind) const {
    std::vector<TrueTime> found;
    for (const auto& [its_kind, at] : facts) {
      if (its_kind == kind) found.push_back(at);
    }
    return found;
  }
  bool last_granted_at(Duration at, Duration within = 100ms) const {
    const TrueTime granted = result.grants.back().granted;
    return granted >= TrueTime(at) && granted < TrueTime(at + within);
  }
};

Watched watch(std::string_view scenario, std::string_view faults, test::Overrides overrides = {},
              int seed = 1) {
  const std::string text =
      std::string(scenario) + (faults.empty() ? "" : "faults = [" + std::string(faults) + "]");
  Watched watched;
  watched.result =
      test::play(test::plan(text, "redis", overrides), seed, [&watched](const sim::Record& record) {
        if (record.kind == sim::RecordKind::fact)
          watched.facts.emplace_back(record.payload.type().kind, record.at);
        if (const auto* counted = record.payload.get_if<facts::HoldsCounted>())
          watched.most_holds = std::max(watched.most_holds, counted->count);
      });
  return watched;
}

}  // namespace

TEST_CASE("the watchdog renews every third of the TTL, and the unlock message wakes the waiter") {
  const Watched run = watch(two_threads, "");
  CHECK(run.result.violations.empty());
  CHECK(run.times("LeaseRenewed").size() == 1 + 4 + 1);
  CHECK(run.times("Woken").size() == 1);
  CHECK(run.last_granted_at(46s));
  CHECK(watch(two_threads, "", {"clients.1.renew_every=20s"}).times("LeaseRenewed").size() == 1 + 2 + 1);
}

TEST_CASE("with a leaseTime nothing renews, and the holder is not told") {
  const Watched run = watch(two_threads, "", {"clients.1.renew=false", "clients.1.on_loss=stop"});
  CHECK(run.last_granted_at(31s));
  CHECK(run.times("LossReported").empty());
  CHECK(run.result.violated(Property::data_integrity));
  const Watched wary = watch(
      two_threads, "", {"clients.1.renew=false", "clients.1.on_loss=stop", "clients.1.give_up_after=25s"});
  CHECK(wary.last_granted_at(26s));
  CHECK_FALSE(wary.result.violated(Property::mutual_exclusion));
}

TEST_CASE("neither an expiry nor an operator's DEL wakes a waiter") {
  CHECK(watch(two_threads, R"({kind = "crash", target = "c1", at = "15s"})").last_granted_at(41s));
  const Watched deleted = watch(two_threads, R"({kind = "delete-lock", target = "c1", at = "5s"})");
  CHECK(deleted.last_granted_at(31s));
  CHECK(deleted.times("WatchdogEnded").size() == 1);
}

TEST_CASE("a renewal fails after all its tries, and only an old release then stops") {
  constexpr std::string_view silent = R"({kind = "partition", target = "c1", from = "s1", at = "5s"})";
  const auto failed_after = [&](test::Overrides overrides) {
    return watch(two_threads, silent, overrides).times("RenewalFailed").at(0) - TrueTime(11s);
  };
  // 4 tries of 3 s with 1.5 s between them, and a second more for each WAIT.
  const Duration alone =
      failed_after({"redis.redisson_version=3.31", "cluster.servers=1", "redis.sentinels=0"});
  CHECK((alone >= 16500ms && alone < 16550ms));
  const Duration replicated = failed_after({"redis.redisson_version=3.31"});
  CHECK((replicated >= 20500ms && replicated < 20550ms));
  const Duration current = failed_after({"cluster.servers=1", "redis.sentinels=0"});
  CHECK((current >= 18500ms && current < 22050ms));

  const auto overlaps = [](test::Overrides overrides) {
    return test::count_violated(test::plan("redisson-renewal-error", "redis", overrides), 3,
                                Property::mutual_exclusion);
  };
  CHECK(overlaps({}) == 3);
  CHECK(overlaps({"redis.redisson_version=4.7"}) == 0);
  CHECK(overlaps({"clients.1.renew_after_error=true"}) == 0);
}

TEST_CASE("every try that waited in a partition runs when it heals") {
  const Watched run =
      watch(second_round, R"({kind = "partition", target = "c1", from = "s1", at = "2.5s", for = "13s"})",
            {"redis.retry_interval=1s"});
  CHECK(run.most_holds == 3);
  // The one unlock, a second after the heal, gives the key a whole TTL.
  CHECK(run.last_granted_at(46500ms));
}

TEST_CASE("on a single server a lost reply is an exception, and the next lock() counts twice all the same") {
  constexpr std::string_view lost = R"({kind = "disconnect", target = "c1", on = "applied", nth = 2})";
  const Watched run = watch(second_round, lost, {"cluster.servers=1", "redis.sentinels=0"});
  CHECK(run.times("SentAgain").empty());
  CHECK(run.most_holds == 2);
  const Watched old =
      watch(second_round, lost, {"cluster.servers=1", "redis.sentinels=0", "redis.redisson_version=3.31"});
  CHECK(old.times("SentAgain").size() == 1);
  CHECK(old.most_holds == 2);
  const Watched finite =
      watch(second_round, lost, {"cluster.servers=1", "redis.sentinels=0", "clients.1.retries=0"});
  CHECK(finite.result.metrics.failed_acquires == 1);
  CHECK(finite.last_granted_at(33s));
}

TEST_CASE("retryAttempts counts the library's tries, and retries the application's calls") {
  const Watched run = watch(second_round, R"({kind = "partition", target = "c1", from = "s1", at = "2.5s"})",
                            {"redis.retry_attempts=1", "clients.1.retries=2"});
  CHECK(run.times("SentAgain").size() == 3);
  CHECK(run.times("AttemptFailed").size() == 3);
  CHECK(run.result.metrics.failed_acquires == 1);
}

TEST_CASE("a surplus hold starves the others only while its thread keeps coming back in time") {
  const auto starved = [](test::Overrides overrides) {
    const Result result = test::play(test::plan("redisson-double-count", "redis", overrides));
    return result.metrics.longest_wait > 60s;
  };
  CHECK(starved({}));
  CHECK_FALSE(starved({"clients.1.lease_per_acquire=true"}));
  CHECK_FALSE(starved({"lock.ttl=5s"}));
}

TEST_CASE("a missed message costs the rest of the TTL") {
  const auto stall = [](test::Overrides overrides) {
    return test::play(test::plan("redisson-missed-unlock", "redis", overrides)).metrics.longest_stall;
  };
  CHECK(stall({}) > 27s);
  CHECK(stall({"lock.ttl=5s"}) < 5s);
  CHECK(stall({"faults.1.at=1s"}) < 100ms);
}

TEST_CASE("the latch keeps a repeated unlock from taking a second hold off") {
  // The reply to the inner unlock is lost, and the outer hold is then all that is left.
  constexpr std::string_view nested = R"(
    duration = "30s"
    lock.reentrant = "node"
    network.latency = "100ms"
    redis = {client = "redisson", redisson_version = "3.31", sentinels = 0}
    cluster.servers = 1
    clients = [{start = "1s", hold = "1s", reenter = 1, rounds = 1}, {start = "2s", hold = "9s", rounds = 1}]
  )";
  constexpr std::string_view lost = R"({kind = "disconnect", target = "c1", on = "read", at = "1250ms"})";
  const Watched latched = watch(nested, lost);
  CHECK(latched.most_holds == 2);
  CHECK(latched.times("SentAgain").size() == 1);
  CHECK(latched.times("ClaimRemoved").at(0) > latched.times("Left").at(0));
  const Watched bare = watch(nested, lost, {"clients.1.unlock=retried"});
  CHECK(bare.times("ClaimRemoved").at(0) < bare.times("Left").at(0));
}

TEST_CASE("the latch is gone by the time that an overtaken first copy arrives") {
  constexpr std::string_view again = R"(
    duration = "40s"
    lock.ttl = "60s"
    redis.client = "redisson"
    clients = [{start = "1s", hold = "8s", think = "1s", rounds = 2}, {start = "17s", hold = "1s", rounds = 1}]
  )";
  constexpr std::string_view late =
      R"({kind = "delay", target = "c1", from = "s1", one_way = true, on = "release", by = "10s", for = "1ms"})";
  const auto overlaps = [&](test::Overrides overrides) {
    return watch(again, late, overrides).result.violated(Property::mutual_exclusion);
  };
  CHECK(overlaps({"redis.redisson_version=3.31"}));
  CHECK_FALSE(overlaps({"redis.redisson_version=3.31", "clients.1.unlock=guarded"}));
  // The pool lends the same connection again, so the copies keep their order.
  CHECK_FALSE(overlaps({}));
}

TEST_CASE("the check of replicas holds a grant back while a replica is silent, but not once it is gone") {
  constexpr std::string_view cut = R"({kind = "partition", target = "s1", from = "s2", at = "2.5s"})";
  const auto second_grant = [&](std::string_view faults, test::Overrides overrides) {
    return watch(second_round, faults, overrides).result.grants.at(1).granted;
  };
  // Until repl-timeout has dropped the replica.
  CHECK(second_grant(cut, {"duration=80s"}) > TrueTime(61s));
  const TrueTime unchecked = second_grant(cut, {"redis.check_synced_replicas=false"});
  CHECK((unchecked > TrueTime(4s) && unchecked < TrueTime(4100ms)));
  // One failed WAIT, an undo and a delay.
  CHECK(second_grant(R"({kind = "crash", target = "s2", at = "2.5s"})", {}) < TrueTime(6100ms));
}

TEST_CASE("a client that has once seen no replica never waits for one again") {
  constexpr std::string_view cut = R"({kind = "partition", target = "s1", from = "s2", at = "10s"})";
  const std::string after_absence =
      std::string(cut) + R"(, {kind = "crash", target = "s2", at = "0s", for = "3s"})";
  const auto grants = [](std::string_view faults) {
    return watch(second_round, faults, {"clients.1.think=10s", "duration=20s"}).result.grants.size();
  };
  CHECK(grants(cut) == 1);
  CHECK(grants(after_absence) == 2);
}

TEST_CASE("a holder and its waiter follow a failover") {
  for (int seed = 1; seed <= 3; ++seed) {
    const Watched run = watch(two_threads, R"({kind = "power-loss", target = "s1", at = "12s"})", {}, seed);
    CHECK(run.result.violations.empty());
    CHECK(run.last_granted_at(46s));
  }
}

TEST_CASE("tokens rise across a failover and a durable restart, and repeat after a restart that forgets") {
  const auto tokens = [](std::string_view faults, test::Overrides overrides) {
    std::vector<Token> all;
    for (const GrantRecord& grant : watch(second_round, faults, overrides).result.grants)
      all.push_back(grant.token.value());
    return all;
  };
  constexpr std::string_view restart = R"({kind = "crash", target = "s1", at = "10s", for = "1s"})";
  CHECK(tokens(R"({kind = "crash", target = "s1", at = "10s"})",
               {"redis.fenced=true", "redis.down_after=5s"}) == std::vector<Token>{1, 2, 3});
  CHECK(tokens(restart, {"redis.fenced=true", "redis.persistence=aof-always"}) ==
        std::vector<Token>{1, 2, 3});
  CHECK(tokens(restart, {"redis.fenced=true"}) == std::vector<Token>{1, 2, 1});
}

TEST_CASE("tryLock with a wait cuts a sleep short, but not a command") {
  CHECK(watch(two_threads, "", {"clients.2.acquire_timeout=3s"}).times("GaveUp").at(0) == TrueTime(5s));
  const Watched slow = watch(second_round, R"({kind = "pause", target = "s1", at = "24s", for = "3s"})",
                             {"clients.2.acquire_timeout=1s"});
  CHECK(slow.times("GaveUp").empty());
  CHECK(slow.last_granted_at(27s));
}
