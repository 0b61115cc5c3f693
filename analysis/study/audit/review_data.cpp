#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/study/audit/omissions.hpp"
#include "analysis/study/audit/words.hpp"
#include "analysis/study/risk/report/data.hpp"

namespace locksim::audit {
namespace {

using Json = nlohmann::ordered_json;

Json seconds_or_null(std::optional<Duration> time) { return time ? Json(seconds(*time)) : Json(); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json finding_json(const Finding& finding) {
  return {{"attack", finding.attack},
          {"property", name(finding.property)},
          {"mechanism", finding.explanation.mechanism},
          {"cause", finding.replay.violation.cause},
          {"shortest_s", seconds(finding.shortest)},
          {"harmless_runs_below", finding.harmless_below},
          {"longest_in_file_s", seconds_or_null(finding.longest_in_file)},
          {"text", finding.sentence},
          {"file", text_or_null(finding.file)}};
}

Json remedy_json(const TriedRemedy& remedy) {
  Json gains = Json::array();
  for (const Shift& gain : remedy.gains) {
    gains.push_back(
        {{"attack", gain.attack},
         {"property", gain.harm == needless_loss ? "needless_loss" : name(properties.at(gain.harm))},
         {"before_s", seconds(gain.before)},
         {"after_s", seconds_or_null(gain.after)}});
  }
  return {{"set", remedy.changes},
          {"status", remedy.refusal.empty() ? "ok" : remedy.refusal},
          {"gains", gains},
          {"costs", remedy.costs}};
}

void add_attack(Json& row, const Margins& margins) {
  if (!margins.not_played.empty())
    row["not_played"].push_back({{"attack", margins.attack}, {"why", margins.not_played}});
  if (!margins.played) return;
  for (const Property property : properties) {
    const Margins::Harm& harm = margins.of(property);
    Json entry{{"attack", margins.attack}, {"property", name(property)}};
    if (harm.standing == Margins::Harm::Standing::undecided) row["undecided"].push_back(entry);
    if (!harm.survived()) continue;
    entry["tried_up_to_s"] = margins.sized ? Json(seconds(harm.size)) : Json();
    entry["runs"] = harm.harmless;
    row["survived"].push_back(entry);
  }
  const Margins::Harm& loss = margins.harm[needless_loss];
  if (loss.standing == Margins::Harm::Standing::not_applicable) return;
  row["recovery"].push_back({{"attack", margins.attack},
                             {"needless_loss_s", loss.broken() ? Json(seconds(loss.size)) : Json()},
                             {"longest_outage_s", seconds(margins.outages.longest)},
                             {"after_fault_s", seconds(margins.outages.after_fault)},
                             {"lasts_as_fault", margins.outage_lasts_as_fault},
                             {"endless", margins.outages.endless}});
}

Json audit_row_json(const Row& row) {
  const bool ok = row.problem.empty();
  Json json{{"protocol", row.protocol->name},
            {"status", ok ? "ok" : row.problem},
            {"effective_ttl_s", row.ttl ? Json(seconds(*row.ttl)) : Json()},
            {"hold_s", ok ? Json(seconds(row.hold)) : Json()},
            {"phases", row.phases},
            {"runs", row.runs},
            {"events", row.events}};
  for (const char* list : {"findings", "lost_locks", "survived", "undecided", "not_played", "recovery",
                           "remedies", "requirements"})
    json[list] = Json::array();
  for (const Finding& finding : row.findings) json["findings"].push_back(finding_json(finding));
  for (const Finding& loss : row.losses) json["lost_locks"].push_back(finding_json(loss));
  for (const Margins& margins : row.attacks) add_attack(json, margins);
  for (const TriedRemedy& remedy : row.remedies) json["remedies"].push_back(remedy_json(remedy));
  for (const Judged& judged : row.requirements)
    json["requirements"].push_back(
        {{"requirement", judged.requirement}, {"met", judged.met}, {"found", judged.found}});
  json["risk"] = row.risk ? risk::risk_json(&*row.risk) : Json();
  json["notes"] = row.notes;
  json["not_modelled"] = not_modelled(*row.protocol);
  return json;
}

TestCase attack_test(const Row& row, const Margins& margins) {
  TestCase test{margins.attack};
  for (const Finding& finding : row.findings) {
    if (finding.attack != margins.attack) continue;
    test.lines.push_back(finding.sentence);
    if (finding.property != Property::progress) test.outcome = TestCase::Outcome::failure;
  }
  if (test.outcome == TestCase::Outcome::passed && !margins.of(Property::mutual_exclusion).survived())
    return {margins.attack,
            TestCase::Outcome::skipped,
            {margins.not_played.empty() ? "undecided" : margins.not_played}};
  return test;
}

}  // namespace

Json review_json(const Review& review) {
  Json rows = Json::array();
  for (const Row& row : review.rows) rows.push_back(audit_row_json(row));
  return {{"scenario", review.name}, {"rows", rows}};
}

std::vector<TestSuite> review_tests(const Review& review) {
  using Outcome = TestCase::Outcome;
  std::vector<TestSuite> suites;
  for (const Row& row : review.rows) {
    TestSuite& suite =
        suites.emplace_back(TestSuite{fmt::format("{} on {}", review.name, row.protocol->name)});
    for (const Judged& judged : row.requirements)
      suite.cases.push_back(
          {judged.requirement, judged.met ? Outcome::passed : Outcome::failure, {judged_text(judged)}});
    if (!suite.cases.empty()) continue;
    if (!row.problem.empty()) suite.cases.push_back({"audit", Outcome::error, {row.problem}});
    for (const Margins& margins : row.attacks) suite.cases.push_back(attack_test(row, margins));
  }
  return suites;
}

}  // namespace locksim::audit
