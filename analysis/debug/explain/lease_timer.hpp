#pragma once

#include "analysis/debug/explain/explainer.hpp"

namespace locksim::explaining {

// A server's or a rival's timer for a lease, from its last start to some moment.
struct LeaseTimer {
  const Event* start = nullptr;  // A LeaseRenewed.
  Duration ttl{};
  Duration elapsed{};      // In true time.
  Duration counted{};      // By the clock that its keeper expires leases on.
  std::string_view clock;  // Its name.

  // By more than clocks may be expected to differ.
  bool ran_fast() const { return counted - elapsed > ttl / 100; }
  bool ran_slow() const { return elapsed - counted > ttl / 100; }
};

// The server's own last start before `before`. A replica has none, and goes by its primary's deadline.
std::optional<LeaseTimer> lease_timer(const Explainer& explainer, NodeId server, NodeId client, LeaseId lease,
                                      EventId before, TrueTime now, const Clocks& clocks);

// "s1 renews c1's lease"
std::string timer_start_text(const Explainer& explainer, const Event& start);

}  // namespace locksim::explaining
