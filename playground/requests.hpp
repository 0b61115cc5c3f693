#pragma once

// One function for each kind of request. They throw InputError.

#include <nlohmann/json.hpp>

#include "playground/engine.hpp"
#include "protocols/registry.hpp"
#include "scenarios/planning/plan.hpp"
#include "sim/limits.hpp"

namespace locksim::playground {

using Json = nlohmann::ordered_json;

// A link can hold any scenario, so a run must end within seconds, and fit into a browser tab.
inline constexpr sim::Limits limits{.events_per_instant = 500'000,
                                    .events_per_boot = 1'000'000,
                                    .events_per_run = 3'000'000,
                                    .packets_in_flight = 200'000,
                                    .held_by_pause = 200'000};

// What errors call the text that is being played, and that of its challenge.
inline constexpr std::string_view scenario_source = "scenario", challenge_source = "challenge";

const protocols::Registry& registry();
Scenario read_text(const Json& toml, std::string_view source = scenario_source);
// With the scenario's own protocol.
Plan plan_of(const Scenario& scenario);

// catalogue.cpp
Json catalogue_json();

// play.cpp
Json play(const Json& request);

// studies.cpp
Json diagnose(const Json& request, const Progress& progress);
Json count_failures(const Json& request, const Progress& progress);
Json grade(const Json& request, const Progress& progress);

}  // namespace locksim::playground
