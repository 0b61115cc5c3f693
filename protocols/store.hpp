#pragma once

#include "sim/process.hpp"

namespace locksim::protocols {

// The resource, as a service sees it that keeps it beside its locks. The service decides when a request takes
// effect and where copies are kept, and knows nothing of what requests and replies mean.
class Store : public sim::Process {
 public:
  // Carries the request out, and returns the reply for the client. It does nothing with the context but emit.
  virtual sim::Payload answer(sim::Context& context, sim::NodeId client, sim::View request) = 0;
};

}  // namespace locksim::protocols
