#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/result.hpp"

namespace locksim {

// The kind of violation to look for.
struct Goal {
  std::optional<Property> property;  // Absent for any but a lost lock.
  std::string_view cause;            // Empty for any.

  // Either may be empty; a cause implies its property. Throws InputError, which lists the names.
  static Goal parse(std::string_view property, std::string_view cause);

  bool matches(const Violation& violation) const;
  // The first that matches. Null if there is none.
  const Violation* find(const Result& result) const;
  // "violation", "violation of progress", "violation of progress (deadlock)".
  std::string text() const;
};

}  // namespace locksim
