// The steps of a shrink that change times and lengths.

#include <algorithm>
#include <array>

#include "analysis/debug/shrink/search.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::shrinking {
namespace {

namespace client = keys::client;
namespace fault = keys::fault;
using sim::Distribution;

// One key of one table.
struct Slot {
  std::vector<Table> Scenario::* tables;
  std::size_t place;
  const Setting* key;

  const Table& table(const Search& search) const { return (search.scenario().*tables)[place]; }
  std::optional<Duration> value(const Search& search) const { return fixed_value(table(search), *key); }
  void set(Scenario& scenario, Duration value) const {
    (scenario.*tables)[place].set(*key, Distribution(value));
  }
  bool attempt(Search& search, Duration value) const {
    return search.attempt([&](Scenario& scenario) { set(scenario, value); });
  }
};

std::vector<Slot> slots(const Search& search, std::vector<Table> Scenario::* tables,
                        std::initializer_list<const Setting*> wanted) {
  std::vector<Slot> found;
  for (std::size_t place = 0; place < (search.scenario().*tables).size(); ++place) {
    for (const Setting* key : wanted) {
      if ((search.scenario().*tables)[place].has(*key)) found.push_back({tables, place, key});
    }
  }
  return found;
}

// The fixed times at which something begins, counted from time zero.
std::vector<std::pair<Duration, Slot>> beginnings(const Search& search) {
  std::vector<Slot> all = slots(search, &Scenario::clients, {&client::start});
  for (const Slot& slot : slots(search, &Scenario::faults, {&fault::at})) {
    if (!slot.table(search).has(fault::on)) all.push_back(slot);
  }
  std::vector<std::pair<Duration, Slot>> timed;
  for (const Slot& slot : all) {
    if (const auto value = slot.value(search)) timed.emplace_back(*value, slot);
  }
  std::ranges::stable_sort(timed, {}, &std::pair<Duration, Slot>::first);
  return timed;
}

// Brings all that begins from `from` on forward. A fault that is under way ends that much sooner.
void bring_forward(Scenario& scenario, const Search& search, Duration from, Duration by) {
  for (const auto& [time, slot] : beginnings(search)) {
    if (time >= from) slot.set(scenario, time - by);
    if (time >= from || slot.key != &fault::at) continue;
    const Slot length{slot.tables, slot.place, &fault::length};
    if (const auto value = length.value(search); value && time + *value > from)
      length.set(scenario, *value - by);
  }
}

void round_slot(Search& search, const Slot& slot, Duration ceiling) {
  if (!slot.value(search)) slot.attempt(search, slot.table(search).distribution(*slot.key).median());
  const std::optional<Duration> value = slot.value(search);
  if (!value) return;
  const Duration size = std::chrono::abs(*value);
  const int sign = *value < 0s ? -1 : 1;
  for (Duration grid = 1s; grid >= 1us && size % grid != 0s; grid /= 10) {
    std::array candidates{size / grid * grid, size / grid * grid + grid};
    if (2 * (size % grid) > grid) std::swap(candidates[0], candidates[1]);
    for (const Duration candidate : candidates) {
      const bool near = candidate > 0s && candidate <= std::min(2 * size, std::max(size, ceiling));
      if (near && slot.attempt(search, sign * candidate)) return;
    }
  }
}

}  // namespace

void cut_duration(Search& search, Duration margin) {
  const Duration end =
      std::chrono::ceil<std::chrono::seconds>(search.violation().at.time_since_epoch() + margin);
  if (end >= search.best().plan.duration) return;
  search.attempt([&](Scenario& scenario) { scenario.settings.set(keys::duration, end); });
}

void close_up(Search& search) {
  for (std::size_t next = 0; next < beginnings(search).size(); ++next) {
    const auto timed = beginnings(search);
    const Duration from = timed[next].first;
    const Duration gap = from - (next == 0 ? 0s : timed[next - 1].first);
    // Timers have their phases, so one shift may fail where a slightly smaller one does not.
    const auto most = std::chrono::floor<std::chrono::seconds>(gap - 1s);
    for (const Duration by : {most, most - 1s, most - 2s, most - 3s, most / 2}) {
      if (by > 0s && search.attempt([&](Scenario& scenario) { bring_forward(scenario, search, from, by); }))
        break;
    }
  }
}

// Two of one kind on the same nodes become one that covers both, if the second begins before the first ends.
void join_faults(Search& search) {
  for (std::size_t later = search.scenario().faults.size(); later-- > 1;) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const Table a = search.scenario().faults[earlier], b = search.scenario().faults[later];
      const auto a_at = fixed_value(a, fault::at), a_length = fixed_value(a, fault::length);
      const auto b_at = fixed_value(b, fault::at), b_length = fixed_value(b, fault::length);
      if (!a_at || !a_length || !b_at || !b_length || a.has(fault::on) || b.has(fault::on)) continue;
      if (a.text(fault::kind) != b.text(fault::kind) || a.names(fault::target) != b.names(fault::target))
        continue;
      if (*b_at > *a_at + *a_length || *b_at + *b_length <= *a_at + *a_length) continue;
      const bool joined = search.attempt([&](Scenario& scenario) {
        scenario.faults[earlier].set(fault::length, Distribution(*b_at + *b_length - *a_at));
        scenario.faults.erase(scenario.faults.begin() + static_cast<std::ptrdiff_t>(later));
      });
      if (joined) break;
    }
  }
}

void shorten_faults(Search& search) {
  for (const Slot& slot : slots(search, &Scenario::faults, {&fault::length, &fault::by})) {
    const std::optional<Duration> value = slot.value(search);
    if (!value) continue;
    const int sign = *value < 0s ? -1 : 1;
    // A bisection over whole seconds, which tries the shortest first.
    std::int64_t too_short = 0;
    std::int64_t enough = std::chrono::ceil<std::chrono::seconds>(std::chrono::abs(*value)).count();
    for (std::int64_t next = 1; next < enough && next > too_short; next = (too_short + enough) / 2) {
      (slot.attempt(search, sign * next * 1s) ? enough : too_short) = next;
    }
    // A fault that is only just long enough would make every small change look like a remedy.
    if (enough > 1)
      slot.attempt(search, sign * std::min<Duration>(2 * enough * 1s, std::chrono::abs(*value)));
  }
}

void round_numbers(Search& search) {
  for (const Slot& slot : slots(search, &Scenario::faults, {&fault::at, &fault::length, &fault::by})) {
    round_slot(search, slot, max_duration);
  }
  for (const Slot& slot : slots(search, &Scenario::clients, {&client::start}))
    round_slot(search, slot, max_duration);
  // Work that grew towards the TTL would fail for a reason of its own.
  const Duration ceiling = search.best().plan.effective_ttl / 2;
  for (const Slot& slot : slots(search, &Scenario::clients, {&client::hold}))
    round_slot(search, slot, ceiling);
}

}  // namespace locksim::shrinking
