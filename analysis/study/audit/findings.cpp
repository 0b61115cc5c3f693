#include "analysis/study/audit/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/parallel.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::audit {
namespace {

bool strikes_clients(const Plan& plan, const FaultPlan& fault, bool clients) {
  const auto node = [&](NodeId id) { return clients ? plan.is_client(id) : plan.is_server(id); };
  const auto role = [&](Role r) {
    return clients == (r == Role::holder || r == Role::waiter || r == Role::any_client);
  };
  return (clients && !fault.target.given && fault.on) || std::ranges::any_of(fault.each, node) ||
         std::ranges::any_of(fault.target.nodes, node) || std::ranges::any_of(fault.target.roles, role);
}

std::string consequence(const Violation& violation, const Plan& plan) {
  if (violation.job != 0)
    return violation.cause == "missed_job" ? "makes a job go missing" : "has a job done twice";
  constexpr std::array texts{"lets a second client in", "loses an update", "stalls the lock for over {}",
                             "makes the servers disagree", "costs a healthy holder its lock"};
  return fmt::format(fmt::runtime(texts.at(index(violation.property))), rounded_text(plan.max_stall));
}

std::string own_fault_text(const OwnFault& own) {
  const std::string size = rounded_text(own.longest);
  if (!own.bounded) return fmt::format("; in your file, about one in 1,000 exceeds {}", size);
  return fmt::format("; {} is {}",
                     own.measured ? "the longest that you measured" : "the longest in your file", size);
}

Finding finding_of(const Stage& stage, const Search& search, Property property, const sim::Limits& limits) {
  const Attack& attack = search.attack();
  const Probe& probe = *search.shortest(index(property));
  Finding finding{.attack = attack.name, .property = property, .shortest = probe.size};

  Failure& replay = finding.replay;
  replay.scenario = stage.scenario(attack, probe);
  replay.scenario.settings.set(keys::duration, search.trials().at(probe).length);
  replay.plan = make_plan(replay.scenario, *stage.plan().protocol);
  replay.result = evaluate(replay.plan, probe.phase.seed, {.history = true, .limits = limits});
  const Violation* violation = Goal{property}.find(replay.result);
  LOCKSIM_ASSERT(violation != nullptr);
  replay.violation = *violation;
  finding.sentence = fmt::format("{} {}", attack.text(probe.size), consequence(*violation, stage.plan()));
  replay.scenario.settings.set(keys::title, finding.sentence);
  replay.plan.title = finding.sentence;
  finding.explanation = explain(replay.plan, probe.phase.seed, *violation, limits);

  if (const std::optional<OwnFault> own = own_fault_like(stage, attack)) {
    finding.longest_in_file = own->longest;
    finding.sentence += own_fault_text(*own);
  }
  finding.sentence += '.';
  return finding;
}

}  // namespace

std::optional<OwnFault> own_fault_like(const Stage& stage, const Attack& attack) {
  if (stage.plan().faults.empty() || attack.faults.size() != 1 || !attack.sized()) return std::nullopt;
  Plan staged;
  try {
    staged = make_plan(stage.scenario(attack, {}), *stage.plan().protocol);
  } catch (const InputError&) {
    return std::nullopt;
  }
  const FaultPlan& model = staged.faults.front();
  const bool clients = strikes_clients(staged, model, true);
  const bool by = attack.blanks.front().key->key == keys::fault::by.key ||
                  attack.blanks.back().key->key == keys::fault::by.key;
  std::optional<OwnFault> largest;
  for (const FaultPlan& fault : stage.plan().faults) {
    if (fault.kind != model.kind || !strikes_clients(stage.plan(), fault, clients) || (!by && !fault.length))
      continue;
    const sim::Distribution& sizes = by ? fault.by : *fault.length;
    const Duration size = attack.blanks.front().negative ? -sizes.lowest() : longest(sizes);
    if (size > (largest ? largest->longest : 0s))
      largest = {size, sizes.shape() == sim::Distribution::Shape::samples, is_bounded(sizes)};
  }
  return largest;
}

void explain_margins(Row& row, const Stage& stage, std::span<const Search> searches, const Options& options) {
  std::vector<std::pair<const Margins*, Property>> broken;
  for (const Property property : properties_by_harm) {
    for (const Margins& margins : row.attacks) {
      if (margins.of(property).broken()) broken.emplace_back(&margins, property);
    }
  }
  for (const Margins& margins : row.attacks) {
    if (margins.harm[needless_loss].broken()) broken.emplace_back(&margins, Property::lost_locks);
  }
  row.findings.clear();
  row.losses.clear();
  row.groups.clear();
  const auto work = [&](std::uint64_t i) {
    const auto [margins, property] = broken[i];
    Finding finding = finding_of(stage, searches[margins->of(property).form], property, options.limits);
    finding.harmless_below = margins->of(property).harmless;
    return finding;
  };
  in_parallel(broken.size(), {options.jobs}, work, [&](std::uint64_t i, Finding finding) {
    if (finding.property == Property::lost_locks) {
      row.losses.push_back(std::move(finding));
      return true;
    }
    const std::string_view mechanism = finding.explanation.mechanism;
    auto group = std::ranges::find(row.groups, mechanism, &Group::mechanism);
    if (group == row.groups.end()) group = row.groups.insert(group, {mechanism, {}});
    group->findings.push_back(i);
    row.findings.push_back(std::move(finding));
    return true;
  });
  std::ranges::stable_sort(row.losses, {}, &Finding::shortest);
}

}  // namespace locksim::audit
