#include "values/csv.hpp"

#include <algorithm>
#include <boost/token_functions.hpp>

#include "values/words.hpp"

namespace locksim {

CsvRow first_csv_row(std::string_view text, std::string_view separators) {
  const std::string ends = std::string(separators) + '\n';
  boost::escaped_list_separator<char> quoted("", ends, "\""), bare("", ends, "");
  CsvRow row;
  std::string cell;
  for (auto at = text.begin();;) {
    // Only a quote that begins a cell protects anything, so 5" is plain text.
    const auto from = std::find_if(at, text.end(), [](char c) { return c != ' '; });
    const bool is_quoted = from != text.end() && *from == '"';
    cell.clear();
    at = from;
    (is_quoted ? quoted : bare)(at, text.end(), cell);
    row.cells.emplace_back(trimmed(cell));
    std::string_view raw(from, at);
    const bool is_open = is_quoted && std::count(from, at, '"') % 2 == 1;
    const char end =
        !raw.empty() && !is_open && ends.find(raw.back()) != std::string::npos ? raw.back() : '\0';
    if (end != '\0') raw.remove_suffix(1);
    if (trimmed(raw).find('\n') != std::string_view::npos && (is_open || !trimmed(raw).ends_with('"')))
      row.lacks_quote = true;
    if (end == '\0' || end == '\n') {
      row.text = std::string_view(text.begin(), from + std::ssize(raw));
      return row;
    }
    row.separators += end;
  }
}

std::string_view csv_separator(std::string_view row) {
  const std::string found = first_csv_row(row, csv_separators).separators;
  const std::size_t first = csv_separators.find_first_of(found);
  return first == std::string_view::npos ? "" : csv_separators.substr(first, 1);
}

}  // namespace locksim
