#include <doctest/doctest.h>

#include <string>

#include "tests/support/play.hpp"

namespace locksim {
namespace {

// Nobody else wants the lock, so no property can break.
constexpr std::string_view lone_holder = R"(
clients = [{start = "1s", hold = "8s", rounds = 1}]
faults = [{kind = "delete-lock", target = "c1", at = "5s"}]
)";

constexpr std::array all_with_servers{"redlock", "redis", "zookeeper", "etcd"};

// The causes, joined by spaces.
std::string losses_in(std::string_view protocol, test::Overrides changes,
                      std::string_view source = lone_holder) {
  const Result result = test::play(test::plan(source, protocol, changes));
  CHECK(result.metrics.lost_locks == result.losses.size());
  CHECK(result.violations.empty());
  std::string causes;
  for (const Violation& loss : result.losses) causes.append(causes.empty() ? "" : " ").append(loss.cause);
  return causes;
}

TEST_CASE("a deleted lock is lost once, also if its library finds that out later") {
  for (const std::string_view protocol : all_with_servers) {
    CHECK(losses_in(protocol, {"clients.1.hold=20s"}) == "claim_removed");
    CHECK(losses_in(protocol, {"faults.1.at=15s"}).empty());
  }
}

TEST_CASE("a holder is healthy unless it is frozen, or was for a tenth of the last TTL") {
  for (const std::string_view kind : {"faults.2.kind=pause", "faults.2.kind=hang"}) {
    const auto with = [&](std::string_view at, std::string_view length) {
      return losses_in("etcd",
                       {"clients.1.hold=20s", "faults.1.at=15s", kind, "faults.2.target=c1", at, length});
    };
    CHECK(with("faults.2.at=14.99s", "faults.2.for=20ms").empty());
    CHECK(with("faults.2.at=10s", "faults.2.for=1s").empty());
    CHECK(with("faults.2.at=10s", "faults.2.for=999ms") == "claim_removed");
    CHECK(with("faults.2.at=2s", "faults.2.for=3.9s") == "claim_removed");
  }
}

TEST_CASE("a lock that goes while its holder is frozen or dead is never counted") {
  for (const std::string_view protocol : all_with_servers) {
    for (const std::string_view kind : {"faults.1.kind=pause", "faults.1.kind=crash"})
      CHECK(losses_in(protocol, {kind, "faults.1.for=20s"}).empty());
  }
  CHECK(losses_in("etcd", {"faults.1.kind=pause", "faults.1.for=20s", "clients.1.hold=50s"}).empty());
}

TEST_CASE("independent servers lose a lock when a quorum serves without it") {
  const auto crash = [](std::string_view target, std::string_view more = "faults.1.for=1s") {
    return losses_in("redlock", {"faults.1.kind=crash", "faults.1.for=1s", target, more});
  };
  CHECK(crash("faults.1.target=minority").empty());
  CHECK(crash("faults.1.target=majority") == "claim_forgotten");
  CHECK(crash("faults.1.target=majority", "faults.1.for=10s").empty());
  CHECK(crash("faults.1.target=majority", "redlock.delayed_restart=true").empty());
  CHECK(crash("faults.1.target=majority", "cluster.quorum=all").empty());
}

TEST_CASE("a primary loses a lock when it comes back without it, and a replica does not") {
  CHECK(losses_in("redis", {"faults.1.kind=crash", "faults.1.for=1s", "faults.1.target=leader"}) ==
        "claim_forgotten");
  CHECK(losses_in("redis", {"faults.1.kind=crash", "faults.1.for=1s", "faults.1.target=follower"}).empty());
}

TEST_CASE("a member that lags or replays its log takes no lock away") {
  constexpr std::string_view busy = R"toml(
duration = "40s"
lock.ttl = "30s"
clients = [{hold = "300ms", think = "0s", via = "follower"}]
faults = [{kind = "defrag", target = "leader", at = "2s", every = "8s", for = "2s"},
          {kind = "crash", target = "any-server", at = "6s", every = "8s", for = "1s"}]
)toml";
  CHECK(losses_in("etcd", {}, busy).empty());
  CHECK(losses_in("zookeeper", {"zookeeper.loss_on=lost"}, busy).empty());
}

TEST_CASE("a loss that comes after the end leaves the count open, and no verdict") {
  const Result result = test::play(
      test::plan(lone_holder, "redlock", {"clients.1.hold=12s", "faults.1.at=1ms", "duration=5s"}));
  CHECK(result.metrics.lost_locks == 0);
  CHECK(result.losses.empty());
  CHECK(result.ending.played_out.lost_locks == 1);
  CHECK(result.unsettled(Property::lost_locks));
  CHECK(result.settled());
}

}  // namespace
}  // namespace locksim
