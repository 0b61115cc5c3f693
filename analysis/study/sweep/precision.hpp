#pragma once

// When a row may stop early. It is looked at only after 100, 200, 400, ... seeds and after the last one, and
// those looks share the 5% chance of a miss equally. So with 95% confidence all of a chance's intervals hold
// at once, and it does not matter at which of them the row stops, or why.

#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

// The first look after `runs`; `most` is the last.
std::uint64_t next_look(std::uint64_t runs, std::uint64_t most);

// For each interval of the design.
double alpha_of(const Design& design);

// Whether the row is at a look, and each property's interval is within plus or minus the precision.
bool is_precise(const Design& design, const Summary& summary);

// Enough for the widest interval, which is that of an even chance.
std::uint64_t seeds_for(double precision);

}  // namespace locksim::sweep
