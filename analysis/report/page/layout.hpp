#pragma once

// Where a picture's lanes and spans go from top to bottom, in units of which a line of text takes 12.

#include "analysis/report/page/picture.hpp"

namespace locksim::page {

struct Lane {
  NodeId node = NodeId::none;
  std::string_view role;
  int top = 0, height = 0;
  int line = 0;              // Where arrows begin and end.
  int edge = 0;              // The top of its bar, where marks sit clear of the bar's label.
  int above = 0, below = 0;  // The middles of the rows for labels.
};

struct PlacedSpan {
  const Span* span = nullptr;
  int top = 0, height = 0;
};

struct PlacedMark {
  const Mark* mark = nullptr;
  int y = 0;
  int above = 0, below = 0;  // The middles of the rows for its label.
};

struct CounterRow {
  LockId lock = LockId::none;
  int line = 0;
};

// A stretch of a lane in which the same faults are in force. Its label names them all.
struct Trouble {
  NodeId node = NodeId::none;
  TrueTime from, to;
  Interval room;  // Beyond this, the label would stand on other faults.
  std::vector<std::string> labels;
};

struct Layout {
  int height = 0;
  std::vector<Lane> lanes;
  std::vector<PlacedSpan> spans;     // Those on the lanes, in the picture's order.
  std::vector<PlacedMark> marks;     // Likewise.
  std::vector<CounterRow> counters;  // Empty if the scenario has one lock.
  std::vector<Trouble> troubles;

  // Null if the node has none.
  const Lane* lane(NodeId node) const;
};

enum class Density : std::uint8_t { full, compact };

Layout lay_out(const Picture& picture, Density density);

}  // namespace locksim::page
