#pragma once

// The rows and cells of CSV text.

#include <string>
#include <string_view>
#include <vector>

namespace locksim {

// The comma comes last, since it may be a decimal mark.
inline constexpr std::string_view csv_separators = "\t;|,";

struct CsvRow {
  std::string_view text;           // Without its line end. A quoted cell may have others.
  std::vector<std::string> cells;  // Trimmed, without quotes, and with the empty ones.
  std::string separators;          // Those that stand between the cells.
  bool lacks_quote = false;  // A quote runs past the end of its line, and no cell ends with its partner.
};

// The row that the text begins with. Each character of `separators` ends a cell.
CsvRow first_csv_row(std::string_view text, std::string_view separators);
// The first of csv_separators that divides the row. Empty for a row of one column.
std::string_view csv_separator(std::string_view row);

}  // namespace locksim
