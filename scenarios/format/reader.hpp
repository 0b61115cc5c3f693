#pragma once

#include <string>
#include <string_view>

#include "protocols/registry.hpp"
#include "scenarios/format/scenario.hpp"

namespace locksim {

// Reads a scenario file's text. Throws InputError, which names `source`, the line and the cause.
Scenario read_scenario(std::string_view toml, std::string_view source, const protocols::Registry& registry,
                       const FileReader& files = {});

// Does what `--set KEY=VALUE` does. An array's tables count from 1: "faults.1.for".
void set_key(Scenario& scenario, std::string_view key, std::string_view value,
             const protocols::Registry& registry, const FileReader& files = {});

// The declaration behind a key as --set takes it. Throws InputError, which suggests the nearest key.
const Setting& find_setting(std::string_view key, const protocols::Registry& registry);

// A tidy, self-contained file that reads back as the same scenario.
std::string write_scenario(const Scenario& scenario, const protocols::Registry& registry);
// One value as that file has it, with a long text on several lines.
std::string toml_value(const SettingValue& value);

}  // namespace locksim
