// Whole scenarios, drawn from the declarations of their keys. LOCKSIM_SCENARIOS sets how many, and
// LOCKSIM_FIRST_SCENARIO where to start. A failure prints a file that `locksim run` takes.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/debug/explain/explanation.hpp"
#include "analysis/debug/explain/mechanism.hpp"
#include "analysis/result.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Type = Setting::Type;

constexpr std::uint64_t usual_count = 300;

// What a declaration cannot say: the words that a key of free text takes.
const std::map<std::string_view, std::string_view> vocabulary{
    {"cluster.quorum", "1|1|2|3|all|majority"},
    {"via", "any|leader|follower|s1|s2"},
    {"locks", "a|a,b|b,a|b,c,a|lock"},
    {"name", "one|two|订单|a \"b\""},
    {"after", "f1|f2"},
    {"after_end", "f1|f2"},
    {"target",
     "leader|follower|holder|waiter|holder-server|servers|clients|any-server|any-client|minority|majority|"
     "each-server|each-client|s1|s2|c1|resource|s1,c1|east|leader,holder"},
    {"from", "leader|follower|holder|servers|clients|minority|majority|s1|c1|resource|west"}};

// One of a protocol's choices other than the default, such as another client library.
struct Variant {
  std::string_view key, choice;

  std::string name() const { return fmt::format("{}={}", key, choice); }
};

std::vector<Variant> variants_of(const protocols::Protocol& protocol) {
  std::vector<Variant> variants;
  for (const Setting* setting : protocol.settings) {
    if (setting->type != Type::choice) continue;
    for (const std::string_view choice : split(setting->range, '|')) {
      if (choice != setting->fallback) variants.push_back({setting->key, choice});
    }
  }
  return variants;
}

class Generator {
 public:
  Generator(std::uint64_t number, const protocols::Registry& registry)
      : random_(number),
        registry_(registry),
        protocol_(*registry[number % registry.size()]),
        turn_(number / registry.size()) {}

  Scenario draw() {
    set_key(scenario_, "protocol", protocol_.name, registry_);
    set_key(scenario_, "duration", pick("1ms|5s|20s|60s|60s"), registry_);
    scenario_.settings.set(keys::seed, random_.between(0, 1000));
    scenario_.clients.resize(1 + random_.below(3));
    if (random_.chance(0.3)) add_sites();
    take_variant();
    const double density = random_.fraction() * 0.5;
    for (const Setting* setting : keys::scenario) {
      const bool is_set = scenario_.settings.has(*setting);
      if (!is_set && random_.chance(density)) try_key(std::string(setting->key), *setting);
    }
    for (const Setting* setting : protocol_.settings) {
      const bool is_set = scenario_.settings.has(*setting);
      if (!is_set && random_.chance(density)) try_key(std::string(setting->key), *setting);
    }
    for (std::size_t table = 1; table <= scenario_.clients.size(); ++table) {
      for (const Setting* setting : keys::client::all) {
        if (random_.chance(density)) try_key(fmt::format("clients.{}.{}", table, setting->key), *setting);
      }
    }
    for (std::size_t left = random_.below(8); left > 0; --left) add_fault();
    return scenario_;
  }

 private:
  std::string pick(std::string_view choices) {
    const std::vector<std::string_view> words = split(choices, '|');
    return std::string(words[random_.below(words.size())]);
  }

  std::string duration() { return pick("0|1ns|1ms|1ms|7ms|50ms|300ms|1s|1s|2s|3s|5s|12s|30s|1h|365d"); }

  std::string distribution() {
    const std::string first = duration();
    const std::string second = duration();
    const std::string form = pick(
        "{0}|{0}|{0}|-{0}|exp({0})|uniform({0}, {1})|lognormal({0}, {1})|pareto({0}, 0.8)|samples([{0}, "
        "{1}])");
    return fmt::format(fmt::runtime(form), first, second);
  }

  std::string value(const Setting& setting) {
    const bool has_ends = setting.range.find("..") != std::string_view::npos;
    if (has_ends && random_.chance(0.15)) {
      const std::size_t dots = setting.range.find("..");
      // Thousands of clients or locks would only make the test slow.
      const bool high = !setting.key.ends_with("count") && random_.chance(0.5);
      return std::string(high ? setting.range.substr(dots + 2) : setting.range.substr(0, dots));
    }
    switch (setting.type) {
      case Type::boolean:
        return pick("true|false");
      case Type::integer:
        return pick("0|1|1|2|2|3|4|5|7|16");
      case Type::number:
        return pick("0|0.01|0.5|0.99|1|1.05|2|10|50");
      case Type::chance:
        return pick("0|1%|10%|50%|1");
      case Type::duration:
        return duration();
      case Type::distribution:
        return distribution();
      case Type::choice:
        return pick(setting.range);
      case Type::text:
      case Type::names:
        break;
    }
    const auto words = vocabulary.find(setting.key);
    return pick(words == vocabulary.end() ? "east|west|north" : words->second);
  }

  // Empty if the scenario is accepted. Anything but an InputError fails the test.
  std::string refusal() const {
    try {
      make_plan(scenario_, protocol_);
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  }

  void set_any(const std::string& key, const Setting& setting) {
    for (int tries = 0; tries < 5; ++tries) {
      try {
        set_key(scenario_, key, value(setting), registry_);
        return;
      } catch (const InputError& error) {
        REQUIRE(std::string_view(error.what()).starts_with(key));
      }
    }
  }

  void try_key(const std::string& key, const Setting& setting) {
    const Scenario before = scenario_;
    set_any(key, setting);
    if (!refusal().empty()) scenario_ = before;
  }

  // They take turns, since chance alone would pass some over.
  void take_variant() {
    const std::vector<Variant> variants = variants_of(protocol_);
    if (variants.empty()) return;
    const Variant& variant = variants[turn_ % variants.size()];
    const Scenario before = scenario_;
    set_key(scenario_, variant.key, variant.choice, registry_);
    if (!refusal().empty()) scenario_ = before;
  }

  void add_sites() {
    for (const char* name : {"east", "west", "north"})
      scenario_.sites.emplace_back().set_text(keys::site::name, name);
    for (const char* ends : {"east,west", "west,north"}) {
      Table& link = scenario_.links.emplace_back();
      link.set_text(keys::link::between, ends);
      link.set_text(keys::link::latency, pick("0|1ms|exp(40ms)|uniform(0, 2s)"));
    }
  }

  // Thousands of firings that overlap are slow to play, and show no more than a hundred do.
  bool piles_up(const Table& fault) const {
    return fault.has(keys::fault::every) && fault.distribution(keys::fault::every).median() <
                                                scenario_.settings.duration(keys::duration) / 200;
  }

  // Whichever key a refusal names is removed, or given if it is missing.
  void add_fault() {
    const Table& fault = scenario_.faults.emplace_back();
    const std::string prefix = fmt::format("faults.{}.", scenario_.faults.size());
    for (const Setting* setting : keys::fault::all) {
      const bool usual = setting == &keys::fault::length || setting == &keys::fault::every;
      if (random_.chance(usual ? 0.7 : 0.15)) set_any(prefix + std::string(setting->key), *setting);
    }
    for (int repairs = 0; repairs < 12; ++repairs) {
      const std::string message = refusal();
      if (message.empty() && !piles_up(fault)) return;
      if (!message.starts_with(prefix)) break;
      const std::string key = message.substr(0, message.find_first_of(": "));
      const Setting& setting = find_setting(key, registry_);
      if (fault.has(setting)) {
        set_key(scenario_, key, "", registry_);
      } else {
        set_any(key, setting);
      }
    }
    scenario_.faults.pop_back();
  }

  sim::Random random_;
  const protocols::Registry& registry_;
  const protocols::Protocol& protocol_;
  std::uint64_t turn_;
  Scenario scenario_;
};

std::uint64_t from_environment(const char* name, std::uint64_t fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : std::stoull(value);
}

bool promises_consensus(const Plan& plan) {
  for (const FaultPlan& fault : plan.faults) {
    if (fault.kind == FaultKind::disk_loss || fault.kind == FaultKind::restore) return false;
  }
  return 2 * plan.cluster.quorum > plan.cluster.servers;
}

// They are low so that a busy scenario costs little.
constexpr sim::Limits limits{
    .events_per_instant = 20'000, .events_per_boot = 50'000, .events_per_run = 50'000};

Plan plan_of(const Scenario& scenario, const protocols::Registry& registry) {
  return make_plan(scenario, protocols::find_protocol(registry, scenario.settings.text(keys::protocol)));
}

// Absent if the run was refused.
std::optional<Result> outcome(const Scenario& scenario, const Plan& plan) {
  try {
    Result result = evaluate(plan, scenario.settings.integer(keys::seed), {.limits = limits});
    if (promises_consensus(plan)) CHECK_FALSE(result.violated(Property::consensus));
    return result;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The first finding of each kind.
void check_explanations(const Plan& plan, const Result& result) {
  std::set<Property> explained;
  for (const auto* findings : {&result.violations, &result.losses}) {
    for (const Violation& finding : *findings) {
      if (!explained.insert(finding.property).second) continue;
      const Explanation explanation = explain(plan, result.seed, finding, limits);
      CHECK(find_mechanism(explanation.mechanism).stall == (finding.property == Property::progress));
      CHECK_FALSE(explanation.lines.empty());
    }
  }
}

// What the declarations offer, and no run has had yet.
class Undrawn {
 public:
  explicit Undrawn(const protocols::Registry& registry) {
    for (const protocols::Protocol* protocol : registry) {
      names_.emplace(protocol->name);
      for (const Variant& variant : variants_of(*protocol)) names_.insert(variant.name());
    }
    for (const std::string_view kind : split(keys::fault::kind.range, '|')) names_.emplace(kind);
    for (const Setting* setting : keys::client::all) names_.emplace(setting->key);
  }

  void strike_out(const Scenario& scenario) {
    names_.erase(scenario.settings.text(keys::protocol));
    for (const auto& [key, value] : scenario.settings.values())
      names_.erase(Variant{key, value_text(value)}.name());
    for (const Table& fault : scenario.faults) names_.erase(fault.text(keys::fault::kind));
    for (const Table& client : scenario.clients) {
      for (const auto& [key, value] : client.values()) names_.erase(key);
    }
  }

  std::string text() const {
    return listed(std::vector<std::string_view>(names_.begin(), names_.end()), "and");
  }

 private:
  std::set<std::string> names_;
};

TEST_CASE("any scenario is refused or can be explained, and ends in the same way once saved and read again") {
  const protocols::Registry registry = protocols::built_in_protocols();
  const std::uint64_t first = from_environment("LOCKSIM_FIRST_SCENARIO", 0);
  const std::uint64_t count = from_environment("LOCKSIM_SCENARIOS", usual_count);
  std::uint64_t exercised = 0;
  Undrawn undrawn(registry);
  for (std::uint64_t number = first; number < first + count; ++number) {
    const Scenario scenario = Generator(number, registry).draw();
    const std::string text = write_scenario(scenario, registry);
    INFO("# scenario ", number, "\n", text);
    try {
      const Scenario reloaded = read_scenario(text, "saved", registry);
      CHECK((write_scenario(reloaded, registry) == text));
      const Plan plan = plan_of(scenario, registry);
      const std::optional<Result> result = outcome(scenario, plan);
      undrawn.strike_out(scenario);
      if (!result) continue;
      const std::optional<Result> again = outcome(reloaded, plan_of(reloaded, registry));
      CHECK((again && again->digest == result->digest));
      check_explanations(plan, *result);
      exercised += result->exercised() ? 1 : 0;
    } catch (const std::exception& error) {
      FAIL_CHECK(std::string(error.what()));
    }
  }
  MESSAGE(exercised, " of ", count, " scenarios ran to their end and granted a lock");
  // Refusals alone would test nothing.
  CHECK(exercised >= count / 3);
  if (count >= usual_count) CHECK_MESSAGE(undrawn.text().empty(), "never drawn: ", undrawn.text());
}

}  // namespace
}  // namespace locksim
