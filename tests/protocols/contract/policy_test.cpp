// What every client library must do under each policy that it follows.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "protocols/registry.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

constexpr std::array<std::string_view, 9> policies{
    "renew=false",      "renew_every=700ms", "renew_after_error=false", "lease_per_acquire=true",
    "give_up_after=4s", "unlock=once",       "unlock=retried",          "unlock=guarded",
    "retries=1"};

// The body gets a protocol's name, a change for the first [[clients]] table, and whether it is followed.
template <class Body>
void for_each_policy(const Body& body) {
  for (const protocols::Protocol* protocol : protocols::built_in_protocols()) {
    const std::vector<std::string_view> followed = test::plan("baseline", protocol->name).service->follows();
    for (const std::string_view policy : policies) {
      INFO(fmt::format("{} with {}", protocol->name, policy));
      body(protocol->name, fmt::format("clients.1.{}", policy),
           std::ranges::count(followed, policy.substr(0, policy.find('='))) > 0);
    }
  }
}

TEST_CASE("a policy that a library does not follow is noted, and changes nothing") {
  for_each_policy([](std::string_view protocol, const std::string& change, bool followed) {
    if (followed) return;
    const Plan plan = test::plan("gc-pause", protocol, {"duration=5s", change});
    const std::string note = change.substr(0, change.find('=')) + " has no effect";
    CHECK(std::ranges::any_of(plan.notes, [&](const std::string& one) { return one.starts_with(note); }));
    CHECK(test::play(plan).digest == test::play(test::plan("gc-pause", protocol, {"duration=5s"})).digest);
  });
}

TEST_CASE("without faults no policy lets two clients in") {
  for_each_policy([](std::string_view protocol, const std::string& change, bool followed) {
    if (!followed) return;
    const Result result = test::play(test::plan(
        R"toml(duration = "9s"
           clients = [{count = 2, hold = "100ms", think = "exp(300ms)", rounds = 3}])toml",
        protocol, {"lock.ttl=30s", change}));
    CHECK_FALSE(result.violated(Property::mutual_exclusion));
    CHECK(result.metrics.completed_rounds > 0);
  });
}

TEST_CASE("under any policy the clients get the lock again once the operations are over") {
  for_each_policy([](std::string_view protocol, const std::string& change, bool followed) {
    if (!followed) return;
    Plan plan = test::plan("operations", protocol, {"duration=100s", "clients.1.on_loss=stop", change});
    for (FaultPlan& fault : plan.faults) fault.until = 30s;
    const Result result = test::play(plan);
    CHECK_FALSE(result.violated(Property::consensus));
    // An unlock that is given up leaves its claim behind for as long as the session.
    const bool orphan = std::ranges::count(result.violations, "orphan_node", &Violation::cause) > 0;
    CHECK(((orphan && change.ends_with("once")) || result.grants.back().granted > TrueTime(85s)));
  });
}

}  // namespace
}  // namespace locksim
