#include "analysis/report/csv.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace locksim {
namespace {

// A spreadsheet takes text that begins with one of these signs for a formula, unless an apostrophe leads.
std::string csv_text(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_cell(const nlohmann::ordered_json& json) {
  if (json.is_null()) return "";
  if (json.is_string()) return csv_text(json.get_ref<const std::string&>());
  return json.is_number_float() ? fmt::format("{}", json.get<double>()) : json.dump();
}

}  // namespace

void add_csv_row(std::string& csv, const CsvColumns& columns) {
  if (csv.empty()) {
    for (const auto& [title, cell] : columns) csv += csv_text(title) + ',';
    csv.back() = '\n';
  }
  for (const auto& [title, cell] : columns) csv += csv_cell(cell) + ',';
  csv.back() = '\n';
}

}  // namespace locksim
