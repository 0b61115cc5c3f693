#include "analysis/debug/shrink/shrink.hpp"

#include <fmt/core.h>

#include "analysis/debug/shrink/pinning.hpp"
#include "analysis/debug/shrink/search.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim {
namespace {

using namespace shrinking;

constexpr std::uint64_t most_other_seeds = 12;
constexpr std::uint64_t events_per_attempt = 300'000;

void pin(Search& search) {
  const Failure before = search.best();
  const bool named = search.attempt([&](Scenario& scenario) {
    scenario.clients = pinned_clients(before.scenario, before.plan);
    scenario.faults = named_faults(before.scenario, before.plan);
  });
  LOCKSIM_ASSERT(named);
  // Where two events of one instant change places and that matters, the tables stay as the user wrote them.
  search.attempt([&](Scenario& scenario) {
    scenario.faults = pinned_faults(before.scenario, before.plan, before.result.faults);
  });
}

std::size_t size(const Scenario& scenario) { return scenario.faults.size() + scenario.clients.size(); }

void cut_down(Search& search, Duration margin) {
  std::size_t before = 0;
  do {
    before = size(search.scenario());
    remove_faults(search);
    cut_duration(search, margin);
    remove_rounds(search);
    remove_faults(search);
    remove_clients(search);
    remove_targets(search);
    join_faults(search);
    close_up(search);
    cut_duration(search, margin);
  } while (size(search.scenario()) < before);
}

// Long enough to show how the violation ends and what it does to the data, if the whole run shows that.
void settle_duration(Search& search, Duration whole) {
  search.attempt([&](Scenario& scenario) { scenario.settings.set(keys::duration, whole); });
  const Violation violation = search.violation();
  TrueTime end = violation.until.value_or(violation.at);
  for (const GrantRecord& grant : search.best().result.grants) {
    if (grant.granted <= violation.at) end = std::max(end, grant.ended.value_or(end));
  }
  // No remedy could be shown to work in a run that ends inside a fault.
  for (const facts::Firing& firing : search.best().result.faults) {
    if (firing.at <= violation.at) end = std::max(end, firing.until.value_or(end));
  }
  cut_duration(search, end - violation.at + 500ms);
}

}  // namespace

Shrunk shrink(const Failure& failure, const sim::Limits& limits) {
  Search search(failure, limits);
  // A short run is a cheap one. The margin lets the violation move when a fault goes.
  const Duration margin = failure.plan.effective_ttl / 2;
  cut_duration(search, margin);
  pin(search);
  cut_down(search, margin);
  if (search.scenario().faults.size() > 1 ||
      search.scenario().clients.size() > search.violation().clients.size()) {
    search.allow_seeds(
        std::min(most_other_seeds, events_per_attempt / (search.best().result.metrics.events + 1)));
    cut_down(search, margin);
    search.allow_seeds(0);
  }
  if (failure.plan.loss > 0) search.attempt([](Scenario& scenario) { scenario.settings.erase(keys::loss); });
  shorten_faults(search);
  round_numbers(search);
  join_faults(search);
  remove_clients(search);
  drop_names(search);
  settle_duration(search, failure.plan.duration);
  // No fault may stay that the property and cause do not need, even if the mechanism changes without it.
  search.allow_any_mechanism();
  remove_faults(search);

  Failure small = search.best();
  Table& settings = small.scenario.settings;
  small.plan.title = fmt::format("A shrunk {}", Goal{small.violation.property, small.violation.cause}.text());
  settings.set(keys::title, small.plan.title);
  settings.erase(keys::lesson);
  settings.set(keys::protocol, std::string(small.plan.protocol->name));
  settings.set(keys::seed, static_cast<std::int64_t>(small.result.seed));
  small.scenario.expectations.clear();
  small.scenario.saved.reset();
  return {std::move(small), search.runs()};
}

}  // namespace locksim
