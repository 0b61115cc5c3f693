#include "analysis/study/sweep/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/report/csv.hpp"
#include "analysis/report/result_json.hpp"
#include "analysis/study/sweep/precision.hpp"

namespace locksim::sweep {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json value_json(const Value& value) { return {{"text", value.text}, {"number", or_null(value.number)}}; }

Json property_json(const Row& row, Property property, double alpha, const Replay& replay) {
  const Summary::Outcome& outcome = row.summary.outcome(property);
  Json json;
  json["verdict"] = row.summary.verdict(property);
  for (const char* key : {"violated", "low", "high", "seed", "replay", "unsettled"}) json[key] = nullptr;
  json["causes"] = Json::object();
  if (!outcome.applies) return json;
  const Interval interval = row.summary.chance(property, alpha);
  json["violated"] = outcome.violated.runs;
  json["unsettled"] = outcome.unsettled.runs;
  json["low"] = steady(interval.low);
  json["high"] = steady(interval.high);
  json["seed"] = or_null(outcome.violated.seed);
  if (outcome.violated.seed) json["replay"] = replay(row, *outcome.violated.seed);
  for (const auto& [cause, tally] : outcome.causes) {
    json["causes"][cause] = {{"runs", tally.runs}, {"seed", or_null(tally.seed)}};
  }
  return json;
}

void add_figures(Json& json, const Row& row, double alpha, const Replay& replay) {
  json["runs"] = row.summary.runs;
  json["runs_without_grant"] = row.summary.without_grant.runs;
  json["runs_unsettled"] = row.summary.unsettled.runs;
  for (const Property property : properties) {
    json["properties"][std::string(name(property))] = property_json(row, property, alpha, replay);
  }
  if (counts_losses(row)) json["lost_locks"] = property_json(row, Property::lost_locks, alpha, replay);
  json["metrics"] = metrics_json(row.summary.metrics);
  for (const std::string_view rate : rate_names) {
    Json& cell = json["intervals"][std::string(rate)];
    if (const auto interval = row.summary.interval(rate, alpha)) {
      cell = {{"low", steady(interval->low)}, {"high", steady(interval->high)}};
    }
  }
}

// A row without figures has the same columns, since looking into a null gives null.
CsvColumns csv_columns(const Design& design, const Row& row) {
  Json json = row_json(design, row, [](const Row& /*row*/, std::uint64_t /*seed*/) { return ""; });
  CsvColumns columns;
  columns.emplace_back("protocol", row.protocol);
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    const Value& value = row.values[i];
    columns.emplace_back(design.axes[i].key, value.number ? Json(*value.number) : Json(value.text));
  }
  for (const char* key : {"status", "effective_ttl_s", "runs", "runs_without_grant"})
    columns.emplace_back(key, json[key]);
  for (const Property property : properties) {
    const std::string key(name(property));
    for (const char* part : {"violated", "low", "high", "seed"}) {
      columns.emplace_back(key + "_" + part, json["properties"][key][part]);
    }
  }
  for (const Metric& metric : metric_table()) {
    const std::string key(metric.name);
    columns.emplace_back(key, json["metrics"][key]);
    if (std::find(rate_names.begin(), rate_names.end(), key) == rate_names.end()) continue;
    for (const char* end : {"low", "high"})
      columns.emplace_back(key + "_" + end, json["intervals"][key][end]);
  }
  columns.emplace_back("runs_unsettled", json["runs_unsettled"]);
  for (const Property property : properties) {
    const std::string key(name(property));
    columns.emplace_back(key + "_unsettled", json["properties"][key]["unsettled"]);
  }
  const std::string cause = counts_losses(row) ? commonest_cause(row, Property::lost_locks) : "";
  columns.emplace_back("lost_locks_cause", cause.empty() ? Json() : Json(cause));
  std::string notes;
  for (const std::string& note : row.notes()) notes += (notes.empty() ? "" : " ") + note;
  columns.emplace_back("notes", notes);
  return columns;
}

}  // namespace

std::optional<std::uint64_t> failing_seed(const Row& row) {
  Tally any{0, row.problem_seed};
  for (const Summary::Outcome& outcome : row.summary.outcomes) any.merge(outcome.violated);
  return any.seed;
}

bool counts_losses(const Row& row) { return row.ok() && row.summary.metrics.uncounted_runs == 0; }

std::string commonest_cause(const Row& row, Property property) {
  const auto& causes = row.summary.outcome(property).causes;
  const auto most = std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.second.runs; });
  return most == causes.end() ? "" : most->first;
}

double steady(double number) { return Json::parse(fmt::format("{:.8e}", number)).get<double>(); }

Json row_head_json(const Design& design, const Row& row) {
  Json json;
  json["protocol"] = row.protocol;
  json["values"] = Json::object();
  for (std::size_t i = 0; i < design.axes.size(); ++i)
    json["values"][design.axes[i].key] = value_json(row.values[i]);
  json["status"] = row.ok() ? "ok" : row.problem;
  json["ttl_s"] = or_null(row.ttl_s);
  json["effective_ttl_s"] = or_null(row.effective_ttl_s);
  return json;
}

Json row_json(const Design& design, const Row& row, const Replay& replay) {
  Json json = row_head_json(design, row);
  for (const char* key :
       {"runs", "runs_without_grant", "runs_unsettled", "properties", "lost_locks", "metrics", "intervals"})
    json[key] = nullptr;
  if (row.ok()) add_figures(json, row, alpha_of(design), replay);
  json["never_fired"] = Json::array();
  for (const std::size_t fault : row.summary.never_fired())
    json["never_fired"].push_back(row.fault_labels[fault]);
  json["notes"] = row.notes();
  json["replay"] = replay(row, failing_seed(row).value_or(design.seeds.first));
  return json;
}

Json varied_json(const Design& design) {
  Json varied = Json::array();
  for (const Axis& axis : design.axes) {
    Json values = Json::array();
    for (const Value& value : axis.values) values.push_back(value_json(value));
    varied.push_back({{"key", axis.key}, {"unit", axis.is_time ? Json("s") : Json()}, {"values", values}});
  }
  return varied;
}

Json sweep_json(const Sweep& sweep, const Replay& replay) {
  const Design& design = sweep.design;
  Json json;
  json["model"] = design.model;
  json["title"] = sweep.origin.title;
  json["protocols"] = design.protocols;
  json["first_seed"] = design.seeds.first;
  json["seeds"] = design.seeds.count;
  json["precision"] = or_null(design.precision);
  json["varied"] = varied_json(design);
  json["rows"] = Json::array();
  for (const Row& row : sweep.rows) json["rows"].push_back(row_json(design, row, replay));
  return json;
}

std::string sweep_csv(const Sweep& sweep) {
  std::string csv;
  for (const Row& row : sweep.rows) add_csv_row(csv, csv_columns(sweep.design, row));
  return csv;
}

}  // namespace locksim::sweep
