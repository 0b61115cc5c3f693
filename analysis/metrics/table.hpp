#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/metrics/metrics.hpp"

namespace locksim {

// The one declaration of a figure. JSON, CSV, [expect], --require and the manual's table all use it.
struct Metric {
  enum class Unit : std::uint8_t { count, seconds, share, number };
  // What the figure of several runs is.
  enum class Across : std::uint8_t { sum, largest, percentile, ratio };
  // A ratio's two sides. Both add up over runs.
  struct Parts {
    std::uint64_t top = 0, bottom = 0;
  };

  std::string_view name;  // A time's name ends in "_s".
  Unit unit = Unit::count;
  Across across = Across::sum;
  std::string_view help;
  // For a sum or a largest value.
  std::optional<double> (*read)(const Metrics&) = nullptr;
  // For a percentile.
  Histogram Metrics::* histogram = nullptr;
  double fraction = 0;
  // For a ratio, which is scale * top / bottom.
  Parts (*parts)(const Metrics&) = nullptr;
  double scale = 1;

  // Absent when there is nothing to take it from, such as a percentile of no waits.
  std::optional<double> value(const Metrics& metrics) const;
  // Rounded for a reader, with its unit: "4.13 ms", "99.2%". An absent value is "-".
  std::string text(std::optional<double> figure) const;
};

std::span<const Metric> metric_table();

// A time's name may leave out its "_s". Null if there is none.
const Metric* find_metric(std::string_view name);
// The same, for a name that must exist.
const Metric& metric(std::string_view name);

// Three significant digits, and no exponent for everyday sizes: "0.0312", "12.5", "43200".
std::string number_text(double number);
// Never rounds to 0% or 100%: "3.62%", "99.9987%".
std::string percent_text(double share);

}  // namespace locksim
