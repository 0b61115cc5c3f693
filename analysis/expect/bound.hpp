#pragma once

#include <string>
#include <string_view>

#include "analysis/metrics/table.hpp"

namespace locksim {

// A limit on a figure, as [expect] and --require write it: "<5s", ">=1", "> 99.9%".
struct Bound {
  enum class Relation : std::uint8_t { below, at_most, equal, at_least, above };

  Relation relation = Relation::equal;
  double limit = 0;  // In seconds for a time, and from 0 to 1 for a share.

  bool admits(double figure) const;
  bool is_upper() const { return relation < Relation::equal; }
  std::string_view sign() const;
};

// Whether a longer run could take the figure out of the bound. A total or a largest value can only rise.
bool can_turn(const Metric& metric, Bound bound);

// Where the first sign of a relation stands, or npos.
std::size_t find_relation(std::string_view text);

// Without a sign it means "equal". A time needs its unit, unless `name`, as it was typed, ends in "_s".
// Throws InputError.
Bound parse_bound(std::string_view name, Metric::Unit unit, std::string_view text);

}  // namespace locksim
