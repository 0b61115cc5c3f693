#include "analysis/report/result_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/metrics/table.hpp"
#include "scenarios/run/run.hpp"

namespace locksim {
namespace {

using Json = nlohmann::ordered_json;

Json time_json(std::optional<TrueTime> time) { return time ? Json(seconds(*time)) : Json(); }

Json names_json(const Plan& plan, const std::vector<NodeId>& nodes) {
  Json names = Json::array();
  for (const NodeId node : nodes) names.push_back(plan.name(node));
  return names;
}

Json fault_json(const Plan& plan, const facts::Firing& firing) {
  const bool ended = firing.until && firing.until->time_since_epoch() <= plan.duration;
  Json json;
  json["kind"] = name(firing.kind);
  json["targets"] = names_json(plan, firing.targets);
  json["at_s"] = seconds(firing.at);
  json["until_s"] = time_json(ended ? firing.until : std::nullopt);
  json["name"] = plan.faults[firing.fault].name;
  if (!firing.from.empty()) json["from"] = names_json(plan, firing.from);
  if (firing.kind == FaultKind::clock_step) json["by_s"] = seconds(firing.step);
  return json;
}

Json grant_json(const Plan& plan, const GrantRecord& grant) {
  Json json;
  json["client"] = plan.name(grant.client);
  json["requested_s"] = seconds(grant.requested);
  json["granted_s"] = seconds(grant.granted);
  json["ended_s"] = time_json(grant.ended);
  json["token"] = grant.token ? Json(*grant.token) : Json();
  json["lock"] = plan.name(grant.lock);
  json["mode"] = name(grant.mode);
  return json;
}

}  // namespace

std::string digest_text(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

Json metrics_json(const Metrics& metrics) {
  Json json;
  for (const Metric& metric : metric_table()) {
    Json& cell = json[std::string(metric.name)];
    if (const auto value = metric.value(metrics)) {
      cell = metric.unit == Metric::Unit::count ? Json(static_cast<std::uint64_t>(*value)) : Json(*value);
    }
  }
  return json;
}

Json violation_json(const Plan& plan, const Violation& violation) {
  Json json;
  json["property"] = name(violation.property);
  json["cause"] = violation.cause;
  json["at_s"] = seconds(violation.at);
  json["clients"] = names_json(plan, violation.clients);
  json["servers"] = names_json(plan, violation.servers);
  json["lock"] = violation.lock == LockId::none ? Json() : Json(plan.name(violation.lock));
  json["since_s"] = seconds(violation.since);
  json["until_s"] = time_json(violation.until);
  if (violation.job != 0) json["job"] = violation.job;
  return json;
}

Json result_json(const Plan& plan, const Result& result) {
  Json json;
  json["protocol"] = plan.protocol->name;
  json["seed"] = result.seed;
  json["model"] = model_version;
  json["digest"] = digest_text(result.digest);
  json["title"] = plan.title;
  json["duration_s"] = seconds(plan.duration);
  json["effective_ttl_s"] = seconds(plan.effective_ttl);
  if (plan.semantics.servers && !plan.semantics.has_ttl()) json["effective_ttl_s"] = nullptr;
  json["exercised"] = result.exercised();
  json["notes"] = result.notes;
  for (const Property property : properties) {
    json["verdicts"][std::string(name(property))] = name(result.verdict(property));
  }
  json["unsettled"] = Json::object();
  for (const Property property : properties) {
    if (result.unsettled(property))
      json["unsettled"][std::string(name(property))] = result.ending.why[index(property)];
  }
  for (const char* list : {"violations", "lost_locks", "faults", "grants"}) json[list] = Json::array();
  for (const Violation& violation : result.violations)
    json["violations"].push_back(violation_json(plan, violation));
  for (const Violation& loss : result.losses) json["lost_locks"].push_back(violation_json(plan, loss));
  for (const facts::Firing& firing : result.faults) json["faults"].push_back(fault_json(plan, firing));
  for (const GrantRecord& grant : result.grants) json["grants"].push_back(grant_json(plan, grant));
  json["metrics"] = metrics_json(result.metrics);
  return json;
}

}  // namespace locksim
