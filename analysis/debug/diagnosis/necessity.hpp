#pragma once

#include "analysis/debug/shrink/shrink.hpp"

namespace locksim {

// Which of the faults before a violation it needs, found by running without them. A run counts as failing in
// the same way if it has the same cause and clients, within a TTL of the same time.
struct Necessity {
  struct Needed {
    facts::Firing firing;
    // With the other needed faults alone, the property may still break in another way.
    std::optional<Violation> otherwise;
    bool unsettled = false;  // Or that run may end too soon to tell.
  };

  // False if the run fails differently once its faults are written as a fixed list. Nothing is known then.
  bool known = false;
  std::vector<Needed> needed;        // Enough together, and not without any one of them.
  std::vector<facts::Firing> spare;  // The failure happens with all of these left out.
};

Necessity find_necessity(const Failure& failure, const sim::Limits& limits = {});

}  // namespace locksim
