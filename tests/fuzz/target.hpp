#pragma once

// targets/NAME.cpp defines `feed_NAME`. It may throw InputError; any other exception is a finding.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "sim/error.hpp"

namespace locksim::fuzz {

#define TARGET(name) void feed_##name(std::string_view input);
#include "tests/fuzz/targets.inc"
#undef TARGET

inline bool fits_command_line(std::string_view input) { return input.find('\0') == std::string_view::npos; }

// Takes the first line off the input, for a target that needs more than one text.
inline std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

// The same for a text of several lines, which a line of "---" ends.
inline std::string_view take_part(std::string_view& input) {
  constexpr std::string_view mark = "\n---\n";
  const std::string_view part = input.substr(0, input.find(mark));
  input.remove_prefix(std::min(part.size() + mark.size(), input.size()));
  return part;
}

// For reading back what locksim wrote, where a refusal is a finding too.
template <class Work>
auto must_accept(const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Bug(error.what());
  }
}

}  // namespace locksim::fuzz
