#pragma once

// The flags that draw one run: as a page, and for other programs.

#include <vector>

#include "cli/options.hpp"
#include "scenarios/planning/plan.hpp"

namespace locksim::cli {

// A scenario file that plays this one run, with no flags.
std::string scenario_of_run(Scenario scenario, const Plan& plan, std::uint64_t seed,
                            const protocols::Registry& registry);

// The flags, with those of the pictures added.
std::vector<Flag> with_picture_flags(std::vector<Flag> flags);

// Writes each picture that was asked for. It plays the run again, so it needs no observer in the caller's.
void write_pictures(const Arguments& arguments, const Source& source, const Plan& plan, std::uint64_t seed);

}  // namespace locksim::cli
