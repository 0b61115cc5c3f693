#pragma once

#include <string>

#include "analysis/result.hpp"
#include "protocols/registry.hpp"
#include "scenarios/format/scenario.hpp"

namespace locksim::cli {

// Writes a file that `locksim run` replays with nothing else at hand, and checks against the result's digest.
void save_run(const std::string& path, Scenario scenario, const protocols::Protocol& protocol,
              const Result& result, const protocols::Registry& registry);

}  // namespace locksim::cli
