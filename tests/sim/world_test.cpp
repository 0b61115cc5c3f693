#include "sim/world.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <functional>
#include <set>

namespace locksim::sim {
namespace {

struct Number {
  static constexpr std::string_view kind = "Number";
  int value = 0;
};
struct Job {
  static constexpr std::string_view kind = "Job";
  static constexpr Traffic traffic = Traffic::request;
};
struct Script {
  static constexpr std::string_view kind = "Script";
  const std::function<void(Context&)>* run = nullptr;
};

// Listens, and does what a test tells it to.
class Puppet : public Copyable<Puppet> {
 public:
  void on_start(Context& context) override { context.listen(0); }
  void on_signal(Context& context, View signal) override { (*signal.get_if<Script>()->run)(context); }
};

constexpr NodeId a = node_id(0);
constexpr NodeId b = node_id(1);
constexpr EffectId one{1};
constexpr EffectId two{2};

// Two puppets, 1 ms apart unless the options say otherwise, with a log of what they are handed.
class Bench : public Observer {
 public:
  explicit Bench(const WorldOptions& options = {.fsync = Duration(5ms)}, const NodeOptions& b_options = {})
      : world(options) {
    world.launch(world.add_node("a"), std::make_unique<Puppet>());
    world.launch(world.add_node("b", b_options), std::make_unique<Puppet>());
    world.run(TrueTime());
    world.begin_time();
    world.watch(this);
  }

  bool wants_detail() const override { return true; }
  void on_record(const Record& record) override {
    const std::set shown{RecordKind::deliver, RecordKind::timer, RecordKind::closed, RecordKind::synced};
    if (!shown.contains(record.kind)) return;
    std::string what(record.kind == RecordKind::closed ? name(record.reason) : name(record.kind));
    if (const auto* number = record.payload.get_if<Number>()) what += fmt::format(" {}", number->value);
    log_ += fmt::format("{}{} {} at {}", log_.empty() ? "" : "; ", world.name(record.node), what,
                        exact_text(record.at.time_since_epoch()));
  }

  void on(NodeId node, const std::function<void(Context&)>& run) { world.signal(node, Script{&run}); }
  void send(int value) {
    on(a, [&](Context& c) { c.send(link, Number{value}); });
  }
  // Returns what happened on the way.
  std::string until(Duration time) {
    world.run(TrueTime(time));
    return std::exchange(log_, {});
  }
  // Leaves the time at 1 s.
  void connect() {
    on(a, [&](Context& c) { link = c.connect(b, 0); });
    until(1s);
  }
  std::string stored(NodeId node) const {
    std::string text;
    for (const Payload& record : world.stored(node))
      text += std::to_string(record.view().get_if<Number>()->value);
    return text;
  }

  World world;
  ConnectionId link = ConnectionId::none;

 private:
  std::string log_;
};

TEST_CASE("a message sent before the handshake waits for it") {
  Bench bench;
  bench.on(a, [](Context& c) { c.send(c.connect(b, 0), Number{1}); });
  CHECK(bench.until(1s) == "b deliver 1 at 3ms");
}

TEST_CASE("a connection keeps its order under jitter and loss, and two connections do not") {
  Bench bench({.routes = {{{Distribution::exponential(10ms)}}}, .loss = 0.2});
  bench.connect();
  bench.until(100s);
  for (int i = 0; i < 10; ++i) bench.send(i);
  const auto order = [](const std::string& log) {
    std::string digits;
    for (auto at = log.find("deliver "); at != std::string::npos; at = log.find("deliver ", at + 1))
      digits += log[at + 8];
    return digits;
  };
  CHECK(order(bench.until(200s)) == "0123456789");
  for (int i = 0; i < 10; ++i) bench.on(a, [i](Context& c) { c.send(c.connect(b, 0), Number{i}); });
  const std::string digits = order(bench.until(400s));
  CHECK(digits.size() == 10);
  CHECK(digits != "0123456789");
}

TEST_CASE("a killed peer resets and refuses") {
  Bench bench;
  bench.connect();
  bench.world.crash(b);
  bench.on(a, [](Context& c) { c.connect(b, 0); });
  CHECK(bench.until(2s) == "a reset at 1.001s; a refused at 1.002s");
}

TEST_CASE("a host without power is silent, and resets its old connections when it is back") {
  Bench bench;
  bench.connect();
  bench.world.cut_power(b);
  bench.send(1);
  CHECK(bench.until(5s).empty());
  bench.world.restore_power(b);
  CHECK(bench.until(6s) == "a reset at 5.002s");
}

TEST_CASE("keep-alive") {
  Bench bench;
  bench.connect();
  bench.on(a, [&](Context& c) { c.set_keep_alive(bench.link, {10s, 2s, 3}); });
  SUBCASE("is answered for a paused process") {
    bench.world.pause(b);
    CHECK(bench.until(1h).empty());
  }
  SUBCASE("counts from the last packet") {
    bench.until(4s);
    bench.send(1);
    bench.until(5s);
    bench.world.cut_power(b);
    CHECK(bench.until(1h) == "a timed out at 20.001s");
  }
  SUBCASE("counts from the last answer, and does not tell a peer that is cut off") {
    bench.until(12s);
    bench.world.partition(one, {.targets = {b}});
    CHECK(bench.until(1min) == "a timed out at 27.002s");
    bench.world.repair(one);
    CHECK(bench.until(1h).empty());
  }
  SUBCASE("outlasts a partition that ends before the last probe") {
    bench.world.partition(one, {.targets = {b}});
    bench.until(14s);
    bench.world.repair(one);
    CHECK(bench.until(1h).empty());
  }
  SUBCASE("gives up on answers that come too late") {
    bench.world.delay(one, {.targets = {b}, .one_way = true}, Duration(7s));
    CHECK(bench.until(1h) == "a timed out at 17s; b reset at 17.001s");
  }
  SUBCASE("gets a reset from a host that has rebooted") {
    bench.world.cut_power(b);
    bench.world.restore_power(b);
    CHECK(bench.until(1h) == "a reset at 11.001s");
  }
  SUBCASE("leaves it to retransmission while data is unacknowledged") {
    bench.world.cut_power(b);
    bench.send(1);
    CHECK(bench.until(1h) == "a timed out at 925.601s");
  }
  SUBCASE("goes by a user timeout in place of the count") {
    bench.on(a, [&](Context& c) { c.set_user_timeout(bench.link, 30s); });
    bench.world.cut_power(b);
    CHECK(bench.until(1h) == "a timed out at 31s");
  }
}

TEST_CASE("closing does not cancel a request to a frozen peer") {
  Bench bench;
  bench.connect();
  bench.world.pause(b);
  bench.send(1);
  bench.on(a, [&](Context& c) { c.close(bench.link); });
  CHECK(bench.until(3s).empty());
  bench.world.resume(b);
  CHECK(bench.until(4s) == "b deliver 1 at 3s; b closed at 3s");
}

TEST_CASE("a link recovers when its last partition ends") {
  Bench bench;
  bench.connect();
  bench.world.partition(one, {.targets = {a}});
  bench.world.partition(two, {.targets = {b}, .others = {a}});
  bench.send(1);
  bench.send(2);
  bench.until(2s);
  bench.world.repair(one);
  CHECK(bench.until(3s).empty());
  bench.world.repair(two);
  CHECK(bench.until(4s) == "b deliver 1 at 3.001s; b deliver 2 at 3.001s");
}

TEST_CASE("a one-way partition stops only what its target sends, and spares the spared") {
  Bench bench;
  bench.world.partition(one, {.targets = {a}, .one_way = true});
  CHECK(bench.world.blocked(a, b));
  CHECK_FALSE(bench.world.blocked(b, a));
  bench.world.repair(one);
  bench.world.partition(two, {.targets = {a}, .spared = b});
  CHECK_FALSE(bench.world.blocked(a, b));
}

TEST_CASE("delays add, and a later message cannot overtake") {
  Bench bench;
  bench.connect();
  bench.world.delay(one, {.targets = {a}}, Duration(1s));
  bench.world.delay(two, {.targets = {a, b}, .others = {a, b}}, Duration(2s));
  bench.send(1);
  bench.world.repair(one);
  bench.world.repair(two);
  bench.send(2);
  CHECK(bench.until(9s) == "b deliver 1 at 4.001s; b deliver 2 at 4.001s");
}

TEST_CASE("a reset lets a request that is on the wire arrive") {
  Bench bench;
  bench.connect();
  bench.send(1);
  bench.world.reset_connections(a);
  CHECK(bench.until(2s) == "a reset at 1s; b deliver 1 at 1.001s; b reset at 1.001s");
}

TEST_CASE("requests queue for their service time") {
  Bench bench({}, {.service_time = Duration(10ms)});
  bench.connect();
  for (int i = 0; i < 2; ++i) bench.on(a, [&](Context& c) { c.send(bench.link, Job{}); });
  CHECK(bench.until(2s) == "b deliver at 1.011s; b deliver at 1.021s");
}

TEST_CASE("a pause collapses missed ticks and keeps their phase") {
  Bench bench;
  bench.on(a, [](Context& c) { c.set_ticker(1s, 1s, Number{1}); });
  bench.world.pause(a);
  bench.until(3500ms);
  bench.world.resume(a);
  CHECK(bench.until(4s) == "a timer 1 at 3.5s; a timer 1 at 4s");
}

TEST_CASE("after a pause the seed decides between a timer and a connection") {
  std::set<std::string> orders;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Bench bench({.seed = seed});
    bench.connect();
    bench.on(b, [](Context& c) { c.set_timer(0s, Number{0}); });
    bench.world.pause(b);
    bench.send(1);
    bench.send(2);
    bench.until(2s);
    bench.world.resume(b);
    orders.insert(bench.until(3s));
  }
  CHECK(orders == std::set<std::string>{"b timer 0 at 2s; b deliver 1 at 2s; b deliver 2 at 2s",
                                        "b deliver 1 at 2s; b deliver 2 at 2s; b timer 0 at 2s"});
}

TEST_CASE("a crash discards what a pause held, and the restart waits for the pause") {
  Bench bench;
  bench.on(a, [](Context& c) { c.set_timer(1s, Number{1}); });
  bench.world.pause(a);
  bench.until(2s);
  bench.world.crash(a);
  bench.world.restart(a);
  CHECK(bench.world.process(a) == nullptr);
  bench.world.resume(a);
  CHECK(bench.world.process(a) != nullptr);
  CHECK(bench.until(3s).empty());
}

TEST_CASE("drifts multiply and re-time timers; steps move only the wall clock") {
  Bench bench;
  bench.on(a, [](Context& c) { c.set_timer(10s, Number{1}); });
  bench.until(2s);
  bench.world.step_clock(a, -30s);
  bench.world.drift_clock(one, a, 2);
  bench.world.drift_clock(two, a, 2);
  bench.until(3s);
  bench.world.end_drift(one, a);
  CHECK(bench.until(5s) == "a timer 1 at 5s");
  bench.world.crash(a);
  bench.world.restart(a);
  CHECK(bench.world.monotonic_error(a) == 5s);
  CHECK(bench.world.wall_error(a) == -25s);
}

TEST_CASE("a crash keeps the page cache, and a power loss only what was synced") {
  Bench bench;
  bench.on(a, [](Context& c) {
    c.append(Number{1});
    c.sync(Number{1});
    c.append(Number{2});
    c.append_checkpoint(Number{3});
    c.append(Number{4});
  });
  CHECK(bench.until(1s) == "a synced 1 at 5ms");
  bench.world.crash(a);
  bench.world.restart(a);
  CHECK(bench.stored(a) == "34");
  SUBCASE("the checkpoint was not synced") {
    bench.world.cut_power(a);
    CHECK(bench.stored(a) == "1");
  }
  SUBCASE("the checkpoint was synced") {
    bench.on(a, [](Context& c) {
      c.sync(Number{2});
      c.append(Number{5});
    });
    bench.until(2s);
    bench.world.cut_power(a);
    CHECK(bench.stored(a) == "34");
  }
}

TEST_CASE("a slow sync finishes when the fault ends") {
  Bench bench;
  bench.world.slow_disk(one, a, Duration(1h));
  bench.on(a, [](Context& c) {
    c.sync(Number{1});
    c.sync(Number{2});
  });
  CHECK(bench.until(2s).empty());
  bench.world.mend_disk(one, a);
  CHECK(bench.until(3s) == "a synced 1 at 2s; a synced 2 at 2.005s");
}

TEST_CASE("a copy of a world runs on alone, to the same end") {
  Bench bench({.routes = {{{Distribution::exponential(10ms)}}}});
  bench.connect();
  bench.send(1);
  World copy = bench.world;
  World spoilt = bench.world;
  copy.watch(nullptr);
  spoilt.watch(nullptr);
  spoilt.crash(b);
  bench.until(9s);
  copy.run(TrueTime(9s));
  spoilt.run(TrueTime(9s));
  CHECK(copy.digest() == bench.world.digest());
  CHECK(spoilt.digest() != bench.world.digest());
}

TEST_CASE("a run that would not end hits a limit") {
  Bench bench({.limits = {.events_per_run = 100}});
  bench.on(a, [](Context& c) { c.set_ticker(1ms, 1ms, Number{}); });
  CHECK_THROWS_AS(bench.until(1s), LimitExceeded);
}

}  // namespace
}  // namespace locksim::sim
