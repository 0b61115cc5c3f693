#pragma once

// The parts that the reports of a sweep, a comparison and advice have in common.

#include "analysis/report/text_table.hpp"
#include "analysis/study/sweep/sweep.hpp"

namespace locksim::sweep {

using Cells = std::vector<TextTable::Cell>;

// "mutual exclusion".
std::string words_of(std::string_view name);
std::string joined(const std::vector<std::string>& words, std::string_view last = "and");
// "seeds 1 to 100".
std::string seeds_text(Seeds seeds);
std::string title_text(const Sweep& sweep, const Screen& screen);

// A figure with its interval: "12% (6.36-20)". Zero is never shown as such, but as "<3.62%".
std::string estimate_text(Metric::Unit unit, double figure, Interval interval);
// The same for a property, with its lowest failing seed: "12% (6.36-20) #7".
TextTable::Cell chance_cell(const Row& row, Property property, double alpha);
std::string metric_text(const Row& row, std::string_view name);
std::string ttl_text(const Row& row);

// The columns that tell rows apart: the protocol, the values, and the granted TTL if a server changed one.
class RowHeads {
 public:
  RowHeads(const Sweep& sweep, bool with_ttl);

  std::vector<std::string> titles(const std::vector<std::string>& more) const;
  Cells cells(const Row& row) const;

 private:
  std::span<const Axis> axes_;
  bool with_ttl_;
};

// The rows' notes, each once, with the rows that it concerns.
std::vector<std::string> shared_notes(const Sweep& sweep, bool with_problems = false);
// The first few of those and of the rows' problems, under a heading.
std::string notes_text(const Sweep& sweep, const Screen& screen);
// A command for the lowest failing seed of each row and property. If they are many, one serves as a pattern.
std::string replays_text(const Sweep& sweep, const Replay& replay, const Screen& screen);

}  // namespace locksim::sweep
