#include "analysis/report/text_table.hpp"

#include <algorithm>

namespace locksim {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_wrap = 30;

}  // namespace

void TextTable::add_header(const std::vector<std::string>& titles) {
  std::vector<Cell> cells;
  cells.reserve(titles.size());
  for (const std::string& title : titles) cells.emplace_back(title, Style::bold);
  add_row(std::move(cells));
}

std::string TextTable::render(const Screen& screen) const {
  std::vector<std::size_t> widths;
  for (const Row& row : rows_) {
    if (row.spans) continue;
    widths.resize(std::max(widths.size(), row.cells.size()));
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(printable(row.cells[column].text)));
    }
  }
  std::string result;
  for (const Row& row : rows_) {
    result +=
        row.spans ? screen.paint(row.cells[0].text, row.cells[0].style) : render_row(row, widths, screen);
    result += '\n';
  }
  return result;
}

std::string TextTable::render_row(const Row& row, const std::vector<std::size_t>& widths,
                                  const Screen& screen) const {
  std::string line(indent_, ' ');
  std::size_t start = indent_;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const Cell& cell = row.cells[column];
    const char align = column < alignment_.size() ? alignment_[column] : 'l';
    if (align == 'w') {
      const std::size_t room = std::max(screen.width, start + narrowest_wrap) - start;
      std::string lead;
      for (const std::string& part : wrap_lines(cell.text, room)) {
        line += lead + screen.paint(part, cell.style);
        lead = '\n' + std::string(start, ' ');
      }
      break;
    }
    const std::size_t padding = widths[column] - display_width(printable(cell.text));
    line.append(align == 'r' ? padding : 0, ' ');
    line += screen.paint(cell.text, cell.style);
    line.append((align == 'r' ? 0 : padding) + gap, ' ');
    start += widths[column] + gap;
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

}  // namespace locksim
