#include <nlohmann/json.hpp>

#include "analysis/study/advice/report.hpp"
#include "analysis/study/risk/report/data.hpp"
#include "analysis/study/sweep/data.hpp"

namespace locksim::advice {
namespace {

using Json = nlohmann::ordered_json;

Json judgements_json(const Advice& advice, const std::vector<Judgement>& judgements) {
  constexpr std::array standings{"meets", "open", "fails", "unsettled"};
  Json list = Json::array();
  for (std::size_t i = 0; i < judgements.size(); ++i) {
    const Judgement& judgement = judgements[i];
    Json json;
    json["condition"] = advice.conditions[i].text();
    json["standing"] = standings[static_cast<std::size_t>(judgement.standing)];
    json["figure"] = judgement.figure ? Json(*judgement.figure) : Json();
    json["low"] = judgement.interval ? Json(judgement.interval->low) : Json();
    json["high"] = judgement.interval ? Json(judgement.interval->high) : Json();
    json["found"] = judgement.found;
    json["confidence"] = advice.conditions[i].is_provable() ? Json(1 - usual_alpha) : Json();
    list.push_back(std::move(json));
  }
  return list;
}

Json pick_json(const Advice& advice, const Contest& contest, const sweep::Replay& replay) {
  if (!contest.pick) return nullptr;
  sweep::Design fresh = contest.sweep.design;
  fresh.seeds = contest.pick->seeds;
  Json json = row_json(fresh, contest.pick->row, replay);
  json["first_seed"] = fresh.seeds.first;
  json["conditions"] = judgements_json(advice, contest.pick->judgements);
  return json;
}

void add_candidates(Json& list, const Advice& advice, const Contest& contest, const sweep::Replay& replay) {
  for (std::size_t i = 0; i < contest.candidates.size(); ++i) {
    const Candidate& candidate = contest.candidates[i];
    const sweep::Row& row = contest.sweep.rows[i];
    Json json = row_json(contest.sweep.design, row, replay);
    if (candidate.seed) json["replay"] = replay(row, *candidate.seed);
    json["standing"] = name(candidate.standing);
    json["rank"] = candidate.rank + 1;
    json["reason"] = candidate.reason;
    json["conditions"] = judgements_json(advice, candidate.judgements);
    if (candidate.risk) json["risk"] = risk::risk_json(&*candidate.risk);
    list.push_back(std::move(json));
  }
}

}  // namespace

Json advice_json(const Advice& advice, const sweep::Replay& replay) {
  Json json;
  json["model"] = advice.search.sweep.design.model;
  json["title"] = advice.search.sweep.origin.title;
  for (const Condition& condition : advice.conditions) json["required"].push_back(condition.text());
  json["ranked_by"] = ranking_text(advice.conditions, advice.search.sweep);
  json["qualifies"] = advice.search.pick.has_value();
  json["pick"] = pick_json(advice, advice.search, replay);
  json["alternative"] = nullptr;
  json["candidates"] = Json::array();
  json["alternatives"] = Json::array();
  add_candidates(json["candidates"], advice, advice.search, replay);
  for (const Contest& contest : advice.alternatives) {
    if (json["alternative"].is_null()) json["alternative"] = pick_json(advice, contest, replay);
    add_candidates(json["alternatives"], advice, contest, replay);
  }
  return json;
}

}  // namespace locksim::advice
