#include "analysis/study/advice/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/study/risk/wording.hpp"
#include "analysis/study/sweep/wording.hpp"

namespace locksim::advice {
namespace {

using sweep::Row;
using Standing = Candidate::Standing;

std::string heading(std::string_view text, const Screen& screen, Style style = Style::bold) {
  return '\n' + screen.paint(text, style) + '\n';
}

std::string chance_text(const Row& row, Property property) {
  const std::string text = sweep::chance_cell(row, property, usual_alpha).text;
  return text.substr(0, std::min(text.find(" ("), text.find(" #")));
}

// What a reader of the pick should know although no condition asked for it.
std::string caveats_text(const Contest& contest, const sweep::Replay& replay, const Screen& screen) {
  const Row& row = contest.pick->row;
  std::string text;
  for (const Property property : properties) {
    const auto [runs, seed] = row.summary.outcome(property).violated;
    if (!seed) continue;
    text += fmt::format("  It violates {} in {} of these {} runs:\n    {}\n", sweep::words_of(name(property)),
                        runs, row.summary.runs, printable(replay(row, *seed)));
  }
  if (const auto [runs, seed] = row.summary.losses.violated; seed) {
    text += fmt::format("  A healthy holder loses its lock in {} of these {} runs:\n    {}\n", runs,
                        row.summary.runs, printable(replay(row, *seed)));
  }
  const Metrics& metrics = row.summary.metrics;
  if (const std::uint64_t refused = metrics.refused_reads + metrics.refused_writes; refused > 0) {
    text += fmt::format("  The resource refused {} and accepted {}.\n", counted(refused, "request"),
                        counted(metrics.accepted_writes, "write"));
  }
  const std::optional<risk::Risk>& risk = contest.candidates[contest.pick->place].risk;
  if (const auto losses = risk ? risk->figures[risk::measure::lost_locks]->estimate : std::nullopt)
    text += fmt::format("  A healthy holder loses its lock about {}.\n", risk::how_often(*losses));
  for (const std::string& note : risk ? risk->notes : row.notes())
    text += wrap(note, screen.width, "  ", "  ");
  return text;
}

std::string pick_text(const Advice& advice, const Contest& contest, std::string_view lead,
                      const sweep::Replay& replay, const Screen& screen) {
  const Confirmation& pick = *contest.pick;
  std::string text = heading(fmt::format("{}: {}", lead, label_of(pick.row)), screen, Style::good);
  text += fmt::format("  Confirmed on fresh {}:\n", sweep::seeds_text(pick.seeds));
  TextTable table("llw", 4);
  for (std::size_t i = 0; i < advice.conditions.size(); ++i) {
    table.add_row({advice.conditions[i].text(), "found", pick.judgements[i].found});
  }
  text += table.render(screen);
  for (const Condition& condition : advice.conditions) {
    if (condition.is_provable()) continue;
    text += wrap(
        fmt::format("No confidence is claimed for {}: one rare run can outweigh all the others. Runs far "
                    "worse than any seen here may still be up to {} of all.",
                    condition.text(), percent_text(clopper_pearson(0, pick.seeds.count).high)),
        screen.width, "  ", "  ");
  }
  return text + caveats_text(contest, replay, screen);
}

bool is_yearly(const Contest& contest) {
  return std::ranges::any_of(contest.candidates, [](const Candidate& c) { return c.risk.has_value(); });
}

sweep::Cells yearly_cells(const risk::Risk& risk) {
  sweep::Cells cells{with_commas(risk.runs)};
  for (const std::size_t measure : {index(Property::mutual_exclusion), index(Property::data_integrity),
                                    index(Property::progress), risk::measure::downtime_s}) {
    const risk::Figure& figure = *risk.figures[measure];
    cells.emplace_back(measure < properties.size() && risk.never_holds[measure] ? "always"
                       : figure.estimate ? risk::amount_text(*figure.estimate)
                                         : "<" + risk::amount_text(figure.high));
  }
  return cells;
}

std::string figures_text(const Contest& contest, const Screen& screen) {
  const sweep::RowHeads heads(contest.sweep, true);
  TextTable table;
  const std::string harm = contest.sweep.has_jobs() ? "duplicate or missed job" : "lost update";
  table.add_header(
      is_yearly(contest)
          ? heads.titles({"episodes", "two holders/y", harm + "/y", "stalls/y", "downtime s/y", ""})
          : heads.titles({"runs", "two holders", harm, "longest stall", "availability", ""}));
  for (std::size_t i = 0; i < contest.candidates.size(); ++i) {
    const Row& row = contest.sweep.rows[i];
    const Standing standing = contest.candidates[i].standing;
    sweep::Cells cells = heads.cells(row);
    if (const std::optional<risk::Risk>& risk = contest.candidates[i].risk) {
      std::ranges::move(yearly_cells(*risk), std::back_inserter(cells));
    } else if (row.ok()) {
      cells.insert(cells.end(),
                   {with_commas(row.summary.runs), chance_text(row, Property::mutual_exclusion),
                    chance_text(row, Property::data_integrity), sweep::metric_text(row, "longest_stall"),
                    sweep::metric_text(row, "availability")});
    } else {
      cells.resize(cells.size() + 5);
    }
    cells.emplace_back(name(standing), standing == Standing::pick    ? Style::good
                                       : standing == Standing::fails ? Style::bad
                                                                     : Style::plain);
    table.add_row(std::move(cells));
  }
  return table.render(screen);
}

// From each protocol's first row to its last.
std::string trade_off_text(const sweep::Sweep& sweep, const Screen& screen) {
  if (sweep.design.axes.size() != 1) return "";
  std::string text;
  for (const std::string& protocol : sweep.design.protocols) {
    const auto own = [&](const Row& row) { return row.protocol == protocol && row.ok(); };
    const auto first = std::find_if(sweep.rows.begin(), sweep.rows.end(), own);
    const auto last = std::find_if(sweep.rows.rbegin(), sweep.rows.rend(), own);
    if (first == sweep.rows.end() || &*first == &*last) continue;
    const auto change = [&](const auto& figure) {
      const std::string from = figure(*first), to = figure(*last);
      return from == to ? "stays at " + from : fmt::format("goes from {} to {}", from, to);
    };
    text +=
        wrap(fmt::format("{}: from {}={} to {}, the chance of two holders {}, and the longest stall {}.",
                         protocol, sweep.design.axes[0].key, first->values[0].text, last->values[0].text,
                         change([](const Row& row) { return chance_text(row, Property::mutual_exclusion); }),
                         change([](const Row& row) { return sweep::metric_text(row, "longest_stall"); })),
             screen.width, "- ", "  ");
  }
  return text.empty() ? text : '\n' + text;
}

// Neighbours that lost for the same reason share an entry, and the command of the first.
std::string losers_text(const Contest& contest, const sweep::Replay& replay, const Screen& screen) {
  const std::vector<Row>& rows = contest.sweep.rows;
  const std::vector<sweep::Axis>& axes = contest.sweep.design.axes;
  std::string text;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const Candidate& candidate = contest.candidates[first];
    std::vector<std::string> labels{label_of(rows[first])};
    for (end = first + 1;
         end < rows.size() && axes.size() == 1 && rows[end].protocol == rows[first].protocol &&
         contest.candidates[end].reason == candidate.reason;
         ++end) {
      labels.push_back(rows[end].values[0].text);
    }
    if (candidate.standing == Standing::pick) continue;
    text +=
        wrap(fmt::format("{}: {}.", sweep::joined(labels, "or"), candidate.reason), screen.width, "- ", "  ");
    if (candidate.seed)
      text += "    " + screen.paint(replay(rows[first], *candidate.seed), Style::dim) + '\n';
  }
  return text;
}

}  // namespace

std::string advice_text(const Advice& advice, const sweep::Replay& replay, const Screen& screen) {
  std::vector<std::string> conditions;
  conditions.reserve(advice.conditions.size());
  for (const Condition& condition : advice.conditions)
    conditions.push_back(condition.text() + (condition.is_provable() ? " with 95% confidence" : ""));
  std::string text = sweep::title_text(advice.search.sweep, screen);
  text += wrap(fmt::format("Required: {}. Ranked by {}.", sweep::joined(conditions),
                           ranking_text(advice.conditions, advice.search.sweep)),
               screen.width);
  text += advice.search.pick ? pick_text(advice, advice.search, "Pick", replay, screen)
                             : heading("Nothing qualifies as the scenario stands.", screen, Style::bad);
  for (const Contest& contest : advice.alternatives) {
    if (contest.pick) text += pick_text(advice, contest, "This would", replay, screen);
  }
  text += heading("The trade-off", screen) + figures_text(advice.search, screen);
  if (!is_yearly(advice.search)) text += trade_off_text(advice.search.sweep, screen);
  const std::string losers = losers_text(advice.search, replay, screen);
  if (!losers.empty()) text += heading("Why each lost", screen) + losers;
  for (const Contest& contest : advice.alternatives) {
    const bool lockless = contest.sweep.rows.front().protocol == "none";
    text += heading(lockless ? "Without the lock" : "With a guard on the resource", screen);
    text += figures_text(contest, screen) + losers_text(contest, replay, screen);
  }
  if (!is_yearly(advice.search)) text += sweep::notes_text(advice.search.sweep, screen);
  return text;
}

}  // namespace locksim::advice
