#pragma once

// How sweep and risk do a share of their work, for `locksim merge`.

#include "analysis/study/sweep/sweep.hpp"
#include "cli/command.hpp"

namespace locksim::cli {

namespace flags {

inline constexpr Flag shard{
    .name = "--shard", .value = "I/N", .help = "Do share I, from 1, of N, for `locksim merge`."};
inline constexpr Flag shard_file{.name = "--save",
                                 .value = "F",
                                 .help = "Write the shard here, in place of standard output.",
                                 .output = true};

}  // namespace flags

// Without the flag, the only one.
sweep::Shard chosen_shard(const Arguments& arguments);
void write_shard(const Arguments& arguments, std::string_view text);

}  // namespace locksim::cli
