#pragma once

#include <span>

#include "sim/embedded_file.hpp"

namespace locksim {

// challenges/*.toml, in order of name.
std::span<const EmbeddedFile> built_in_challenges();

}  // namespace locksim
