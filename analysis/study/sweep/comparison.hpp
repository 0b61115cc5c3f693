#pragma once

#include "analysis/report/text.hpp"
#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

// Sentences on where the protocols are not alike, as they are configured.
std::vector<std::string> differences(const Sweep& sweep);

// What `compare` prints.
std::string comparison_text(const Sweep& sweep, const Replay& replay, const Screen& screen);

}  // namespace locksim::sweep
