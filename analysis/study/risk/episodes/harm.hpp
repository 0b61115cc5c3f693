#pragma once

#include <array>
#include <optional>

#include "analysis/result.hpp"

namespace locksim::risk {

struct Episode;
struct Model;

// Violations that are closer than this are one incident.
inline constexpr Duration incident_gap = 1min;

// What is counted: the incidents of each property, by its index, and then these.
namespace measure {
inline constexpr std::size_t lost_locks = index(Property::lost_locks);
inline constexpr std::size_t lost_updates = finding_kinds.size();
inline constexpr std::size_t downtime_s = lost_updates + 1;
inline constexpr std::size_t unrecovered =
    lost_updates + 2;  // Episodes that ended with the lock still broken.
inline constexpr std::size_t count = lost_updates + 3;
}  // namespace measure
using Amounts = std::array<double, measure::count>;

// What an episode's own time brought.
struct Harm {
  Amounts amounts{};
  // By property: the violation that began the first incident. Without one, any that went on from before.
  // Then the first lost lock.
  std::array<std::optional<Violation>, finding_kinds.size()> first;
  double own_time_s = 0;     // In real life.
  bool interrupted = false;  // The next rare event ended it.
  TrueTime end;

  bool any() const;
};

// Plays the episode until its lock works again.
Harm play(const Model& model, const Episode& episode);

}  // namespace locksim::risk
