#pragma once

// A process describes itself after every event, so it shows only the first rows of a long table.

#include "sim/fields.hpp"

namespace locksim {

inline constexpr std::size_t shown_rows = 24;

// Ends a table of `all` rows with one that says how many were left out, if any were.
inline void count_the_rest(sim::Fields& out, std::string_view table, std::size_t all) {
  if (all > shown_rows) out.row(table).add("more", all - shown_rows);
}

}  // namespace locksim
