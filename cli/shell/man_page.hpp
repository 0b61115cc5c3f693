#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace locksim::cli {

// locksim(1) in roff: the --help of every command on one page.
std::string man_page(std::span<const Command> commands, const protocols::Registry& registry);

}  // namespace locksim::cli
