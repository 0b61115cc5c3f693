#include "analysis/report/export/labels.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/report/text.hpp"

namespace locksim::page {
namespace {

constexpr double line_height = 12, gap = 6;
// More than this in one row is clutter.
constexpr int most_of_a_kind = 14;

// The places for a label, best first.
std::vector<Label> choices(const LabelRequest& request) {
  std::vector<Label> labels;
  for (const std::string& text : *request.texts) {
    const double width = text_width(text);
    if (request.within) {
      const double x = request.x + gap + 2;
      if (x + width <= *request.within)
        labels.push_back({text, request.ink, x, request.rows.front(), width, false});
      continue;
    }
    for (const double y : request.rows) {
      for (const double x : {request.x + gap, request.x - gap - width})
        labels.push_back({text, request.ink, x, y, width, true, x < request.x});
    }
  }
  return labels;
}

bool collide(const Label& a, const Label& b) {
  return std::abs(a.y - b.y) < line_height && a.x < b.x + b.width + gap && b.x < a.x + a.width + gap;
}

}  // namespace

double text_width(std::string_view text, double size) {
  const auto narrow = std::ranges::count_if(text, [](char letter) {
    return std::string_view(" '.,:fijlrt").find(letter) != std::string_view::npos;
  });
  return size * (0.63 * static_cast<double>(display_width(text)) - 0.3 * static_cast<double>(narrow));
}

std::vector<Label> place_labels(std::vector<LabelRequest> requests, double left, double right) {
  std::map<std::pair<Ink, double>, int> crowd;
  for (const LabelRequest& request : requests) ++crowd[{request.ink, request.rows.front()}];
  std::ranges::stable_sort(requests, std::greater(),
                           [](const LabelRequest& request) { return style(request.ink).priority; });
  std::vector<Label> placed;
  for (const LabelRequest& request : requests) {
    if (style(request.ink).priority == 0) continue;
    if (!request.within && crowd[{request.ink, request.rows.front()}] > most_of_a_kind) continue;
    for (const Label& label : choices(request)) {
      if (label.x < std::max(left, request.first) || label.x + label.width > std::min(right, request.last))
        continue;
      if (std::ranges::any_of(placed, [&](const Label& other) { return collide(label, other); })) continue;
      placed.push_back(label);
      break;
    }
  }
  return placed;
}

}  // namespace locksim::page
