#pragma once

// What the terminal and the page say alike.

#include "analysis/study/audit/review.hpp"

namespace locksim::audit {

// "6.7 s", or "any" for a margin of zero.
std::string margin_text(Duration margin);
// "ZooKeeper, TTL 10 s, hold 3 s: 58 attacks in 12,000 runs".
std::string scope_text(const Row& row);
// The most harmful finding's sentence, or that there is none.
std::string verdict_text(const Row& row);
// "10.2 s", "as long as the fault, and 2 s more" or "no end".
std::string outage_text(const Margins& margins);
// "lock.ttl=20s". A change to every table of clients is given once.
std::string changes_text(const TriedRemedy& remedy);
// What the remedy does for these findings: "stops 2 of 4 (data_integrity)". Empty if nothing.
std::string gain_text(const Row& row, const TriedRemedy& remedy, std::span<const std::size_t> findings);
// "pause:holder>5s is not met: it breaks mutual_exclusion at 4 s."
std::string judged_text(const Judged& judged);
// The attacks that were not played or not decided, each with the reason.
std::vector<std::string> open_attacks(const Row& row);

}  // namespace locksim::audit
