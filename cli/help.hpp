#pragma once

#include <span>
#include <string>

#include "analysis/report/text.hpp"
#include "cli/command.hpp"

namespace locksim::cli {

std::string program_help(std::span<const Command> commands, const protocols::Registry& registry,
                         const Screen& screen);
std::string command_help(const Command& command, const Screen& screen);
// The release, and the model that its digests belong to.
std::string version_text();

}  // namespace locksim::cli
