#pragma once

#include "analysis/study/audit/audit.hpp"

namespace locksim::audit {

// The changes to the design that its findings suggest, those for the most harmful first.
std::vector<std::vector<std::string>> suggested_changes(const Row& row, const Scenario& design,
                                                        const protocols::Registry& registry);

// Fills in the remedy's gains and costs. Both lists are of the same attacks.
void weigh(TriedRemedy& remedy, std::span<const Margins> before, std::span<const Margins> after);

// A property's name, or "a needless loss".
std::string_view harm_name(std::size_t harm);

}  // namespace locksim::audit
