#pragma once

#include "analysis/report/text.hpp"
#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

// A line for each row, with the chance of each violation.
std::string chances_text(const Sweep& sweep, const Screen& screen);

// What `sweep` and `merge` print: the chances, the rates, the notes and how to see a violation.
std::string sweep_text(const Sweep& sweep, const Replay& replay, const Screen& screen);

}  // namespace locksim::sweep
