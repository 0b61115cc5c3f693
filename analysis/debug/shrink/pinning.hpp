#pragma once

// A scenario rewritten so that tables can be taken out of it without changing what the others do.

#include "analysis/result.hpp"

namespace locksim {

// One table for each firing, in the same order, with its time, length and nodes fixed and a name of its own.
// A fault that waits for a step still does.
std::vector<Table> pinned_faults(const Scenario& scenario, const Plan& plan,
                                 std::span<const facts::Firing> firings);

// The scenario's own fault tables, each with the name of its random stream.
std::vector<Table> named_faults(const Scenario& scenario, const Plan& plan);

// One table for each client, with its name and site.
std::vector<Table> pinned_clients(const Scenario& scenario, const Plan& plan);

}  // namespace locksim
