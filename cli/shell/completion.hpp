#pragma once

// A shell's script only passes the words to `locksim --complete`, so what it offers never falls behind.

#include <span>
#include <string>

#include "cli/command.hpp"

namespace locksim::cli {

inline constexpr std::string_view complete_flag = "--complete";

// Throws InputError on an unknown shell.
std::string_view completion_script(std::string_view shell);

// `words` follow the program's name, and the last is the one to complete. The first line of the answer is
// "files" if the names of files fit too, and otherwise "words". Each further line is the whole word,
// completed. One that ends in "." or "=" is to be continued.
std::string completions(std::span<const std::string> words, std::span<const Command> commands,
                        const protocols::Registry& registry);

}  // namespace locksim::cli
