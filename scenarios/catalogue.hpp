#pragma once

#include <string_view>
#include <vector>

#include "protocols/registry.hpp"
#include "values/settings.hpp"

namespace locksim {

struct BuiltIn {
  std::string_view name, group, toml;
  std::size_t rank = 0;
  Table settings;
};

// The built-in scenarios in groups, beginning with those to learn from first.
std::vector<BuiltIn> catalogue(const protocols::Registry& registry);

}  // namespace locksim
