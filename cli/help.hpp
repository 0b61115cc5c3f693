#pragma once

#include <array>
#include <span>
#include <string>

#include "analysis/report/text.hpp"
#include "cli/command.hpp"

namespace locksim::cli {

inline constexpr std::string_view program_summary = "A deterministic simulator of distributed locks.";

// Each stands in place of a command.
namespace program_flags {

inline constexpr Flag help{.name = "--help",
                           .help = "List the commands. After a command, describe that one."};
inline constexpr Flag version{.name = "--version", .help = "Name the release, and the model of its digests."};
inline constexpr Flag man{.name = "--man", .help = "Print the man page."};
inline constexpr Flag completion{
    .name = "--completion", .value = "bash|zsh|fish", .help = "Print the script of completions for a shell."};
inline constexpr std::array all{help, version, man, completion};

}  // namespace program_flags

// "--seed N"
std::string synopsis(const Flag& flag);
std::string flag_help(const Flag& flag);
// "locksim run SCENARIO [FLAGS]"
std::string usage(const Command& command);
std::string protocols_sentence(const protocols::Registry& registry);

std::string program_help(std::span<const Command> commands, const protocols::Registry& registry,
                         const Screen& screen);
std::string command_help(const Command& command, const Screen& screen);
// The release, and the model that its digests belong to.
std::string version_text();

}  // namespace locksim::cli
