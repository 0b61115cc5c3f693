#pragma once

#include "analysis/debug/explain/explainer.hpp"

namespace locksim::explaining {

// What became of the claim behind one grant, on each server, up to some event.
struct Claim {
  struct Copy {
    NodeId server = NodeId::none;
    const Event* added = nullptr;
    // Its ClaimRemoved; or the start or ClaimsCleared after which it did not come back. Null while it stands.
    const Event* lost = nullptr;
  };

  Claim(const Explainer& explainer, const Section& of_section, EventId before);

  // The servers on which it stood just before the event.
  std::vector<NodeId> servers_at(EventId event) const;

  Section section;
  LeaseId lease = 0;
  std::int64_t order = 0;
  const Event* new_lease = nullptr;  // The grant of the client's next session or lease, if it has opened one.
  std::vector<Copy> copies;          // Of the servers that ever had it.
};

bool renews(const Explainer& explainer, NodeId client);
// With no renewal, whatever kept the client in its critical section for a whole TTL.
Mechanism tell_overstay(Explainer& explainer, const Section& section, const Event& moment);

// Tells how the service let go of the claim while its client was in the critical section, and names the
// cause. Absent if the service still honours it at `moment`. A client has `overstayed` if it is past its own
// deadline by then.
std::optional<Mechanism> tell_loss(Explainer& explainer, const Claim& claim, const Event& moment,
                                   bool overstayed);

}  // namespace locksim::explaining
