#pragma once

#include "analysis/checkers/ledger.hpp"
#include "analysis/checkers/service_view.hpp"

namespace locksim::checkers {

struct Evidence {
  const Plan& plan;
  const sim::World& world;
  const Ledger& ledger;
  const ServiceView& service;
  TrueTime now;
};

struct StallCause {
  std::string_view name;
  std::vector<NodeId> clients;  // The waiter, then those in its way.
  std::vector<NodeId> servers;  // Those that are down, frozen or out of reach, where that is the cause.
};

// Why the client is still waiting, as things stand.
StallCause find_stall_cause(const Evidence& evidence, NodeId waiter);

// The ring of clients, each waiting for the next, that the waiter is in or waits behind. Empty if none.
std::vector<NodeId> find_deadlock(const Evidence& evidence, NodeId waiter);

}  // namespace locksim::checkers
