#pragma once

// The flags that commands share, and what they mean.

#include <span>

#include "cli/command.hpp"
#include "scenarios/format/scenario.hpp"
#include "sim/limits.hpp"

namespace locksim::cli {

namespace flags {

inline constexpr Flag scenario{
    .name = "SCENARIO", .help = "A TOML file, or the name of a built-in scenario.", .required = true};
inline constexpr Flag set{.name = "--set",
                          .value = "KEY=VALUE",
                          .help =
                              "Change a key of the scenario: lock.ttl=5s, faults.1.for=20s. An empty value "
                              "removes the key.",
                          .repeats = true};
inline constexpr Flag json{.name = "--json", .help = "Print JSON."};
inline constexpr Flag protocol{
    .name = "--protocol", .value = "P", .help = "The default is the scenario's, or else redlock."};
inline constexpr Flag protocols{.name = "--protocol",
                                .value = "P,...",
                                .help =
                                    "The default is redlock,zookeeper,etcd; or the scenario's own, if that "
                                    "is kubernetes, postgres or queue, with any that its expectations name.",
                                .repeats = true};
inline constexpr Flag seed{
    .name = "--seed", .value = "N", .help = "The default is the scenario's, or else 1."};
inline constexpr Flag seeds{.name = "--seeds", .value = "N", .help = "How many seeds. The default is 100."};
inline constexpr Flag first_seed{.name = "--first-seed", .value = "N", .help = "The default is 1."};
inline constexpr Flag jobs{
    .name = "--jobs", .value = "J", .help = "Threads, by default one a core. It never changes a result."};
inline constexpr Flag max_events{
    .name = "--max-events", .value = "N", .help = "The most events in one run. The default is 500,000,000."};

}  // namespace flags

// A scenario, and how the user came by it.
struct Source {
  std::string name;                    // A path or a built-in's name, as typed.
  std::vector<std::string> overrides;  // KEY=VALUE, each already applied.
  Scenario scenario;
  // For samples(FILE) in values from the command line, such as those of --vary.
  FileReader files;
  bool built_in = false;
};

// Reads SCENARIO, or `name`, and applies --set. A file goes before a built-in of the same name.
Source load_scenario(const Arguments& arguments);
Source load_scenario(const Arguments& arguments, const std::string& name);
// Throws InputError, which suggests the nearest name.
std::string_view built_in_text(std::string_view name);

const protocols::Protocol& chosen_protocol(const Arguments& arguments, const Scenario& scenario);
// In the order given, each once.
std::vector<const protocols::Protocol*> chosen_protocols(const Arguments& arguments);
std::uint64_t chosen_seed(const Arguments& arguments, const Scenario& scenario);

struct ChosenSeeds {
  std::uint64_t first = 1;
  std::uint64_t count = 0;
};
ChosenSeeds chosen_seeds(const Arguments& arguments, std::uint64_t default_count = 100);
unsigned chosen_jobs(const Arguments& arguments);
// The value of a flag that takes 0.05 or 5%, within a range as a Setting gives it.
std::optional<double> chosen_share(const Arguments& arguments, const Flag& flag, std::string_view range);
sim::Limits chosen_limits(const Arguments& arguments);

// Whether one of these flags sends its file to standard output, where nothing else may then be printed.
bool takes_standard_output(const Arguments& arguments, std::span<const Flag> among);

// The command that repeats one run, ready for a shell. `more` are further KEY=VALUE, such as a sweep's row.
std::string reproduce_command(const Arguments& arguments, const Source& source, std::string_view protocol,
                              std::uint64_t seed, std::span<const std::string> more = {},
                              std::string_view command = "run");

}  // namespace locksim::cli
