#pragma once

// What compare, check, sweep, merge and advise share.

#include <nlohmann/json_fwd.hpp>

#include "analysis/report/page/page.hpp"
#include "analysis/study/sweep/runner.hpp"
#include "cli/options.hpp"

namespace locksim::cli {

namespace flags {

inline constexpr Flag vary{.name = "--vary",
                           .value = "KEY=VALUES",
                           .help = "Values to try for a key: 1s,2s,5s or 2..5 or 1s..10s:1s.",
                           .repeats = true};
inline constexpr Flag max_rows{
    .name = "--max-rows", .value = "N", .help = "The most combinations. The default is 10,000."};
inline constexpr Flag csv{.name = "--csv",
                          .value = "F",
                          .help = "Write a row for each combination; - is standard output.",
                          .output = true};
inline constexpr Flag sweep_page{
    .name = "--html", .value = "F", .help = "Write a self-contained page.", .output = true};
inline constexpr Flag junit{
    .name = "--junit", .value = "F", .help = "Write JUnit XML, for a CI service to show.", .output = true};

}  // namespace flags

// Of a shard or a checkpoint, in bytes.
inline constexpr std::size_t largest_piece = std::size_t{1} << 30U;

// It refers to both arguments.
sweep::Base base_of(const Arguments& arguments, const Source& source);
// From --protocol, --vary, the seeds and the limits.
sweep::Design chosen_design(const Arguments& arguments, const Source& source,
                            std::uint64_t default_seeds = 100);
sweep::Sweep plan_sweep(const Arguments& arguments, const Source& source, sweep::Design design);
// Throws InputError, with the reasons, if no row has figures or can get any.
void require_a_row(const sweep::Sweep& sweep);

// For rows of this scenario, whatever they vary.
sweep::Replay replay_of(const Arguments& arguments, const sweep::Sweep& sweep);
// Runs `work` under a progress bar, and gives a bug the command of the one run that shows it.
void execute(const Arguments& arguments, const sweep::Replay& replay,
             const std::function<void(const sweep::Execution&)>& work, std::uint64_t done_before = 0);

// The command, with the flags that choose the rows.
std::string study_command(const Arguments& arguments, const sweep::Sweep& sweep, std::string_view command);
// With a command that makes the same figures. `command` is "sweep" or "compare".
page::Source page_source(const Arguments& arguments, const sweep::Sweep& sweep, std::string_view command);

void print_json(const nlohmann::ordered_json& json);
// Whether --json or an output file has taken standard output.
bool prints_data(const Arguments& arguments);
// Everything that the flags ask for of a finished sweep.
void write_sweep(const Arguments& arguments, const sweep::Sweep& sweep);

}  // namespace locksim::cli
