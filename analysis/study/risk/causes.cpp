#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/debug/explain/explanation.hpp"
#include "analysis/debug/hunt/goal.hpp"
#include "analysis/parallel.hpp"
#include "analysis/study/risk/estimate/sampling.hpp"
#include "analysis/study/risk/findings.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::risk {
namespace {

// An explanation costs several episodes, so hits that look alike share a few.
constexpr double explanations_per_property = 16;
constexpr std::size_t most_groups = 12;

struct Witness {
  Property property;
  const Hit* hit;
  std::vector<const Hit*> speaks_for;
};

// Of its events that are not brief.
std::set<std::size_t> grave_sources(const Model& model, const Hit& hit) {
  std::set<std::size_t> sources;
  for (const std::size_t i : hit.classes) {
    if (!model.classes[i].brief) sources.insert(model.classes[i].source);
  }
  return sources;
}

std::set<std::size_t> suspects(const Model& model, const Hit& hit) {
  std::set<std::size_t> sources = grave_sources(model, hit);
  if (!sources.empty()) return sources;
  for (const std::size_t i : hit.classes) sources.insert(model.classes[i].source);
  return sources;
}

void choose_witnesses(const Study& study, const Estimator& estimator, Property property,
                      std::vector<Witness>& out) {
  struct Group {
    double part = 0;
    std::vector<const Hit*> hits;
  };
  const std::size_t measure = index(property);
  const bool endless = estimator.never_holds(property);
  std::map<std::pair<std::string_view, std::set<std::size_t>>, Group> alike;
  double total = 0;
  for (const Hit& hit : study.evidence.hits) {
    const double part =
        endless ? double(hit.classes.empty() && hit.harm.first[measure]) : estimator.part(hit, measure);
    if (part == 0) continue;
    Group& group = alike[{hit.harm.first[measure]->cause, suspects(study.model, hit)}];
    group.hits.push_back(&hit);
    group.part += part;
    total += part;
  }
  std::vector<Group> groups;
  groups.reserve(alike.size());
  for (auto& [key, group] : alike) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater(), &Group::part);
  groups.resize(std::min(groups.size(), most_groups));
  for (Group& group : groups) {
    std::ranges::stable_sort(group.hits, std::greater(),
                             [&](const Hit* hit) { return estimator.part(*hit, measure); });
    const auto count =
        std::min(group.hits.size(),
                 static_cast<std::size_t>(std::ceil(explanations_per_property * group.part / total)));
    // Each witness stands at the head of a run of hits with an equal part of the group's weight.
    double before = 0;
    std::size_t chosen = 0;
    for (const Hit* hit : group.hits) {
      if (chosen == 0 || (chosen < count &&
                          before >= group.part * static_cast<double>(chosen) / static_cast<double>(count))) {
        out.push_back({property, hit, {}});
        ++chosen;
      }
      out.back().speaks_for.push_back(hit);
      before += estimator.part(*hit, measure);
    }
  }
}

// The episode's cut draws cannot be written down. Without the cuts it is nearly always the same run.
std::optional<Cause::Example> example_of(const Study& study, const Episode& episode,
                                         const Violation& violation) {
  const Plan plan = make_plan(episode.scenario, *study.model.plan.protocol);
  Result result = evaluate(plan, episode.seed, {.limits = study.model.limits});
  if (locksim::Goal{violation.property, violation.cause}.find(result) == nullptr) return std::nullopt;
  return Cause::Example{episode.scenario, std::move(result)};
}

Episode episode_of(const Study& study, const Hit& hit) {
  Episode episode =
      sample(study.model, study.strata, study.strata.all[hit.stratum], study.stream(hit.number)).episode;
  episode.scenario.settings.set(keys::duration, hit.harm.end.time_since_epoch());
  return episode;
}

Cause hear(const Study& study, const Witness& witness) {
  const Model& model = study.model;
  const Episode episode = episode_of(study, *witness.hit);
  const Violation& violation = *witness.hit->harm.first[index(witness.property)];
  const Plan plan = plan_of(model, episode.scenario);
  const Explanation explanation = explain(plan, episode.seed, violation, model.limits);
  const Result history =
      evaluate(plan, episode.seed, {.history = true, .limits = model.limits, .play_on = false});
  std::set<std::size_t> sources;
  for (const std::uint64_t firing : explanation.faults)
    sources.insert(episode.fault_sources[history.faults[firing].fault]);
  // An explanation also tells of brief delays that merely fell in between.
  if (const std::set<std::size_t> grave = grave_sources(model, *witness.hit); !grave.empty()) {
    std::erase_if(sources, [&](std::size_t i) {
      return !grave.contains(i) && model.sources[i].delays &&
             model.sources[i].background_below <= model.timing.brief;
    });
  }
  if (sources.empty()) sources = suspects(model, *witness.hit);
  Cause cause{witness.property, std::string(violation.cause), std::string(explanation.mechanism),
              explanation.finding};
  for (const std::size_t source : sources) cause.faults.push_back(model.sources[source].name);
  return cause;
}

}  // namespace

std::vector<Cause> find_causes(const Study& study, const Estimator& estimator) {
  std::vector<Witness> witnesses;
  for (const Property property : finding_kinds) {
    if (estimator.figure(index(property)).estimate) choose_witnesses(study, estimator, property, witnesses);
  }
  std::vector<Cause> causes;
  std::vector<std::vector<const Witness*>> backers;
  const auto key = [](const Cause& c) { return std::tie(c.property, c.cause, c.mechanism, c.faults); };
  in_parallel(
      witnesses.size(), {.jobs = study.options.jobs},
      [&](std::uint64_t i) { return hear(study, witnesses[i]); },
      [&](std::uint64_t i, Cause cause) {
        const std::size_t place = std::ranges::find(causes, key(cause), key) - causes.begin();
        if (place == causes.size()) causes.push_back(std::move(cause));
        backers.resize(causes.size());
        backers[place].push_back(&witnesses[i]);
        return true;
      });

  for (std::size_t i = 0; i < causes.size(); ++i) {
    Cause& cause = causes[i];
    const std::size_t measure = index(cause.property);
    std::set<const Hit*> hits;
    for (const Witness* witness : backers[i])
      hits.insert(witness->speaks_for.begin(), witness->speaks_for.end());
    const Figure whole = estimator.figure(measure);
    cause.incidents = estimator.never_holds(cause.property) ? whole : estimator.sum([&](const Hit& hit) {
      return hits.contains(&hit) ? hit.rate(study.model) * hit.harm.amounts[measure] : 0;
    });
    cause.share = *cause.incidents.estimate / *whole.estimate;
    if (!study.options.examples) continue;
    std::ranges::stable_sort(backers[i], {},
                             [](const Witness* witness) { return witness->hit->classes.size(); });
    for (const Witness* witness : backers[i]) {
      if (!cause.example)
        cause.example =
            example_of(study, episode_of(study, *witness->hit), *witness->hit->harm.first[measure]);
    }
  }
  std::ranges::stable_sort(causes, {},
                           [](const Cause& cause) { return std::pair(cause.property, -cause.share); });
  return causes;
}

}  // namespace locksim::risk
