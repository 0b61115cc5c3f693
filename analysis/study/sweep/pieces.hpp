#pragma once

// Putting a sweep together from work done at other times or on other machines. These throw InputError.

#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

// A sweep as read from the file `source`.
struct Piece {
  std::string source;
  Sweep sweep;
};

// Takes over a checkpoint's figures, if it is of the same sweep.
void resume(Sweep& sweep, Piece checkpoint, const protocols::Registry& registry);

// What the sweep gives unbroken. Every shard must be there once, finished, and of the same sweep.
Sweep merge(std::vector<Piece> shards);

}  // namespace locksim::sweep
