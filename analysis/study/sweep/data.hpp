#pragma once

// A finished sweep for programs to read.

#include <nlohmann/json_fwd.hpp>

#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

// Without its last digits, which depend on the machine's libm.
double steady(double number);

nlohmann::ordered_json varied_json(const Design& design);
// What tells a row from the others, and whether it has figures.
nlohmann::ordered_json row_head_json(const Design& design, const Row& row);
nlohmann::ordered_json row_json(const Design& design, const Row& row, const Replay& replay);
nlohmann::ordered_json sweep_json(const Sweep& sweep, const Replay& replay);
std::string sweep_csv(const Sweep& sweep);

// The lowest seed that violates any property, or on which a limit was hit.
std::optional<std::uint64_t> failing_seed(const Row& row);

// False for a row without figures, and for one with runs from a file that has none for lost locks.
bool counts_losses(const Row& row);
// Empty if there is none.
std::string commonest_cause(const Row& row, Property property);

}  // namespace locksim::sweep
