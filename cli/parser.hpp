#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace locksim::cli {

// Sorts the words after a command's name by flag. Throws InputError.
Arguments::Values parse_flags(const Command& command, std::span<const std::string> words,
                              Arguments::InOrder* in_order = nullptr);

}  // namespace locksim::cli
