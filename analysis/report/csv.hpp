#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

namespace locksim {

// Titles and cells. A null gives an empty cell.
using CsvColumns = std::vector<std::pair<std::string, nlohmann::ordered_json>>;

// The first row brings the header with it.
void add_csv_row(std::string& csv, const CsvColumns& columns);

}  // namespace locksim
