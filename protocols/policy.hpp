#pragma once

#include <cstdint>
#include <optional>

#include "sim/time.hpp"

namespace locksim::protocols {

// How a client library keeps a lock and lets it go. Each field is the [[clients]] key of the same name, and
// its default leaves the library as it is shipped.
struct Policy {
  enum class Unlock : std::uint8_t { library, once, retried, guarded };

  bool renew = true;
  std::optional<Duration> renew_every;
  std::optional<bool> renew_after_error;
  bool lease_per_acquire = false;
  std::optional<Duration> give_up_after;
  Unlock unlock = Unlock::library;
  std::optional<std::int64_t> retries;
};

}  // namespace locksim::protocols
