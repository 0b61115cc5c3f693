#include "analysis/study/sweep/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "values/words.hpp"

namespace locksim::sweep {
namespace {

constexpr std::size_t most_notes = 16;
constexpr std::size_t most_replays = 12;

// Empty for all rows, and a protocol's name for all of its rows. Rows with a problem have no notes.
std::string whom_it_concerns(const Sweep& sweep, const std::vector<const Row*>& rows) {
  const auto peers = [&](std::string_view protocol) {
    return std::count_if(sweep.rows.begin(), sweep.rows.end(), [&](const Row& row) {
      return (protocol.empty() || row.protocol == protocol) && (row.ok() || !rows.front()->ok());
    });
  };
  if (std::ssize(rows) == peers("") && rows.front()->ok()) return "";
  std::vector<std::string> names;
  for (auto first = rows.begin(); first != rows.end();) {
    const std::string& protocol = (*first)->protocol;
    const auto end =
        std::find_if(first, rows.end(), [&](const Row* row) { return row->protocol != protocol; });
    if (end - first == peers(protocol)) {
      names.push_back(protocol);
    } else {
      names.push_back(end - first == 1 ? label_of(**first)
                                       : fmt::format("{} in {} rows", protocol, end - first));
    }
    first = end;
  }
  return joined(names);
}

}  // namespace

std::string words_of(std::string_view name) {
  std::string words(name);
  std::replace(words.begin(), words.end(), '_', ' ');
  return words;
}

std::string joined(const std::vector<std::string>& words, std::string_view last) {
  return listed(std::vector<std::string_view>(words.begin(), words.end()), last);
}

std::string seeds_text(Seeds seeds) {
  if (seeds.count == 1) return fmt::format("seed {}", seeds.first);
  return fmt::format("seeds {} to {}", seeds.first, seeds.first + seeds.count - 1);
}

std::string title_text(const Sweep& sweep, const Screen& screen) {
  return screen.paint(sweep.origin.title.empty() ? sweep.origin.name : sweep.origin.title, Style::bold) +
         '\n';
}

std::string estimate_text(Metric::Unit unit, double figure, Interval interval) {
  const Metric scale{.unit = unit};
  if (figure == 0) return "<" + scale.text(interval.high);

  const auto end = [&](double value) {
    const std::string text = scale.text(value);
    return text.substr(0, text.find('%'));
  };
  return fmt::format("{} ({}-{})", scale.text(figure), end(interval.low), end(interval.high));
}

TextTable::Cell chance_cell(const Row& row, Property property, double alpha) {
  const Summary& summary = row.summary;
  const auto [violated, seed] = summary.outcome(property).violated;
  if (!summary.outcome(property).applies) return {name(Verdict::not_applicable), Style::dim};
  if (!seed && summary.without_grant.runs == summary.runs) return {"no grant", Style::warning};
  const std::uint64_t unsettled = summary.outcome(property).unsettled.runs;
  if (unsettled == summary.runs) return {"unsettled", Style::warning};
  const std::string text =
      estimate_text(Metric::Unit::share, static_cast<double>(violated) / static_cast<double>(summary.runs),
                    summary.chance(property, alpha));
  if (!seed) return {text, unsettled > 0 ? Style::warning : Style::good};
  return {fmt::format("{} #{}", text, *seed), Style::bad};
}

std::string metric_text(const Row& row, std::string_view name) {
  return metric(name).text(metric(name).value(row.summary.metrics));
}

std::string ttl_text(const Row& row) {
  if (!row.effective_ttl_s) return row.ttl_s ? "none" : "-";
  return exact_text(Duration(std::llround(*row.effective_ttl_s * 1e9)));
}

RowHeads::RowHeads(const Sweep& sweep, bool with_ttl)
    : axes_(sweep.design.axes),
      with_ttl_(with_ttl && std::any_of(sweep.rows.begin(), sweep.rows.end(),
                                        [](const Row& row) { return row.ttl_s != row.effective_ttl_s; })) {}

std::vector<std::string> RowHeads::titles(const std::vector<std::string>& more) const {
  std::vector<std::string> titles{"protocol"};
  for (const Axis& axis : axes_) titles.push_back(axis.key);
  if (with_ttl_) titles.emplace_back("granted TTL");
  titles.insert(titles.end(), more.begin(), more.end());
  return titles;
}

Cells RowHeads::cells(const Row& row) const {
  Cells cells{row.protocol};
  for (const Value& value : row.values) cells.emplace_back(value.text);
  if (with_ttl_)
    cells.emplace_back(ttl_text(row), row.ttl_s == row.effective_ttl_s ? Style::plain : Style::warning);
  return cells;
}

std::vector<std::string> shared_notes(const Sweep& sweep, bool with_problems) {
  std::vector<std::pair<std::string, std::vector<const Row*>>> notes;
  std::map<std::string, std::size_t> places;
  const auto add = [&](const std::string& text, const Row& row) {
    const auto [place, is_new] = places.emplace(text, notes.size());
    if (is_new) notes.push_back({text, {}});
    notes[place->second].second.push_back(&row);
  };
  for (const Row& row : sweep.rows) {
    if (with_problems && !row.ok()) add("No figures: " + row.problem, row);
  }
  for (const Row& row : sweep.rows) {
    for (const std::string& note : row.notes()) add(note, row);
  }
  std::vector<std::string> sentences;
  for (const auto& [note, rows] : notes) {
    const std::string whom = whom_it_concerns(sweep, rows);
    const bool evident = whom.empty() || lower_case(note).starts_with(whom + " ");
    sentences.push_back(evident ? note : fmt::format("{}: {}", whom, note));
  }
  return sentences;
}

std::string notes_text(const Sweep& sweep, const Screen& screen) {
  const std::vector<std::string> notes = shared_notes(sweep, true);
  if (notes.empty()) return "";
  std::string text = '\n' + screen.paint("Notes", Style::bold) + '\n';
  for (std::size_t i = 0; i < std::min(notes.size(), most_notes); ++i)
    text += wrap(notes[i], screen.width, "- ", "  ");
  if (notes.size() > most_notes)
    text += fmt::format("- And {} more, which --json shows.\n", notes.size() - most_notes);
  return text;
}

std::string replays_text(const Sweep& sweep, const Replay& replay, const Screen& screen) {
  std::map<std::vector<Property>, std::vector<std::string>> commands;
  std::size_t count = 0;
  for (const Row& row : sweep.rows) {
    std::map<std::uint64_t, std::vector<Property>> by_seed;
    for (const Property property : properties) {
      if (const auto seed = row.summary.outcome(property).violated.seed) by_seed[*seed].push_back(property);
    }
    for (const auto& [seed, violated] : by_seed) commands[violated].push_back(replay(row, seed));
    count += by_seed.size();
  }
  const auto loses = [](const Row& row) { return row.summary.losses.violated.seed.has_value(); };
  if (const auto row = std::ranges::find_if(sweep.rows, loses); count == 0 && row != sweep.rows.end()) {
    return fmt::format("\n{}\n  {}\n", screen.paint("To see a lost lock", Style::bold),
                       printable(replay(*row, *row->summary.losses.violated.seed)));
  }
  if (count > most_replays) {
    return '\n' +
           wrap(
               "To see a violation, give `run` a row's settings and the seed after #. --json has each "
               "command.",
               screen.width) +
           "  " + printable(commands.begin()->second.front()) + '\n';
  }
  std::string text = count > 0 ? "\n" : "";
  for (const auto& [violated, lines] : commands) {
    std::vector<std::string> names;
    for (const Property property : violated) names.push_back(words_of(name(property)));
    text += screen.paint(fmt::format("To see {} violated", joined(names)), Style::bold) + '\n';
    for (const std::string& line : lines) text += "  " + printable(line) + '\n';
  }
  return text;
}

}  // namespace locksim::sweep
