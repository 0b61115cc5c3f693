#pragma once

#include <span>

#include "cli/command.hpp"
#include "protocols/registry.hpp"

namespace locksim::cli {

// The whole command line, over the given protocols. Returns the exit status.
int main(int argc, char** argv, const protocols::Registry& registry);
// The same, with further commands.
int main(int argc, char** argv, const protocols::Registry& registry, std::span<const Command> more);

}  // namespace locksim::cli
