#include "analysis/debug/hunt/swarm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "scenarios/format/keys.hpp"
#include "scenarios/planning/plan.hpp"
#include "sim/random.hpp"

namespace locksim {
namespace {

namespace fault = keys::fault;

// Factors on a fault's gaps, on its length, and on its `by` or the error of its `rate`.
struct Strength {
  bool on = true;
  double gap = 1, length = 1, size = 1;
};

std::map<FaultKind, Strength> draw_strengths(const Scenario& scenario, std::uint64_t seed) {
  constexpr std::array factors{0.25, 0.5, 1.0, 2.0, 4.0};
  sim::Random random = sim::Random(seed).named("swarm");
  std::map<FaultKind, Strength> kinds;
  for (const Table& table : scenario.faults) kinds[table.choice<FaultKind>(fault::kind)] = {};
  if (kinds.empty()) return kinds;
  const std::size_t surely_on = random.below(kinds.size());
  std::size_t place = 0;
  for (auto& [kind, strength] : kinds) {
    strength.on = random.chance(0.5);
    strength.on |= place++ == surely_on;
    for (double* factor : {&strength.gap, &strength.length, &strength.size}) {
      *factor = factors[random.below(factors.size())];
    }
  }
  return kinds;
}

}  // namespace

SwarmVariant swarm_variant(const Scenario& scenario, std::uint64_t seed) {
  const std::map<FaultKind, Strength> kinds = draw_strengths(scenario, seed);
  SwarmVariant variant{scenario, {}};
  for (std::size_t i = 0; i < scenario.faults.size(); ++i) {
    Table& table = variant.scenario.faults[i];
    const auto change = [&](const Setting& key, const SettingValue& value) {
      table.set(key, value);
      variant.changes.push_back(fmt::format("faults.{}.{}={}", i + 1, key.key, value_text(value)));
    };
    const auto scale = [&](const Setting& key, double factor) {
      if (table.has(key) && factor != 1) change(key, table.distribution(key).scaled(factor));
    };
    const Strength& strength = kinds.at(table.choice<FaultKind>(fault::kind));
    if (!strength.on) {
      // The table stays, so that the others keep their names and their random streams.

      change(fault::at, sim::Distribution(max_duration));
      continue;
    }
    scale(fault::every, strength.gap);
    scale(fault::length, strength.length);
    scale(fault::by, strength.size);
    if (table.has(fault::rate) && strength.size != 1) {
      const double rate = std::clamp(1 + (table.number(fault::rate) - 1) * strength.size, 0.1, 10.0);
      change(fault::rate, std::round(rate * 1e6) / 1e6);
    }
  }
  return variant;
}

}  // namespace locksim
