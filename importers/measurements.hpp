#pragma once

// The readers of measurements. Each throws InputError unless its file has at least one.

#include "importers/input.hpp"
#include "importers/tally.hpp"

namespace locksim::importers {

// Which of a file's measurements are wanted.
struct Series {
  std::string metric, column;
  std::optional<Duration> unit;
};

struct Measured {
  Tally values;
  std::string_view basis;  // What the values are, in the plural.
  // As the file states them, where that is not what `values` add up to. Infinity and NaN stand for unknown.
  std::optional<double> max_s, sum_s;
  Duration span{};        // The time that a log covers. 0 if it does not say.
  std::int64_t sent = 0;  // Pings.
  std::size_t first_line = 0, last_line = 0;
  std::vector<std::string> warnings;

  void add(std::size_t line, Duration value, std::int64_t count = 1) {
    values.add(value, count);
    if (first_line == 0) first_line = line;
    last_line = line;
  }
};

Measured read_jvm_gc(Input& input, const Series& series);
Measured read_go_gc(Input& input, const Series& series);
Measured read_ping(Input& input, const Series& series);
Measured read_prometheus(Input& input, const Series& series);
Measured read_hgrm(Input& input, const Series& series);
Measured read_csv(Input& input, const Series& series);

}  // namespace locksim::importers
