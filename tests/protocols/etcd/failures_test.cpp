#include <doctest/doctest.h>

#include "tests/protocols/etcd/trial.hpp"

namespace locksim::etcd::test {
namespace {

constexpr Property exclusion = Property::mutual_exclusion;
constexpr Property integrity = Property::data_integrity;

TEST_CASE("an expired waiter gets the lock on 3.4, and an error on 3.5") {
  CHECK(count_violated(plan("etcd-expired-waiter"), 50, exclusion) == 50);
  CHECK(count_trials(plan("etcd-expired-waiter", {"etcd.version=3.5"}), 50, [](const Trial& trial) {
          // The error comes only once the holder has left.
          const double failed = trial.first<facts::AttemptFailed>(c2);
          return !trial.result.violated(exclusion) && failed > 8 && failed < 8.2 &&
                 trial.granted(c3) < trial.granted(c2) && trial.granted(c2) < never;
        }) == 50);
}

TEST_CASE("fencing keeps the data safe from a holder that is cut off") {
  CHECK(count_violated(plan("etcd-cut-off-holder"), 100, integrity) > 0);
  CHECK(count_violated(plan("etcd-cut-off-holder", {"resource.guard=fence"}), 100, integrity) == 0);
}

TEST_CASE("after a disk stall 3.4 revokes a healthy lease, and 3.5 drops the revoke") {
  CHECK(count_trials(plan("etcd-stalled-disk"), 30, [](const Trial& trial) {
          return trial.first<RevokeForwarded>() < 14 && std::abs(trial.granted(c2) - 14) < 0.5;
        }) == 30);
  CHECK(count_trials(plan("etcd-stalled-disk", {"etcd.version=3.5"}), 30, [](const Trial& trial) {
          return trial.first<RevokesDropped>() < never && !trial.result.violated(exclusion);
        }) == 30);
}

TEST_CASE("after a pause both versions sometimes revoke a healthy lease") {
  for (const char* version : {"etcd.version=3.4", "etcd.version=3.5"}) {
    const int revoked = count_violated(plan("etcd-paused-leader", {version}), 100, exclusion, "double_grant");
    CHECK((revoked > 0 && revoked < 50));
  }
  CHECK(count_violated(plan("etcd-paused-leader", {"lock.ttl=40s"}), 100, exclusion) == 0);
  CHECK(count_violated(plan("etcd-paused-leader", {"resource.guard=fence"}), 100, integrity) == 0);
}

TEST_CASE("a frozen leader does harm that a killed one does not, unless the TTL is 15 s") {
  CHECK(count_violated(plan("etcd-frozen-leader"), 100, exclusion) > 30);
  CHECK(count_violated(plan("etcd-frozen-leader", {"faults.1.kind=crash"}), 100, exclusion) == 0);
  CHECK(count_violated(plan("etcd-frozen-leader", {"lock.ttl=15s"}), 100, exclusion) == 0);
}

TEST_CASE("a second Lock adopts the orphan key, and an Unlock deletes it") {
  CHECK(count_violated(plan("etcd-orphan-key"), 20, Property::progress, "orphan_node") == 20);
  CHECK(count_trials(plan("etcd-orphan-key", {"clients.1.when_down=wait"}), 20, [](const Trial& trial) {
          return trial.result.grants.size() == 3 && trial.result.grants[1].token == 4;
        }) == 20);
  CHECK(count_trials(plan("etcd-orphan-key", {"clients.1.clean_up=true"}), 20,
                     [](const Trial& trial) { return trial.granted(c2) < 15.1; }) == 20);
}

TEST_CASE("pings free clients from a silent member") {
  const Plan pings = plan("etcd-silent-member", {"etcd.keepalive_time=10s", "etcd.keepalive_timeout=3s"});
  CHECK(count_violated(plan("etcd-silent-member"), 30, Property::progress) == 30);
  CHECK(count_violated(pings, 30, Property::progress) == 0);
}

TEST_CASE(
    "a host that acknowledges nothing is dropped after the keep-alive timeout, and a frozen one later") {
  constexpr std::string_view silent = R"(
    duration = "30s"
    lock.ttl = "60s"
    etcd = {keepalive_time = "10s", keepalive_timeout = "3s"}
    clients = [{hold = "1ms", think = "10ms"}]
    faults = [{kind = "power-loss", target = "follower", at = "2s"}])";
  const auto back_at = [&](Overrides overrides) {
    const Plan chosen = plan(silent, overrides);
    return spread(5, [&](int seed) { return Trial(chosen, seed).first<facts::Granted>(c1, 3); });
  };
  for (const Spread back : {back_at({}), back_at({"faults.1.kind=partition", "faults.1.one_way=true"})})
    CHECK((back.low > 4.9 && back.high < 5.3));
  const Spread frozen = back_at({"faults.1.kind=pause"});
  CHECK((frozen.low > 14.9 && frozen.high < 15.3));
}

TEST_CASE("a partition that heals within the keep-alive timeout breaks no connection") {
  const Plan brief = plan(R"(
    duration = "20s"
    etcd = {keepalive_time = "10s", keepalive_timeout = "3s"}
    clients = [{hold = "1ms", think = "10ms"}]
    faults = [{kind = "partition", target = "c1", at = "2s", for = "2.5s"}])");
  CHECK(count_trials(brief, 3, [](const Trial& trial) { return trial.first<facts::Attached>(c1) < never; }) ==
        0);
}

TEST_CASE("a Lock whose deadline has passed waits for its clean-up, which a frozen member hangs") {
  constexpr std::string_view impatient = R"(
    duration = "40s"
    lock.ttl = "60s"
    clients = [{start = "0.5s", hold = "1h", rounds = 1, via = "leader"},
               {start = "1.5s", acquire_timeout = "2s", via = "leader"}]
    faults = [{kind = "pause", target = "follower", at = "2s"}])";
  const auto hangs = [](const Trial& trial) { return trial.first<facts::GaveUp>(c2, 30) == never; };
  CHECK(count_trials(plan(impatient), 20, hangs) > 0);
  CHECK(count_trials(plan(impatient, {"faults.1.kind=crash"}), 20, hangs) == 0);
  const auto gave_up = Trial(plan(impatient, {"faults.1.kind=crash"}), 1).all<facts::GaveUp>(c2).at(0);
  CHECK((gave_up.at > 3.5 && gave_up.at < 3.6));
  CHECK(std::string(gave_up.fact.why) == "its acquire timed out");
}

TEST_CASE("the keep-alive stream takes a turn, so a waiter's later calls meet a frozen leader by rule") {
  constexpr std::string_view frozen = R"(
    duration = "20s"
    lock.ttl = "5s"
    clients = [{start = "0.5s", hold = "1h", rounds = 1, via = "leader"},
               {start = "1.5s", hold = "1h", rounds = 1, via = "follower"}]
    faults = [{kind = "pause", target = "leader", at = "3s"}])";
  const auto handed_over = [](const Trial& trial) { return trial.granted(c2) < never; };
  // After the stream come the Txn, a read, the watch and a read: the watch shares the stream's follower, and
  // the last read goes to either of the other two. 3.5 reads once more, and so tries both.
  const int on_3_4 = count_trials(plan(frozen, {"etcd.client_version=3.4"}), 100, handed_over);
  CHECK((on_3_4 > 35 && on_3_4 < 65));
  CHECK(count_trials(plan(frozen), 30, handed_over) == 0);
}

TEST_CASE("PreVote spares the leader") {
  const auto deposed = [](const Trial& trial) { return trial.result.metrics.elections > 0; };
  CHECK(count_trials(plan("etcd-pre-vote"), 30, deposed) == 30);
  CHECK(count_trials(plan("etcd-pre-vote", {"etcd.pre_vote=true"}), 30, deposed) == 0);
}

TEST_CASE("a downgrade lets the waiting reader in, and keeps the waiting writer out") {
  CHECK(count_trials(plan("etcd-downgrade"), 30, [](const Trial& trial) {
          return std::abs(trial.granted(c2) - 2) < 0.1 && std::abs(trial.granted(c3) - 4) < 0.1;
        }) == 30);
}

TEST_CASE("a member without a leader ends its keep-alive streams, and the client moves on") {
  const Plan cut = plan(R"(
    duration = "20s"
    clients = [{hold = "1m", via = "follower"}]
    faults = [{kind = "partition", target = "holder-server", from = "servers", at = "1s"}])");
  CHECK(count_trials(cut, 30, [](const Trial& trial) {
          return trial.first<facts::Attached>(c1) < 7 && trial.done(c1) == never;
        }) == 30);
}

TEST_CASE("a follower that was down catches up by snapshot only if the log has been cut") {
  constexpr std::string_view lagging = R"(
    duration = "20s"
    clients = [{count = 3, hold = "20ms", think = "50ms"}]
    faults = [{kind = "crash", target = "follower", at = "1s", for = "10s"}])";
  const auto installs = [](const Trial& trial) {
    CHECK_FALSE(trial.result.violated(Property::consensus));
    // The snapshot may swallow the entry that it waits for, which then has to time out.
    const bool installed = trial.first<SnapshotInstalled>() < 12;
    CHECK(trial.first<facts::Serving>() < (installed ? 19 : 12));
    return installed;
  };
  CHECK(count_trials(plan(lagging), 10, installs) == 0);
  CHECK(count_trials(plan(lagging, {"etcd.snapshot_count=20", "etcd.snapshot_catchup_entries=5"}), 10,
                     installs) == 10);
}

TEST_CASE("forgetting the entries that everyone has costs no follower a snapshot") {
  const Plan busy = plan(R"(
    duration = "30s"
    clients = [{background_rate = 500}]
    faults = [{kind = "crash", target = "follower", at = "6s", for = "8s"},
              {kind = "power-loss", target = "leader", at = "20s", for = "1s"}])");
  CHECK(count_trials(busy, 3, [](const Trial& trial) {
          return trial.all<facts::Serving>().size() == 2 && trial.first<SnapshotInstalled>() == never;
        }) == 3);
}

TEST_CASE("a new leader spreads the expiries of very many leases") {
  const Plan crowd = plan(R"(
    duration = "12s"
    lock.ttl = "5s"
    clients = [{count = 1500, rounds = 0}]
    faults = [{kind = "crash", target = "clients", at = "1s"}, {kind = "crash", target = "leader", at = "1s"}])");
  const auto expiries = Trial(crowd, 1).all<facts::LeaseExpired>();
  REQUIRE(expiries.size() == 1500);
  // Unspread, three scans of 500 would take one second.
  CHECK(expiries.back().at - expiries.front().at > 1.4);
}

TEST_CASE("quorums that do not intersect break consensus, and a quorum of all stops at one crash") {
  constexpr std::string_view split = R"(
    duration = "20s"
    cluster = {servers = 4, quorum = "2"}
    etcd.endpoints = "one"
    clients = [{via = "s1"}, {via = "s3"}]
    faults = [{kind = "partition", target = ["s1", "s2"], from = ["s3", "s4"], at = "1s", for = "15s"}])";
  CHECK(count_violated(plan(split), 20, Property::consensus) == 20);
  CHECK(count_violated(plan(split, {"cluster.quorum=majority"}), 20, Property::consensus) == 0);

  const Plan all = plan(R"(
    cluster.quorum = "all"
    clients = [{}]
    faults = [{kind = "crash", target = "follower", at = "1s"}])");
  CHECK(count_violated(all, 10, Property::progress) == 10);
}

TEST_CASE("timing that etcd refuses is refused") {
  CHECK_THROWS_WITH_AS(plan("baseline", {"etcd.heartbeat=300ms"}), doctest::Contains("at least 5 times"),
                       InputError);
}

constexpr std::string_view every_fault = R"toml(
duration = "100s"
lock = {ttl = "4s", count = 2, reentrant = "node"}
network.loss = 0.002
etcd = {snapshot_count = 30, snapshot_catchup_entries = 5, append_entries = 4}
clients = [{count = 2, background_rate = 1, read_chance = 0.3, reenter = 1},
           {mode = "downgrade", on_loss = "stop"},
           {acquire_timeout = "1s"},
           {try_lock = true, when_down = "fail-fast"}]
faults = [
  {kind = "crash", target = "each-server", every = "exp(25s)", for = "exp(1s)", until = "40s"},
  {kind = "power-loss", target = "each-server", every = "exp(25s)", for = "exp(1s)", until = "40s"},
  {kind = "power-loss", target = "servers", every = "exp(60s)", for = "exp(1s)", until = "40s"},
  {kind = "pause", target = "leader", every = "exp(20s)", for = "uniform(0s, 8s)", until = "40s"},
  {kind = "partition", target = "minority", every = "exp(15s)", for = "uniform(0s, 8s)", until = "40s"},
  {kind = "partition", target = "leader", one_way = true, every = "exp(25s)", for = "exp(2s)", until = "40s"},
  {kind = "delay", target = "any-server", by = "exp(200ms)", every = "exp(15s)", for = "3s", until = "40s"},
  {kind = "disconnect", target = "any-server", every = "exp(8s)", until = "40s"},
  {kind = "slow-disk", target = "any-server", by = "exp(2s)", every = "exp(15s)", for = "5s", until = "40s"},
  {kind = "clock-drift", target = "any-server", rate = 1.5, every = "exp(20s)", for = "5s", until = "40s"},
  {kind = "clock-step", target = "any-server", by = "1h", every = "exp(20s)", until = "40s"},
  {kind = "pause", target = "any-client", every = "exp(15s)", for = "uniform(0s, 8s)", until = "40s"},
  {kind = "crash", target = "any-client", every = "exp(15s)", for = "1s", until = "40s"}]
)toml";

TEST_CASE("under every fault at once consensus holds, and afterwards the lock is granted again") {
  for (const char* servers : {"cluster.servers=1", "cluster.servers=3", "cluster.servers=5"}) {
    for (const char* version : {"etcd.version=3.4", "etcd.version=3.5"}) {
      const Plan stormy = plan(every_fault, {servers, version});
      for (std::uint64_t seed = 1; seed <= 40; ++seed) {
        CAPTURE(seed);
        const Result result = locksim::test::play(stormy, seed);
        CHECK_FALSE(result.violated(Property::consensus));
        CHECK(seconds(result.grants.back().granted) > 90);
      }
    }
  }
}

}  // namespace
}  // namespace locksim::etcd::test
