#include <nlohmann/json.hpp>

#include "analysis/debug/diagnosis/diagnosis.hpp"
#include "analysis/report/result_json.hpp"
#include "analysis/story/narration.hpp"

namespace locksim {
namespace {

using Json = nlohmann::ordered_json;

Json told_firing_json(const Plan& plan, const facts::Firing& firing) {
  Json targets = Json::array();
  for (const NodeId target : firing.targets) targets.push_back(plan.name(target));
  return {{"kind", name(firing.kind)},
          {"targets", targets},
          {"at_s", seconds(firing.at)},
          {"text", fault_text(plan, firing)}};
}

Json necessity_json(const Plan& plan, const Necessity& necessity) {
  if (!necessity.known) return nullptr;
  Json json{{"needed", Json::array()}, {"spare", Json::array()}};
  for (const auto& [firing, otherwise, unsettled] : necessity.needed) {
    Json fault = told_firing_json(plan, firing);
    fault["violation_without"] = otherwise ? violation_json(plan, *otherwise) : Json();
    fault["unsettled_without"] = unsettled;
    json["needed"].push_back(std::move(fault));
  }
  for (const facts::Firing& firing : necessity.spare) json["spare"].push_back(told_firing_json(plan, firing));
  return json;
}

Json remedy_json(const Remedy& remedy, const Remedies& remedies) {
  Json json{{"protocol", remedy.protocol->name}, {"set", remedy.changes}, {"helps", remedies.helps(remedy)}};
  if (!remedy.refusal.empty()) {
    json["refusal"] = remedy.refusal;
    return json;
  }
  json["other_seeds"] = remedy.other_seeds.runs;
  for (const Property property : finding_kinds) {
    json[std::string(name(property))] = {
        {"this_seed", name(remedy.same_seed.verdict(property))},
        {"other_seeds_violated", remedy.other_seeds.outcome(property).violated.runs},
        {"runs_unsettled", remedy.unsettled(property)}};
  }
  json["costs"] = remedy.costs;
  if (!remedy.caveat.empty()) json["caveat"] = remedy.caveat;
  return json;
}

}  // namespace

Json diagnosis_json(const Plan& plan, const Diagnosis& diagnosis) {
  const Explanation& explanation = diagnosis.explanation;
  Json json{{"violation", violation_json(plan, explanation.violation)},
            {"headline", explanation.headline},
            {"damage", explanation.damage},
            {"chain", Json::array()},
            {"mechanism", explanation.mechanism},
            {"assumption", explanation.assumption},
            {"finding", explanation.finding}};
  for (const ExplanationLine& line : explanation.lines) {
    json["chain"].push_back({{"at_s", seconds(line.at)},
                             {"event", static_cast<std::uint64_t>(line.event)},
                             {"node", line.node == NodeId::none ? Json() : Json(plan.name(line.node))},
                             {"text", line.text}});
  }
  if (diagnosis.necessity) json["faults"] = necessity_json(plan, *diagnosis.necessity);
  if (diagnosis.remedies) {
    json["unchanged"] = remedy_json(diagnosis.remedies->unchanged, *diagnosis.remedies);
    json["remedies"] = Json::array();
    for (const Remedy& remedy : diagnosis.remedies->tried)
      json["remedies"].push_back(remedy_json(remedy, *diagnosis.remedies));
  }
  return json;
}

}  // namespace locksim
