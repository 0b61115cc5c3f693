#pragma once

// The file of a checkpoint or a shard: a sweep's design, and its rows as they stand.

#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

// Later versions read every earlier format.
inline constexpr int saved_format = 1;

std::string save(const Sweep& sweep);
// Throws InputError, which names `source`.
Sweep load(std::string_view text, std::string_view source);

}  // namespace locksim::sweep
