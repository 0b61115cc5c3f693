#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/result.hpp"

namespace locksim {

// Sixteen hexadecimal digits.
std::string digest_text(std::uint64_t digest);

// Every figure of the metric table by name. One without data is null.
nlohmann::ordered_json metrics_json(const Metrics& metrics);

nlohmann::ordered_json violation_json(const Plan& plan, const Violation& violation);

// What `run --json` prints. The faults and grants need RunOptions::history.
nlohmann::ordered_json result_json(const Plan& plan, const Result& result);

}  // namespace locksim
