#include <nlohmann/json.hpp>

#include "analysis/story/narration.hpp"

namespace locksim {
namespace {

using Json = nlohmann::ordered_json;

Json node_json(const Plan& plan, NodeId node) {
  return node == NodeId::none ? Json() : Json(plan.name(node));
}

struct FieldWriter {
  const Plan& plan;
  Json& object;
  std::string key;

  void operator()(std::monostate) const { object[key] = nullptr; }
  void operator()(Duration value) const { object[key + "_s"] = seconds(value); }
  void operator()(WallTime value) const { (*this)(value.time_since_epoch()); }
  void operator()(MonotonicTime value) const { (*this)(value.time_since_epoch()); }
  void operator()(NodeId value) const { object[key] = node_json(plan, value); }
  void operator()(LockId value) const {
    object[key] = value == LockId::none ? Json() : Json(plan.name(value));
  }
  void operator()(const auto& value) const { object[key] = value; }
};

}  // namespace

Json fields_json(const Plan& plan, const sim::Fields& fields) {
  Json object = Json::object();
  for (const auto& [key, value] : fields.items())
    std::visit(FieldWriter{plan, object, std::string(key)}, value);
  for (const auto& row : fields.rows()) {
    Json& table = object[std::string(row.table)];
    if (!table.is_array()) table = Json::array();
    table.push_back(fields_json(plan, row.fields));
  }
  return object;
}

Json record_json(const Plan& plan, const sim::Record& record) {
  Json event{
      {"id", static_cast<std::uint64_t>(record.id)},
      {"cause", record.cause == sim::EventId::none ? Json() : Json(static_cast<std::uint64_t>(record.cause))},
      {"at_s", seconds(record.at)},
      {"kind", name(record.kind)},
      {"node", node_json(plan, record.node)}};
  if (record.peer != NodeId::none) event["peer"] = plan.name(record.peer);
  if (record.connection != 0) event["connection"] = record.connection;
  if (record.kind == sim::RecordKind::closed) event["reason"] = name(record.reason);
  if (record.held > 0s) event["held_s"] = seconds(record.held);
  if (record.payload) {
    event["type"] = record.payload.type().kind;
    event["fields"] = fields_json(plan, record.payload.fields());
  }
  const facts::Firing* firing = nullptr;
  record.payload.visit<facts::FaultBegan, facts::FaultEnded>([&](const auto& fact) { firing = fact.firing; });
  if (firing != nullptr) {
    for (const NodeId target : firing->targets) event["targets"].push_back(plan.name(target));
  }
  event["text"] = record_text(plan, record);
  return event;
}

}  // namespace locksim
