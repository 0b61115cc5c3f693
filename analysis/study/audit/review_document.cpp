#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/debug/explain/mechanism.hpp"
#include "analysis/report/export/exports.hpp"
#include "analysis/story/narration.hpp"
#include "analysis/study/audit/findings.hpp"
#include "analysis/study/audit/omissions.hpp"
#include "analysis/study/audit/words.hpp"
#include "analysis/study/risk/report/document.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim::audit {
namespace {

using Cells = Document::Cells;

constexpr std::size_t pictured_groups = 3;

TextTable::Cell harm_cell(const Margins& margins, std::size_t harm) {
  const Margins::Harm& found = margins.harm[harm];
  const bool grave = harm != needless_loss && harm != index(Property::progress);
  if (found.broken()) return {margin_text(found.size), grave ? Style::bad : Style::warning};
  if (found.survived()) return {margins.sized ? "> " + rounded_text(found.size) : "held", Style::dim};
  if (found.standing == Margins::Harm::Standing::undecided) return {"undecided", Style::warning};
  return {"", Style::dim};
}

class RowWriter {
 public:
  RowWriter(Document& document, const Review& review, const Row& row, const protocols::Registry& registry,
            bool pictures)
      : document_(document), review_(review), row_(row), registry_(registry), pictures_(pictures) {}

  void write() {
    document_.heading(2, row_.protocol->title);
    document_.paragraph(verdict_text(row_), Style::bold);
    for (const Judged& judged : row_.requirements)
      document_.paragraph(judged_text(judged), judged.met ? Style::good : Style::bad);
    if (!row_.problem.empty()) return;
    document_.paragraph(scope_text(row_) + '.', Style::dim);
    write_overview();
    if (row_.risk) write_risk(*row_.risk);
    write_remedies();
    if (!row_.groups.empty()) document_.heading(3, "Findings");
    for (std::size_t i = 0; i < row_.groups.size(); ++i) write_group(i);
    write_losses();
    write_margins();
    document_.heading(3, "What this leaves out");
    std::vector<std::string> limits = open_attacks(row_);
    limits.insert(limits.end(), row_.notes.begin(), row_.notes.end());
    document_.list(limits);
    document_.paragraph("These parts of the real system are not modelled:");
    document_.list(not_modelled(*row_.protocol));
  }

 private:
  void write_overview() {
    std::vector<Cells> rows;
    for (const Group& group : row_.groups) {
      const Finding& first = row_.findings[group.findings.front()];
      rows.push_back(
          {fmt::format("{}. {}", rows.size() + 1, group.mechanism),
           {name(first.property), first.property == Property::progress ? Style::warning : Style::bad},
           first.sentence});
    }
    document_.table({"Mechanism", "Worst harm", "Its first finding"}, rows);
  }

  void write_risk(const risk::Risk& risk) {
    document_.heading(3, "How often, at the file's own load and fault rates");
    document_.paragraph(
        fmt::format("From {}; locksim risk plays more. The intervals do not cover errors in the rates.",
                    counted(risk.runs, "episode")),
        Style::dim);
    risk::add_row(document_, risk::risk_json(&risk));
    document_.list(risk.notes);
  }

  void write_remedies() {
    if (row_.remedies.empty()) return;
    document_.heading(3, "Remedies");
    document_.paragraph(
        fmt::format("Each change was tried alone against every attack, at {} phases and at those that "
                    "harmed this design. "
                    "Audit the design again with the changes that you choose.",
                    fewest_phases));
    std::vector<std::size_t> all(row_.findings.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Cells> rows;
    for (const TriedRemedy& remedy : row_.remedies) {
      if (!remedy.refusal.empty()) {
        rows.push_back({changes_text(remedy), "not tried: " + remedy.refusal, ""});
        continue;
      }
      const std::string gain = gain_text(row_, remedy, all);
      rows.push_back(
          {changes_text(remedy), gain.empty() ? "no help" : gain,
           remedy.costs.empty() ? "none found" : fmt::format("{}", fmt::join(remedy.costs, "; "))});
    }
    document_.table({"Change", "Gain", "Cost"}, rows);
  }

  void write_group(std::size_t number) {
    const Group& group = row_.groups[number];
    const Finding& first = row_.findings[group.findings.front()];
    document_.heading(4, fmt::format("{}. {}", number + 1, group.mechanism));
    document_.paragraph(first.sentence, Style::bold);
    document_.paragraph(first.explanation.finding + ' ' +
                        assumption_text(first.replay.plan, find_mechanism(group.mechanism)));
    if (pictures_ && number < pictured_groups) {
      const page::Picture picture =
          make_picture(first.replay.plan, first.replay.result.seed, page::PictureOptions{.states = false});
      document_.picture(svg_text(picture), "The first violation in the replay.");
    }
    std::vector<std::string> story;
    story.reserve(first.explanation.lines.size());
    for (const ExplanationLine& line : first.explanation.lines)
      story.push_back(time_text(line.at) + ": " + line.text);
    document_.list(story);
    document_.table({"Attack", "Breaks"}, attacks_of(group));
    std::vector<Cells> remedies;
    for (const TriedRemedy& remedy : row_.remedies) {
      const std::string gain = gain_text(row_, remedy, group.findings);
      if (!gain.empty()) remedies.push_back({changes_text(remedy), gain});
    }
    document_.table({"Remedy", "Here it"}, remedies);
    if (remedies.empty() && !row_.remedies.empty())
      document_.paragraph("None of the remedies that were tried helps here.");
    write_replay(first);
  }

  std::vector<Cells> attacks_of(const Group& group) const {
    std::vector<Cells> rows;
    for (const std::size_t place : group.findings) {
      const Finding& finding = row_.findings[place];
      const std::string harm =
          fmt::format("{} {}", name(finding.property),
                      finding.shortest == 0s ? "at any size" : "at " + rounded_text(finding.shortest));
      const auto row =
          std::ranges::find_if(rows, [&](const Cells& cells) { return cells[0].text == finding.attack; });
      if (row == rows.end()) {
        rows.push_back({finding.attack, harm});
      } else {
        row->back().text += ", " + harm;
      }
    }
    return rows;
  }

  void write_replay(const Finding& finding) {
    if (!finding.file.empty()) {
      document_.code(fmt::format("{} explain {} --property {}", shell_quote(review_.program),
                                 shell_quote(finding.file), name(finding.property)));
    }
    Scenario scenario = finding.replay.scenario;
    scenario.settings.set(keys::protocol, std::string(row_.protocol->name));
    scenario.settings.set(keys::seed, static_cast<std::int64_t>(finding.replay.result.seed));
    document_.folded_code("The replay, for locksim run", write_scenario(scenario, registry_));
  }

  void write_losses() {
    if (row_.losses.empty()) return;
    document_.heading(3, "Lost locks");
    document_.paragraph(
        "These attacks take the lock from a holder that is running well. That need break no property, but "
        "the "
        "holder's work is cut short or goes on unprotected.");
    std::vector<Cells> rows;
    rows.reserve(row_.losses.size());
    for (const Finding& loss : row_.losses) {
      rows.push_back({loss.attack, margin_text(loss.shortest),
                      fmt::format("{} ({})", loss.explanation.finding, loss.explanation.mechanism)});
    }
    document_.table({"Attack", "Margin", "What happens"}, rows);
  }

  void write_margins() {
    document_.heading(3, "Every margin, and what survived");
    document_.paragraph(
        fmt::format("A figure is the smallest size of the attack that did the harm. After \">\" stands the "
                    "largest size tried, with "
                    "no such harm in {} runs or more. The outage is "
                    "the longest time in which the lock was wanted and nobody worked under it.",
                    row_.phases));
    std::vector<std::size_t> columns;
    std::vector<std::string> header{"Attack"};
    for (const Property property : properties_by_harm) {
      if (row_.attacks.front().of(property).standing == Margins::Harm::Standing::not_applicable) continue;
      columns.push_back(index(property));
      header.emplace_back(name(property));
    }
    columns.push_back(needless_loss);
    header.insert(header.end(), {"lost_locks", "Outage"});
    std::vector<Cells> rows;
    for (const Margins& margins : row_.attacks) {
      if (!margins.played) continue;
      Cells& cells = rows.emplace_back(Cells{margins.attack});
      for (const std::size_t harm : columns) cells.push_back(harm_cell(margins, harm));
      const bool followed = margins.harm[needless_loss].standing != Margins::Harm::Standing::not_applicable;
      cells.emplace_back(followed ? outage_text(margins) : "",
                         margins.outages.endless ? Style::bad : Style::plain);
    }
    document_.table(header, rows);
  }

  Document& document_;
  const Review& review_;
  const Row& row_;
  const protocols::Registry& registry_;
  bool pictures_;
};

}  // namespace

Document review_document(const Review& review, const protocols::Registry& registry, bool pictures) {
  Document document("Design review: " + (review.title.empty() ? review.name : review.title));
  document.code(review.command);
  document.folded_code("The design", review.toml);
  document.paragraph(
      "Three of the design's clients compete for one lock, each for its longest hold, while one attack at a "
      "time "
      "strikes at each step of a round and at many phases of the renewals. A margin is the shortest fault, "
      "or the "
      "smallest step, that broke a property in any of those runs. It is found by search: a rarer way to the "
      "same "
      "harm may lie below it.");
  if (review.rows.size() > 1) {
    std::vector<Cells> rows;
    rows.reserve(review.rows.size());
    for (const Row& row : review.rows) rows.push_back({row.protocol->title, verdict_text(row)});
    document.table({"Protocol", "First finding"}, rows);
  }
  for (const Row& row : review.rows) RowWriter(document, review, row, registry, pictures).write();
  return document;
}

}  // namespace locksim::audit
