// The figures follow from PostgreSQL's and PgBouncer's manuals, and from Linux's rules for keep-alive.

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/play.hpp"

namespace locksim {
namespace {

Result play_on_postgres(std::string_view scenario, test::Overrides changes = {}, std::uint64_t seed = 1) {
  return test::play(test::plan(scenario, "postgres", changes), seed);
}

// When the nth grant came, to within 50 ms.
bool granted_at(const Result& result, std::size_t nth, Duration time) {
  const auto granted = result.grants.at(nth).granted;
  return granted >= TrueTime(time) && granted < TrueTime(time + 50ms);
}

TEST_CASE("a vanished holder is given up after the idle time and all the probes, or at the user timeout") {
  // Its last packet is at 1 s.
  CHECK(granted_at(play_on_postgres("postgres-vanished-holder"), 1, 1s + 2h + 9 * 75s));
  CHECK(granted_at(play_on_postgres("postgres-keep-alive"), 1, 1s + 5s + 3 * 2s));
  CHECK(granted_at(play_on_postgres("postgres-keep-alive", {"postgres.user_timeout=7s"}), 1, 1s + 7s));
}

TEST_CASE("behind a pooler it is the pooler's keep-alive that counts") {
  const auto grants = [](std::string_view tuned) {
    return play_on_postgres("postgres-keep-alive",
                            {"postgres.pooler=transaction", "postgres.lock=transaction",
                             "faults.1.kind=power-loss", "faults.1.for=", tuned})
        .metrics.grants;
  };
  CHECK(grants("postgres.pooler_keepalive=false") == 1);
  CHECK(grants("postgres.pooler_keepalive=true") == 2);
}

TEST_CASE("each session timeout ends only its own kind of session") {
  constexpr std::string_view pair = R"(
    duration = "40s"
    clients = [{start = "1s", hold = "30s", rounds = 1}, {start = "5s", rounds = 1}])";
  const auto handover = [&](std::string_view lock, std::string_view timeout, Duration time) {
    return granted_at(play_on_postgres(pair, {lock, timeout}), 1, time);
  };
  CHECK(handover("postgres.lock=session", "postgres.idle_session_timeout=10s", 11s));
  CHECK(handover("postgres.lock=session", "postgres.idle_in_transaction_session_timeout=10s", 31s));
  CHECK(handover("postgres.lock=transaction", "postgres.idle_session_timeout=10s", 31s));
  CHECK(handover("postgres.lock=transaction", "postgres.idle_in_transaction_session_timeout=10s", 11s));
  CHECK(granted_at(play_on_postgres(pair, {"postgres.idle_session_timeout=10s", "postgres.heartbeat=1s"}), 1,
                   31s));
  CHECK(granted_at(play_on_postgres(pair, {"postgres.lock=row", "postgres.transaction_timeout=10s",
                                           "postgres.heartbeat=1s"}),
                   1, 11s));
  const Result impatient = play_on_postgres(pair, {"postgres.lock_timeout=2s"});
  CHECK(impatient.metrics.failed_acquires == 1);
  CHECK(impatient.metrics.grants == 1);
}

TEST_CASE("the first backend to look after a ring has closed is the one that fails") {
  // c1 waits from 1.5 s and c2 from 1.7 s, so with 100 ms c1 looks too soon.
  const auto winner = [](std::string_view timeout) {
    const Result result = play_on_postgres("postgres-deadlock", {timeout});
    CHECK(result.metrics.failed_acquires == 1);
    CHECK(result.metrics.completed_rounds == 1);
    const auto second_lock = std::ranges::max_element(result.grants, {}, &GrantRecord::granted);
    return second_lock->client == result.grants.front().client ? 1 : 2;
  };
  CHECK(winner("postgres.deadlock_timeout=1s") == 2);
  CHECK(winner("postgres.deadlock_timeout=100ms") == 1);
}

TEST_CASE("a backend that waits keeps its dead client's locks, unless it checks the connection") {
  constexpr std::string_view chain = R"(
    duration = "30s"
    clients = [{start = "1s", locks = ["b"], hold = "20s", rounds = 1},
               {start = "2s", locks = ["a", "b"], rounds = 1},
               {start = "3s", locks = ["a"], rounds = 1}]
    faults = [{kind = "crash", target = "c2", at = "4.5s"}])";
  const auto third = [&](test::Overrides changes) {
    return std::ranges::max(play_on_postgres(chain, changes).grants, {}, &GrantRecord::granted).granted;
  };
  CHECK(third({}) > TrueTime(21s));
  CHECK(third({"postgres.connection_check=1s"}) < TrueTime(5600ms));
}

TEST_CASE("a restart forgets every lock but a lease row") {
  for (const auto* kind : {"faults.1.kind=crash", "faults.1.kind=stop", "faults.1.kind=power-loss"}) {
    for (const std::string_view lock :
         {"postgres.lock=session", "postgres.lock=transaction", "postgres.lock=row", "postgres.lock=lease"}) {
      const Result result = play_on_postgres(
          "postgres-failover", {"cluster.servers=1", "faults.1.at=1.5s", "faults.1.for=0.2s", kind, lock,
                                "postgres.client_keepalive=true", "postgres.keepalive_idle=2s"});
      CAPTURE(kind);
      CAPTURE(lock);
      CHECK(result.violated(Property::mutual_exclusion) == (lock != "postgres.lock=lease"));
    }
  }
}

TEST_CASE("no commit is lost in a switchover, or in a failover to a synchronous standby") {
  constexpr std::string_view busy = R"toml(
    duration = "15s"
    cluster.servers = 2
    postgres.lock = "row"
    postgres.resource = "database"
    postgres.failover_after = "1s"
    postgres.client_keepalive = true
    postgres.keepalive_idle = "1s"
    clients = [{count = 3, hold = "5ms", think = "exp(50ms)"}]
    faults = [
      {kind = "power-loss", target = "leader", every = "uniform(3s, 4s)", for = "1500ms"},
      {kind = "partition", target = "s1", from = "s2", every = "uniform(500ms, 1s)", for = "300ms"}])toml";
  const auto lost_updates = [&](test::Overrides changes) {
    std::uint64_t lost = 0;
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      const Metrics metrics = play_on_postgres(busy, changes, seed).metrics;
      CHECK(metrics.completed_rounds > 50);
      lost += metrics.lost_updates;
    }
    return lost;
  };
  CHECK(lost_updates({}) > 0);
  CHECK(lost_updates({"postgres.synchronous=true"}) == 0);
  CHECK(lost_updates({"faults.2=", "faults.1.kind=transfer-leader", "faults.1.for="}) == 0);
}

TEST_CASE("under chaos, a counter beside the lock loses no update unless a standby may lag") {
  std::uint64_t overlaps = 0, lagging = 0;
  for (const auto* lock : {"postgres.lock=session", "postgres.lock=row", "postgres.lock=lease"}) {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
      CAPTURE(lock);
      CAPTURE(seed);
      const auto play = [&](std::string_view servers, std::string_view synchronous) {
        return play_on_postgres("chaos",
                                {lock, servers, synchronous, "postgres.resource=database",
                                 "postgres.failover_after=1s", "postgres.client_keepalive=true",
                                 "postgres.keepalive_idle=2s", "postgres.user_timeout=3s"},
                                seed)
            .metrics;
      };
      const Metrics alone = play("cluster.servers=1", "postgres.synchronous=false");
      CHECK(alone.lost_updates == 0);
      CHECK(alone.completed_rounds > 0);
      overlaps += alone.overlaps;
      lagging += play("cluster.servers=2", "postgres.synchronous=false").lost_updates;
    }
  }
  CHECK(overlaps > 0);
  CHECK(lagging > 0);
}

}  // namespace
}  // namespace locksim
