#pragma once

#include <algorithm>
#include <span>

#include "sim/embedded_file.hpp"
#include "sim/error.hpp"

namespace locksim {

// The files of page/, d3, and the bundled script.
std::span<const EmbeddedFile> page_assets();

inline std::string_view page_asset(std::string_view name) {
  const auto found = std::ranges::find(page_assets(), name, &EmbeddedFile::name);
  LOCKSIM_ASSERT(found != page_assets().end());
  return found->content;
}

}  // namespace locksim
