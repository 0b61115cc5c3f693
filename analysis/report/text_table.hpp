#pragma once

#include <string>
#include <vector>

#include "analysis/report/text.hpp"

namespace locksim {

// Columns that line up on a terminal, whatever the users' text holds.
class TextTable {
 public:
  struct Cell {
    Cell(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}
    Cell(std::string_view content, Style look = Style::plain) : text(content), style(look) {}
    Cell(const char* content = "", Style look = Style::plain) : text(content), style(look) {}

    std::string text;
    Style style;
  };

  // A letter for each column: 'l' aligns left, as do columns without a letter, and 'r' right. For the last
  // column, 'w' wraps its text to fit the screen.
  explicit TextTable(std::string alignment = {}, std::size_t indent = 0)
      : alignment_(std::move(alignment)), indent_(indent) {}

  // A row may have fewer cells than others; one without any is a blank line.
  void add_row(std::vector<Cell> cells) { rows_.push_back({std::move(cells), false}); }
  void add_header(const std::vector<std::string>& titles);
  // A line at the margin that widens no column.
  void add_line(Cell line) { rows_.push_back({{std::move(line)}, true}); }

  std::string render(const Screen& screen = {}) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    bool spans = false;
  };

  std::string render_row(const Row& row, const std::vector<std::size_t>& widths, const Screen& screen) const;

  std::string alignment_;
  std::size_t indent_;
  std::vector<Row> rows_;
};

}  // namespace locksim
