#pragma once

// All that locksim needs of TOML. toml++ is slow to compile, so toml.cpp alone includes it.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace locksim {

struct TomlNode {
  enum class Kind : std::uint8_t { value, array, table };

  Kind kind = Kind::value;
  std::string key;  // Empty in an array.
  std::size_t line = 0;
  std::string text;                // A value of any type, as --set would take it.
  std::vector<TomlNode> children;  // In the file's order.

  const TomlNode* find(std::string_view name) const;
  // Of a key as --set spells it, or else of the array's table that lacks it. 0 if there is neither.
  std::size_t line_of(std::string_view dotted_key) const;
};

// Throws InputError, which names `source`, the line and the cause.
TomlNode parse_toml(std::string_view content, std::string_view source);
// In double quotes, on one line.
std::string toml_string(std::string_view text);

}  // namespace locksim
