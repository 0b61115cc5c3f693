#include <doctest/doctest.h>

#include "tests/protocols/etcd/trial.hpp"

namespace locksim::etcd::test {
namespace {

double passes_on(Overrides overrides) {
  return Trial(plan("etcd-lease-checkpoints", overrides), 1).granted(c2);
}

TEST_CASE("a new leader goes on from a lease's checkpoint, if there was time to take one") {
  CHECK(passes_on({}) == never);
  // 5 minutes were left, and an election timeout is added.
  CHECK(std::abs(passes_on({"etcd.lease_checkpoints=on"}) - 661.5) < 1.5);
  CHECK(passes_on({"etcd.lease_checkpoints=on", "faults.2.at=2m", "faults.2.every=4m"}) == never);
}

TEST_CASE("a restart forgets a checkpoint before 3.6, unless it is persisted") {
  const auto after_restart = [](std::string_view version, std::string_view checkpoints) {
    return passes_on(
        {"faults.2.kind=crash", "faults.2.target=servers", "faults.2.for=1s", version, checkpoints});
  };
  CHECK(after_restart("etcd.version=3.5", "etcd.lease_checkpoints=on") == never);
  CHECK(after_restart("etcd.version=3.5", "etcd.lease_checkpoints=persisted") < 670);
  CHECK(after_restart("etcd.version=3.6", "etcd.lease_checkpoints=on") < 670);
}

TEST_CASE("a renewal clears the checkpoint, so a live holder keeps its whole TTL") {
  constexpr std::string_view alive = R"(
    duration = "8m"
    lock.ttl = "10m"
    etcd.lease_checkpoints = "on"
    clients = [{hold = "1h", rounds = 1}]
    faults = [{kind = "transfer-leader", target = "leader", at = "7m"}])";
  const auto new_term = [&](Overrides overrides) {
    const Trial trial(plan(alive, overrides), 1);
    CHECK(trial.done(c1) == never);
    return trial.all<facts::LeaseRenewed>(NodeId::none, 420).at(0).fact.ttl;
  };
  CHECK(new_term({"clients.1.via=leader"}) == 600s);
  CHECK(new_term({"clients.1.via=follower"}) == 600s);
  CHECK(new_term({"clients.1.renew=false"}) <= 300s);
}

TEST_CASE("a 3.6 client is slow to find that an idle connection's host has come back without it") {
  // On some seeds the waiter's watch is on s1. With three servers it would share the keep-alives' connection.
  constexpr std::string_view rebooted = R"(
    duration = "60s"
    lock.ttl = "60s"
    cluster.servers = 4
    clients = [{hold = "10s", rounds = 1}, {start = "1s", rounds = 1, via = "s2"}]
    faults = [{kind = "power-loss", target = "s1", at = "3s", for = "2s"}])";
  const auto stuck = [&](std::string_view version) {
    return count_trials(plan(rebooted, {version}), 20,
                        [](const Trial& trial) { return trial.result.grants.size() < 2; });
  };
  CHECK(stuck("etcd.client_version=3.5") == 0);
  CHECK(stuck("etcd.client_version=3.6") > 0);
}

}  // namespace
}  // namespace locksim::etcd::test
