#include "analysis/study/risk/report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/study/risk/report/tables.hpp"
#include "analysis/study/sweep/wording.hpp"

namespace locksim::risk {
namespace {

constexpr std::size_t most_rows_in_full = 4;

std::string render(const Listing& listing, const std::string& alignment, const Screen& screen) {
  if (listing.rows.empty()) return "";
  TextTable table(alignment, 2);
  table.add_header(listing.header);
  for (const auto& row : listing.rows) table.add_row(row);
  return table.render(screen) + '\n';
}

}  // namespace

std::vector<std::string> notes_of(const Json& study) {
  std::vector<std::pair<std::string, std::vector<std::string>>> notes;
  for (const Json& row : study.at("rows")) {
    std::vector<std::string> own = row.at("notes");
    if (row.at("status") != "ok") own.push_back("No figures: " + row["status"].get<std::string>());
    for (const std::string& note : own) {
      auto known = std::ranges::find(notes, note, [](const auto& entry) { return entry.first; });
      if (known == notes.end()) known = notes.insert(known, {note, {}});
      known->second.push_back(label_of(row));
    }
  }
  std::vector<std::string> lines;
  for (const auto& [note, rows] : notes) {
    const std::string who =
        rows.size() > 3 ? fmt::format("{} and {} more", rows.front(), rows.size() - 1) : sweep::joined(rows);
    lines.push_back(rows.size() == study["rows"].size() ? note : fmt::format("{}: {}", who, note));
  }
  return lines;
}

std::string risk_text(const Json& study, const Screen& screen) {
  std::string text = screen.paint(study.at("title").get<std::string>(), Style::bold) + "\n\n";
  const Json& rows = study.at("rows");
  for (const Json& row : rows) {
    if (rows.size() > most_rows_in_full || row.at("status") != "ok") continue;
    text += fmt::format("{}: {}\n", screen.paint(label_of(row), Style::bold), effort_text(study, row));
    text += render(figures_of(row), "", screen) + render(causes_of(row, 0.05), "lrrw", screen) +
            render(sensitivities_of(row, 1.5), "", screen);
  }
  if (rows.size() > 1) text += render(overview_of(study), "", screen);
  if (rows.size() > most_rows_in_full)
    text += "Each row's causes, and what it rests on, are in --html and --json.\n\n";
  for (const std::string& note : notes_of(study)) text += wrap(note, screen.width, "Note: ", "      ");
  return text;
}

}  // namespace locksim::risk
