#include <doctest/doctest.h>

#include <array>
#include <map>
#include <set>

#include "sim/draws.hpp"
#include "sim/event_queue.hpp"
#include "sim/id_map.hpp"
#include "sim/random.hpp"

namespace locksim::sim {
namespace {

TEST_CASE("the event queue gives entries by time and then by arrival, near or far, sparse or crowded") {
  constexpr std::array<Duration, 9> reaches{0s, 2us, 100us, 16ms, 18ms, 3s, 8s, 9s, 1h};
  Random random(1);
  EventQueue queue;
  std::set<std::pair<Duration, EventQueue::Ticket>> expected;
  Duration now{};
  for (int step = 0; step < 50'000; ++step) {
    const bool filling = step / 500 % 2 == 0;
    if (expected.empty() || random.chance(filling ? 0.7 : 0.3)) {
      const Duration reach = reaches[random.below(reaches.size())];
      const Duration at = now + random.between(0s, reach);
      expected.emplace(at, queue.push(at, EventQueue::Kind::packet, 0));
      continue;
    }
    const EventQueue::Entry entry = *queue.next();
    REQUIRE(!queue.pop_by(entry.at - 1ns));
    if (step % 2 == 0) {
      queue.pop();
    } else {
      REQUIRE(queue.pop_by(entry.at)->ticket == entry.ticket);
    }
    REQUIRE((std::pair(entry.at, entry.ticket) == *expected.begin()));
    expected.erase(expected.begin());
    REQUIRE((queue.next() == nullptr) == expected.empty());
    now = entry.at;
  }
}

TEST_CASE("the event queue keeps its order with more entries than a wheel has cells") {
  constexpr int count = 100'000;
  EventQueue queue;
  // Each is the first of its bucket, so no search is long.
  for (int i = count; i > 0; --i) queue.push(i * 100ns, EventQueue::Kind::packet, 0);
  for (int i = 1; i <= count; ++i) REQUIRE(queue.pop_by(1s)->at == i * 100ns);
  CHECK(!queue.pop_by(Duration::max()));
}

TEST_CASE("draws that are made ahead equal single draws, however they are interrupted") {
  const Distribution usual = Distribution::lognormal(250us, 1ms),
                     wild = Distribution::lognormal(1ns, 24h * 300);
  const std::vector<std::vector<Distribution>> sums{
      {usual}, {wild}, {Distribution::exponential(1ms)}, {Distribution(1ms)}, {usual, wild}, {}};
  for (const std::vector<Distribution>& sum : sums) {
    Random single(3), choices(4);
    Draws draws(single);
    for (int step = 0; step < 20'000; ++step) {
      if (choices.chance(step / 1000 % 2 == 0 ? 0.02 : 0.5)) {
        REQUIRE(draws.interrupt(sum)() == single());
        continue;
      }
      Duration expected{};
      for (const Distribution& part : sum) expected += part.draw(single);
      REQUIRE(draws.next(sum) == expected);
    }
  }
}

TEST_CASE("an IdMap answers as a std::map does, and so does its copy once the original has gone") {
  Random random(2);
  IdMap<std::int64_t, int> map;
  std::map<std::int64_t, int> expected;
  for (int step = 0; step < 20'000; ++step) {
    const std::int64_t base = random.between(-300, 300);
    const std::int64_t id = base * base * base;
    REQUIRE(map.contains(id) == expected.contains(id));
    if (random.chance(0.4)) {
      map.erase(id);
      expected.erase(id);
    } else {
      REQUIRE(++map[id] == ++expected[id]);
    }
    if (step % 1000 == 0) map = IdMap(map);
    if (step == 10'000) {
      map.clear();
      expected.clear();
    }
  }
  CHECK((map.tree() == expected));
}

}  // namespace
}  // namespace locksim::sim
