#pragma once

// Numbers and durations as people type them. Each parser throws InputError, which says what would be right.

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/time.hpp"

namespace locksim {

// "12", "10_000", "10,000" or "1e6".
std::int64_t parse_integer(std::string_view text);
// Finite.
double parse_number(std::string_view text);
// "0.05" or "5%". The range is not checked.
double parse_chance(std::string_view text);
// "500 ms", "1.5s", "1m30s" or "-2h", to the nearest nanosecond and at most max_duration either way.
// A bare number other than 0 needs `bare_unit`.
Duration parse_duration(std::string_view text, std::optional<Duration> bare_unit = {});
// A thousandth of a duration of up to 1,000 years.
Duration parse_thousandth(std::string_view text);

// The length of "ms", "Seconds" and the like.
std::optional<Duration> find_unit(std::string_view name);
// Whether a number begins the text, whatever follows it.
bool starts_with_number(std::string_view text);

}  // namespace locksim
