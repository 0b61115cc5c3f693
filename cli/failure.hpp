#pragma once

// What hunt, shrink and explain share.

#include <nlohmann/json_fwd.hpp>

#include "analysis/debug/diagnosis/diagnosis.hpp"
#include "cli/options.hpp"

namespace locksim::cli {

namespace flags {

inline constexpr Flag property{
    .name = "--property",
    .value = "NAME",
    .help = "Only this: mutual_exclusion, data_integrity, progress, consensus or lost_locks."};
inline constexpr Flag cause{
    .name = "--cause", .value = "NAME", .help = "Only this cause, such as double_grant."};
inline constexpr Flag save_shrunk{.name = "--save",
                                  .value = "FILE",
                                  .help = "Write the shrunk scenario here. Otherwise it is printed.",
                                  .output = true};

}  // namespace flags

Goal chosen_goal(const Arguments& arguments);

// One run with its history. The violation is the first that meets the goal, and has no cause if none does.
Failure play(const Scenario& scenario, const protocols::Protocol& protocol, std::uint64_t seed,
             const Goal& goal, const Arguments& arguments);
// The same for the run that the arguments name.
Failure play(const Source& source, const Arguments& arguments);
// For a run without the violation: "etcd, seed 3 has no violation of progress. ..."
std::string nothing_found(const Failure& run, const Goal& goal);

// Ends a report with the note on what the run uses that was never compared with the real system.
void add_not_compared(const Plan& plan, std::string& text, nlohmann::ordered_json& json);

// With the necessary faults, and the remedies tried on that many other seeds.
Diagnosis diagnose(const Failure& failure, std::optional<std::uint64_t> other_seeds,
                   const Arguments& arguments);

// Writes the shrunk scenario to --save's file, if there is one.
void save_shrunk(const Shrunk& shrunk, const Arguments& arguments);
std::string shrunk_text(const Failure& before, const Shrunk& shrunk, const Arguments& arguments);
nlohmann::ordered_json shrunk_json(const Failure& before, const Shrunk& shrunk, const Arguments& arguments);

}  // namespace locksim::cli
