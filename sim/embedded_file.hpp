#pragma once

#include <string_view>

namespace locksim {

// A file that the build compiled in.
struct EmbeddedFile {
  std::string_view name;  // Without its folder and last extension.
  std::string_view content;
};

}  // namespace locksim
