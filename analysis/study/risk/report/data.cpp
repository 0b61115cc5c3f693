#include "analysis/study/risk/report/data.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/report/csv.hpp"
#include "analysis/study/sweep/data.hpp"

namespace locksim::risk {
namespace {

Json::json_pointer place_of(std::size_t measure) {
  return Json::json_pointer(
      fmt::format(fmt::runtime(measure < properties.size() ? "/incidents_per_year/{}" : "/{}_per_year"),
                  measure_name(measure)));
}

Json figure_json(const std::optional<Figure>& figure) {
  if (!figure) return nullptr;
  return {{"estimate", figure->estimate ? Json(sweep::steady(*figure->estimate)) : Json()},
          {"low", sweep::steady(figure->low)},
          {"high", sweep::steady(figure->high)}};
}

Json cause_json(const Cause& cause, const std::string& file) {
  return {{"property", name(cause.property)},
          {"cause", cause.cause},
          {"mechanism", cause.mechanism},
          {"finding", cause.finding},
          {"faults", cause.faults},
          {"incidents_per_year", figure_json(cause.incidents)},
          {"share", sweep::steady(cause.share)},
          {"file", file.empty() ? Json() : Json(file)}};
}

Json sensitivity_json(const Sensitivity& sensitivity) {
  Json json{{"source", sensitivity.source},
            {"change", sensitivity.change == Sensitivity::Change::rate ? "rate" : "tail"},
            {"factor", sensitivity.factor}};
  for (std::size_t m = 0; m < measure::unrecovered; ++m)
    json[place_of(m)] = figure_json(sensitivity.figures[m]);
  return json;
}

}  // namespace

std::string_view measure_name(std::size_t measure) {
  constexpr std::array others{"lost_updates", "downtime_s", "unrecovered"};
  return measure < finding_kinds.size() ? name(finding_kinds[measure])
                                        : others.at(measure - finding_kinds.size());
}

Json study_json(const sweep::Sweep& sweep, const Options& options, const std::string& command) {
  return {{"model", sweep.design.model},
          {"name", sweep.origin.name},
          {"title", sweep.origin.title.empty() ? sweep.origin.name : sweep.origin.title},
          {"protocols", sweep.design.protocols},
          {"seed", options.seed},
          {"precision", options.precision},
          {"budget", options.budget},
          {"varied", sweep::varied_json(sweep.design)},
          {"command", command},
          {"scenario", sweep.design.scenario},
          {"rows", Json::array()}};
}

Json risk_json(const Risk* risk, std::span<const std::string> files) {
  const Risk nothing;
  const Risk& known = risk != nullptr ? *risk : nothing;
  Json json;
  for (std::size_t m = 0; m < measure::count; ++m) {
    const std::optional<Figure>& figure = known.figures[m];
    json[place_of(m)] = figure_json(figure);
    if (figure) json[place_of(m)]["unseen"] = figure->estimate ? Json(sweep::steady(figure->unseen)) : Json();
  }
  for (const char* list : {"never_holds", "causes", "lost_lock_causes", "sensitivity"})
    json[list] = Json::array();
  for (const Property property : properties) {
    if (known.never_holds[index(property)]) json["never_holds"].push_back(name(property));
  }
  for (std::size_t i = 0; i < known.causes.size(); ++i) {
    const char* list = known.causes[i].property == Property::lost_locks ? "lost_lock_causes" : "causes";
    json[list].push_back(cause_json(known.causes[i], i < files.size() ? files[i] : ""));
  }
  for (const Sensitivity& sensitivity : known.sensitivities)
    json["sensitivity"].push_back(sensitivity_json(sensitivity));
  json["notes"] = known.notes;
  json["runs"] = risk != nullptr ? Json(risk->runs) : Json();
  json["simulated_s"] = risk != nullptr ? Json(sweep::steady(risk->simulated_s)) : Json();
  json["stopped_at"] = risk == nullptr ? Json() : Json(risk->precise ? "precision" : "budget");
  return json;
}

std::string risk_csv(const Json& study) {
  std::string csv;
  for (Json row : study.at("rows")) {
    CsvColumns columns{{"protocol", row["protocol"]}};
    for (const auto& item : row["values"].items())
      columns.emplace_back(item.key(), item.value()[item.value()["number"].is_null() ? "text" : "number"]);
    for (const char* key : {"status", "effective_ttl_s", "runs", "stopped_at"})
      columns.emplace_back(key, row[key]);
    for (std::size_t m = 0; m < measure::count; ++m) {
      const std::string title = fmt::format("{}_per_year", measure_name(m));
      Json& figure = row[place_of(m)];
      columns.emplace_back(title, figure["estimate"]);
      for (const char* part : {"low", "high", "unseen"})
        columns.emplace_back(title + "_" + part, figure[part]);
    }
    std::string notes;
    for (const Json& note : row["notes"]) notes += (notes.empty() ? "" : " ") + note.get<std::string>();
    columns.emplace_back("notes", notes);
    add_csv_row(csv, columns);
  }
  return csv;
}

Figure figure_from(const Json& json) {
  const auto number = [&](const char* key) {
    return json.contains(key) && !json[key].is_null() ? std::optional(json[key].get<double>()) : std::nullopt;
  };
  return {number("estimate"), json.at("low"), json.at("high"), number("unseen").value_or(0)};
}

std::optional<Figure> figure_in(const Json& object, std::size_t measure) {
  // An older shard has no figure for lost locks.
  if (measure == measure::lost_locks && !object.contains(place_of(measure))) return std::nullopt;
  const Json& json = object.at(place_of(measure));
  return json.is_null() ? std::nullopt : std::optional(figure_from(json));
}

std::string label_of(const Json& row) {
  sweep::Row named{row.at("protocol")};
  for (const auto& item : row.at("values").items())
    named.settings.push_back(item.key() + "=" + item.value().at("text").get<std::string>());
  return sweep::label_of(named);
}

}  // namespace locksim::risk
