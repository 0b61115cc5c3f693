#pragma once

#include <span>

#include "sim/embedded_file.hpp"

namespace locksim {

// scenarios/library/*.toml, in order of name.
std::span<const EmbeddedFile> built_in_scenarios();

}  // namespace locksim
