#pragma once

#include <bitset>

#include "analysis/result.hpp"
#include "analysis/study/audit/stage.hpp"

namespace locksim::audit {

// What an attack can do is indexed as the kinds of finding are.
inline constexpr std::size_t needless_loss = index(Property::lost_locks);
inline constexpr std::size_t harms = finding_kinds.size();

// Of stretches in which the lock is wanted and nobody works under it.
struct Outages {
  Duration longest{};
  Duration after_fault{};  // The longest part of one that came after the last fault had ended.
  bool endless = false;    // One was still open when the run was given up.
};

// One run of an attack.
struct Trial {
  bool fired = false;
  // It fired, and the run went on until nothing more could come of it.
  bool conclusive = false;
  std::bitset<harms> did;
  Outages outages;
  Duration length{};
  std::uint64_t events = 0;
};

// A `sample` ends after a fixed number of events, as the design's own workload does. Throws InputError if the
// attack cannot be planned.
Trial play(const Stage& stage, const Attack& attack, const Probe& probe, const sim::Limits& limits,
           bool sample = false);

}  // namespace locksim::audit
