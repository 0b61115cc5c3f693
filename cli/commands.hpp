#pragma once

#include <vector>

#include "cli/command.hpp"

namespace locksim::cli {

// In the order of --help.
std::vector<Command> all_commands();

}  // namespace locksim::cli
