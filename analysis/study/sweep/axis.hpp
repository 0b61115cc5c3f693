#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocols/registry.hpp"
#include "scenarios/format/scenario.hpp"

namespace locksim::sweep {

inline constexpr std::size_t usual_most_rows = 10'000;

// The value that leaves a key out.
inline constexpr std::string_view unset = "unset";

struct Value {
  std::string text;              // As --vary takes it. Empty leaves the scenario as it is.
  std::optional<double> number;  // A duration is in seconds.
  std::uint64_t hash =
      0;  // Of its meaning: the same for 1s and 1000ms, and new if a file of samples changes.

  // As --set takes it.
  std::string as_set() const { return text == unset ? "" : text; }
};

// One --vary.
struct Axis {
  std::string key;
  bool is_time = false;
  std::vector<Value> values;
};

// What the values of a key are read against.
struct Base {
  const Scenario& scenario;
  const protocols::Registry& registry;
  FileReader files{};
  std::size_t most_rows = usual_most_rows;
};

// Reads each KEY=VALUES, where VALUES is a list of values and ranges: "1s,2s,5s", "2..5", "1s..10s:1s".
// Throws InputError.
std::vector<Axis> parse_axes(std::span<const std::string> texts, const Base& base);

[[noreturn]] void refuse_rows(std::size_t most_rows);

}  // namespace locksim::sweep
