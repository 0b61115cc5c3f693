#pragma once

#include "analysis/study/audit/audit.hpp"

namespace locksim::audit {

// The changes to the design that its findings suggest, those for the most harmful first.
std::vector<std::vector<std::string>> suggested_changes(const Row& row, const Scenario& design,
                                                        const protocols::Registry& registry);

// Fills in the remedy's gains and costs. All lists are of the same attacks. `control` is what the remedy's
// rough search finds in the unchanged design: a harm that is too rare for it would seem to be cured by
// anything.
void weigh(TriedRemedy& remedy, std::span<const Margins> before, std::span<const Margins> control,
           std::span<const Margins> after);

// A property's name, or "a needless loss".
std::string_view harm_name(std::size_t harm);

}  // namespace locksim::audit
