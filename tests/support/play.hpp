#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "analysis/result.hpp"

namespace locksim::test {

using Overrides = std::initializer_list<std::string_view>;

// From TOML text or a built-in scenario's name, with "KEY=VALUE" overrides.
Scenario scenario(std::string_view toml_or_name, Overrides overrides = {});
Plan plan(std::string_view toml_or_name, std::string_view protocol, Overrides overrides = {});

// One run, with its history.
Result play(const Plan& plan, std::uint64_t seed = 1);
// The same, showing each record to `watch`. Messages and timers come only with `detail`.
Result play(const Plan& plan, std::uint64_t seed, const std::function<void(const sim::Record&)>& watch,
            bool detail = false);

// On how many of seeds 1 to `seeds` the property is violated; if a cause is given, for that cause.
int count_violated(const Plan& plan, int seeds, Property property, std::string_view cause = {});

}  // namespace locksim::test
