#pragma once

#include "analysis/study/audit/audit.hpp"

namespace locksim::audit {

// From the worst to the least.
inline constexpr std::array properties_by_harm{Property::data_integrity, Property::mutual_exclusion,
                                               Property::consensus, Property::progress};

// The largest of the design's own faults that are like the attack: of its kind, and on clients or on servers
// as it is.
struct OwnFault {
  Duration longest{};
  bool measured = false, bounded = true;
};
std::optional<OwnFault> own_fault_like(const Stage& stage, const Attack& attack);

// Replays and explains each margin in `row.attacks`, and fills in the row's findings, groups and losses.
void explain_margins(Row& row, const Stage& stage, std::span<const Search> searches, const Options& options);

}  // namespace locksim::audit
