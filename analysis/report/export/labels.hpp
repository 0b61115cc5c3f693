#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report/page/ink.hpp"

namespace locksim::page {

// A label that would like to be drawn beside `x`, in one of `rows`.
struct LabelRequest {
  const std::vector<std::string>* texts = nullptr;  // Longest first.
  Ink ink = Ink::note;
  double x = 0;
  std::vector<double> rows;
  std::optional<double> within;               // For a label inside a bar: where the bar ends.
  double first = -HUGE_VAL, last = HUGE_VAL;  // It keeps between these.
};

struct Label {
  std::string_view text;
  Ink ink = Ink::note;
  double x = 0, y = 0, width = 0;
  bool free = false;    // It stands clear of any bar.
  bool before = false;  // It ends at what it names.
};

// An estimate that errs on the wide side: the reader's font is unknown.
double text_width(std::string_view text, double size = 12);

// Places what fits between `left` and `right`, the most important first, so that no two labels collide.
std::vector<Label> place_labels(std::vector<LabelRequest> requests, double left, double right);

}  // namespace locksim::page
