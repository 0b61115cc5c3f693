#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/story/narration.hpp"
#include "analysis/study/audit/words.hpp"
#include "analysis/study/risk/wording.hpp"

namespace locksim::audit {
namespace {

constexpr std::size_t groups_on_screen = 8, remedies_on_screen = 3;

std::string groups_table(const Row& row, const Screen& screen) {
  if (row.groups.empty()) return "";
  TextTable table("lllr", 2);
  table.add_header({"mechanism", "breaks", "by", "margin", ""});
  for (const Group& group : std::span(row.groups).first(std::min(row.groups.size(), groups_on_screen))) {
    const Finding& first = row.findings[group.findings.front()];
    std::set<std::string_view> attacks;
    for (const std::size_t place : group.findings) attacks.insert(row.findings[place].attack);
    table.add_row({group.mechanism,
                   {name(first.property), first.property == Property::progress ? Style::warning : Style::bad},
                   first.attack,
                   margin_text(first.shortest),
                   {attacks.size() > 1 ? fmt::format("and {} more", attacks.size() - 1) : "", Style::dim}});
  }
  if (row.groups.size() > groups_on_screen)
    table.add_line(
        {fmt::format("  and {}", counted(row.groups.size() - groups_on_screen, "further mechanism")),
         Style::dim});
  return '\n' + table.render(screen);
}

std::string remedies_table(const Row& row, const Screen& screen) {
  if (row.groups.empty()) return "";
  std::vector<std::size_t> worst = row.groups.front().findings;
  std::erase_if(worst, [&](std::size_t place) {
    return row.findings[place].property != row.findings.front().property;
  });
  TextTable table("lw", 2);
  std::size_t shown = 0;
  for (const TriedRemedy& remedy : row.remedies) {
    const std::string gain = gain_text(row, remedy, worst);
    if (gain.empty() || ++shown > remedies_on_screen) continue;
    const std::string cost = remedy.costs.empty() ? "" : "; it has costs";
    table.add_row({changes_text(remedy), gain + cost});
  }
  return shown == 0 ? ""
                    : fmt::format("\nAgainst {}:\n{}", row.groups.front().mechanism, table.render(screen));
}

std::vector<std::string> closing_lines(const Row& row) {
  std::vector<std::string> lines;
  const Margins* slowest = nullptr;
  std::vector<std::string> endless;
  std::optional<Duration> tried;
  std::size_t safe = 0;
  for (const Margins& margins : row.attacks) {
    if (margins.outages.endless) {
      endless.push_back(margins.attack);
    } else if (margins.played &&
               (slowest == nullptr || margins.outages.after_fault > slowest->outages.after_fault)) {
      slowest = &margins;
    }
    const Margins::Harm& exclusion = margins.of(Property::mutual_exclusion);
    if (!exclusion.survived() || !margins.of(Property::data_integrity).survived()) continue;
    ++safe;
    if (margins.sized) tried = std::min(tried.value_or(max_duration), exclusion.size);
  }
  if (!row.losses.empty()) {
    const Finding& loss = row.losses.front();
    lines.push_back(
        fmt::format("A healthy holder loses the lock to {}{} ({}){}.", loss.attack,
                    loss.shortest == 0s ? ", however short" : " at " + rounded_text(loss.shortest),
                    loss.explanation.mechanism,
                    row.losses.size() > 1 ? fmt::format(", and to {} more", row.losses.size() - 1) : ""));
  }
  if (!endless.empty()) {
    lines.push_back(fmt::format("The lock may not recover from {}.", list_text(endless, 3)));
  } else if (slowest != nullptr && slowest->outages.after_fault > 0s) {
    lines.push_back(fmt::format("Once a fault is over, recovery takes up to {} ({}).",
                                rounded_text(slowest->outages.after_fault), slowest->attack));
  }
  if (safe > 0) {
    lines.push_back(fmt::format("Exclusion and the data survived {}{}.", counted(safe, "attack"),
                                tried ? ", tried up to " + rounded_text(*tried) : ""));
  }
  if (row.risk) {
    const std::size_t data = index(Property::data_integrity);
    lines.push_back(
        fmt::format("{} at the file's own rates: {}.",
                    row.risk->figures[risk::measure::lost_updates] ? "Lost data" : "Duplicate or missed jobs",
                    row.risk->never_holds[data] ? "all the time"
                                                : risk::incidents_words(row.risk->figures[data].value())));
    lines.push_back(fmt::format("Lost locks at those rates: {}.",
                                risk::incidents_words(row.risk->figures[risk::measure::lost_locks].value())));
  }
  for (std::string& line : open_attacks(row)) lines.push_back(std::move(line));
  return lines;
}

std::string row_text(const Row& row, const Screen& screen) {
  std::string text =
      screen.paint(row.problem.empty() ? scope_text(row) : row.protocol->title, Style::dim) + '\n';
  text += hanging(screen, "", verdict_text(row), Style::bold);
  if (row.problem.empty()) text += groups_table(row, screen) + remedies_table(row, screen) + '\n';
  for (const std::string& line : closing_lines(row)) text += hanging(screen, "", line);
  for (const Judged& judged : row.requirements)
    text += hanging(screen, judged.met ? "ok    " : "FAIL  ", judged_text(judged),
                    judged.met ? Style::good : Style::bad);
  return text;
}

}  // namespace

std::string review_text(const Review& review, const Screen& screen) {
  std::string text;
  for (const Row& row : review.rows) text += row_text(row, screen) + '\n';
  return text +
         hanging(screen, "",
                 "The page (--html FILE) has every margin, replay and remedy, and says what this leaves out.",
                 Style::dim);
}

}  // namespace locksim::audit
