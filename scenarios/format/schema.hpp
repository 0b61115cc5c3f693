#pragma once

// Every key that a scenario file may have, for whatever walks them all.

#include <array>
#include <span>

#include "protocols/registry.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/scenario.hpp"

namespace locksim {

// The newest [saved] format that this version reads, and the one that it writes.
inline constexpr int saved_format = 1;

struct TableArray {
  std::string_view name;
  std::vector<Table> Scenario::* tables;
  std::span<const Setting* const> settings;
};

inline constexpr std::array<TableArray, 4> table_arrays{{
    {"sites", &Scenario::sites, keys::site::all},
    {"links", &Scenario::links, keys::link::all},
    {"clients", &Scenario::clients, keys::client::all},
    {"faults", &Scenario::faults, keys::fault::all},
}};

// Null if no array has that name.
const TableArray* find_table_array(std::string_view name);
// The keys outside the arrays: the scenario's own, then each protocol's.
std::vector<const Setting*> plain_settings(const protocols::Registry& registry);

// These throw InputError, which suggests the nearest key.
const Setting& plain_setting(std::string_view key, const protocols::Registry& registry);
const Setting& array_setting(const TableArray& array, std::string_view key,
                             const protocols::Registry& registry);

}  // namespace locksim
