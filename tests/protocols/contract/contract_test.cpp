// What every lock must do, whatever its protocol and recipe. The variants come from the declarations: each
// protocol as it is by default, and with each choice or switch of its own turned.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "protocols/registry.hpp"
#include "scenarios/format/keys.hpp"
#include "sim/world.hpp"
#include "tests/support/play.hpp"

namespace locksim {
namespace {

struct Variant {
  const protocols::Protocol* protocol;
  const Setting* setting;
  std::string change;

  Plan plan(std::string_view scenario, test::Overrides overrides = {}) const {
    Scenario read = test::scenario(scenario, overrides);
    read.settings.set(*setting, parse_value(*setting, change));
    return make_plan(read, *protocol);
  }
  // Each successor then waits out a whole lease.
  bool never_releases() const { return setting->key.ends_with(".release") && change == "never"; }
};

template <class Body>
void for_each_variant(const Body& body) {
  for (const protocols::Protocol* protocol : protocols::built_in_protocols()) {
    if (protocol->structure == protocols::Structure::serverless) continue;
    std::vector<Variant> variants{{protocol, &keys::title, "contract"}};
    for (const Setting* setting : protocol->settings) {
      std::vector<std::string> values;
      if (setting->type == Setting::Type::boolean) values = {"true", "false"};
      if (setting->type == Setting::Type::choice) boost::split(values, setting->range, boost::is_any_of("|"));
      for (const std::string& value : values) {
        if (value != setting->fallback) variants.push_back({protocol, setting, value});
      }
    }
    for (const Variant& variant : variants) {
      INFO(fmt::format("{} with {}={}", protocol->name, variant.setting->key, variant.change));
      // A lock on a connection that is lent to others keeps no contract, and is modelled to show that.
      if (!variant.plan("baseline").semantics.shared_connections) body(variant);
    }
  }
}

constexpr std::string_view pair = R"(
duration = "30s"
[lock]
ttl = "5s"
[[clients]]
start = "1s"
hold = "2s"
rounds = 1
[[clients]]
start = "2s"
hold = "100ms"
rounds = 1
)";

TEST_CASE("without faults a lock is safe, live, and its tokens rise") {
  for_each_variant([](const Variant& variant) {
    const char* duration = variant.never_releases() ? "duration=5m" : "duration=30s";
    const Plan plan = variant.plan(
        "baseline", {duration, "clients.1.rounds=5", "clients.1.count=4", "lock.count=2",
                     "clients.1.locks_per_round=2", "clients.1.reenter=1", "clients.1.background_rate=2"});
    const Result result = test::play(plan);
    CHECK(result.violations.empty());
    CHECK(result.metrics.completed_rounds == 20);
    CHECK(result.metrics.token_regressions == 0);
    CHECK(result.grants.at(0).token.has_value() == plan.service->features().tokens);
  });
}

TEST_CASE("a dead holder's lock passes on, but only after its lease if that has a TTL") {
  for_each_variant([](const Variant& variant) {
    const Plan plan = variant.plan(pair, {"faults.1.kind=crash", "faults.1.on=read"});
    const Result result = test::play(plan);
    REQUIRE(result.grants.size() == 2);
    CHECK((result.grants[1].granted > TrueTime(4s)) == plan.semantics.has_ttl());
    CHECK(result.grants[1].granted < TrueTime(10s));
  });
}

TEST_CASE("a try-lock or a timeout fails the round and leaves nothing behind") {
  for_each_variant([](const Variant& variant) {
    for (const auto* impatience : {"clients.2.try_lock=true", "clients.2.acquire_timeout=300ms"}) {
      const Result result =
          test::play(variant.plan(pair, {impatience, "clients.3.start=3.5s", "clients.3.rounds=1"}));
      CHECK(result.metrics.failed_acquires == 1);
      REQUIRE(result.grants.size() == 2);
      CHECK((result.grants[1].granted < TrueTime(3600ms)) != variant.never_releases());
    }
  });
}

TEST_CASE("a delay on `applied` holds up the reply, even one that leaves in the same instant") {
  constexpr std::string_view delayed = R"(
    duration = "5s"
    redlock.node_timeout = "0s"
    clients = [{start = "1s", rounds = 1}]
    faults = [{kind = "delay", on = "applied", by = "2s", for = "1s"}])";
  for_each_variant([&](const Variant& variant) {
    for (std::uint64_t seed = 1; seed <= 6; ++seed)
      CHECK(test::play(variant.plan(delayed, {}), seed).grants.at(0).granted > TrueTime(3s));
  });
}

TEST_CASE("a holder that is cut off is told if it has a TTL, and an acquire outlasts an outage") {
  for_each_variant([](const Variant& variant) {
    const auto told = [&variant](std::string_view deadline) {
      const Result cut =
          test::play(variant.plan(pair, {"clients.1.hold=25s", "clients.1.on_loss=stop", deadline,
                                         "faults.1.kind=partition", "faults.1.on=read"}));
      return cut.grants.at(0).ended.value_or(TrueTime::max()) < TrueTime(15s);
    };
    // Redisson has no way to report a loss, so its holder needs a deadline of its own.
    const bool silent = variant.change == "redisson";
    CHECK(told("clients.1.give_up_after=") == (variant.plan(pair).semantics.has_ttl() && !silent));
    if (silent) CHECK(told("clients.1.give_up_after=4s"));
    const Result outage =
        test::play(variant.plan(pair, {"duration=60s", "faults.1.kind=crash", "faults.1.target=servers",
                                       "faults.1.at=0.5s", "faults.1.for=8s"}));
    CHECK(outage.metrics.completed_rounds == 2);
  });
}

// Forwards to a library, and releases everything twice.
class ReleasesTwice : public sim::Copyable<ReleasesTwice> {
 public:
  explicit ReleasesTwice(std::unique_ptr<protocols::LockClient> library) : library_(std::move(library)) {}
  void on_start(sim::Context& c) override {
    library_->on_start(c);
    step(c);
  }
  void on_message(sim::Context& c, sim::ConnectionId id, NodeId from, sim::View m) override {
    library_->on_message(c, id, from, m);
    step(c);
  }
  void on_timer(sim::Context& c, sim::View tag) override {
    library_->on_timer(c, tag);
    step(c);
  }
  void on_connected(sim::Context& c, sim::ConnectionId id) override {
    library_->on_connected(c, id);
    step(c);
  }
  void on_closed(sim::Context& c, sim::ConnectionId id, sim::CloseReason why) override {
    library_->on_closed(c, id, why);
    step(c);
  }

  int grants = 0, releases = 0;

 private:
  void step(sim::Context& context) {
    using Kind = protocols::Outcome::Kind;
    while (!library_->outcomes().empty()) {
      for (const protocols::Outcome& outcome : std::exchange(library_->outcomes(), {})) {
        grants += static_cast<int>(outcome.kind == Kind::acquired);
        releases += static_cast<int>(outcome.kind == Kind::released);
        if (outcome.kind == Kind::acquired || (outcome.kind == Kind::released && releases % 2 == 1)) {
          library_->release(context, LockId{}, Mode::write);
        } else if (outcome.kind == Kind::ready || (outcome.kind == Kind::released && grants < 2)) {
          library_->acquire(context, {});
        }
      }
    }
  }

  sim::Owned<protocols::LockClient> library_;
};

TEST_CASE("release is idempotent") {
  for_each_variant([](const Variant& variant) {
    const Plan plan = variant.plan(pair);
    sim::World world({});
    for (std::size_t i = 0; i < plan.server_count(); ++i) {
      world.launch(world.add_node(plan.nodes[i].name), plan.service->make_server(sim::node_id(i)));
    }
    const NodeId client = world.add_node("c1");
    world.launch(client, std::make_unique<ReleasesTwice>(plan.service->make_client({plan.ttl})), 10s);
    world.run(TrueTime(14s));
    const auto& result = static_cast<const ReleasesTwice&>(*world.process(client));
    CHECK(result.grants == 2);
    CHECK(result.releases == 4);
  });
}

TEST_CASE("after chaos the service recovers, and its servers have agreed throughout") {
  for_each_variant([](const Variant& variant) {
    Plan plan = variant.plan("chaos", {"duration=100s"});
    for (FaultPlan& fault : plan.faults) fault.until = 20s;
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      const Result result = test::play(plan, seed);
      CAPTURE(seed);
      CHECK_FALSE(result.violated(Property::consensus));
      // Some recipes are known to leave a node behind that blocks everyone.
      const bool orphan = std::any_of(result.violations.begin(), result.violations.end(),
                                      [](const auto& v) { return v.cause == "orphan_node"; });
      CHECK((orphan || result.grants.back().granted > TrueTime(90s)));
    }
  });
}

TEST_CASE("without faults ZooKeeper and etcd grant in queue order, and Redlock does not") {
  const auto overtakes = [](std::string_view protocol) {
    // Two requests within a round trip of each other may reach the leader in either order, so these are
    // spaced.
    std::string scenario = "duration = '30s'\n";
    for (int i = 0; i < 8; ++i)
      scenario += fmt::format("[[clients]]\nstart = '{}ms'\nhold = '1s'\nrounds = 1\n", 50 * i + 1);
    std::uint64_t total = 0;
    for (std::uint64_t seed = 1; seed <= 10; ++seed)
      total += test::play(test::plan(scenario, protocol), seed).metrics.overtakes;
    return total;
  };
  CHECK(overtakes("zookeeper") == 0);
  CHECK(overtakes("etcd") == 0);
  CHECK(overtakes("redlock") > 10);
}

}  // namespace
}  // namespace locksim
