#pragma once

// A Go program's flags, wherever they stand: in a command, a unit file, or the lists of a manifest.

#include <string>
#include <string_view>
#include <vector>

namespace locksim::importers {

struct GivenFlag {
  std::string name;  // Without its dashes.
  std::string value;
  std::size_t line = 0;
};

struct FlagSyntax {
  // Whether the flag means "true" when it stands alone.
  bool (*is_switch)(std::string_view name) = nullptr;
  // The flag that a word such as ETCD_NAME stands for, or else nothing. Null if the program has no variables.
  std::string (*name_of_variable)(std::string_view word) = nullptr;
};

// In the text's order. A flag has one dash or two, and its value follows an equals sign or is the next word.
std::vector<GivenFlag> flags_in(std::string_view text, const FlagSyntax& syntax);

}  // namespace locksim::importers
