#include "tests/support/play.hpp"

#include <algorithm>

#include "scenarios/format/reader.hpp"
#include "scenarios/library.hpp"

namespace locksim::test {
namespace {

class Watcher : public sim::Observer {
 public:
  Watcher(std::function<void(const sim::Record&)> watch, bool detail)
      : watch_(std::move(watch)), detail_(detail) {}
  bool wants_detail() const override { return detail_; }
  void on_record(const sim::Record& record) override { watch_(record); }

 private:
  std::function<void(const sim::Record&)> watch_;
  bool detail_;
};

}  // namespace

Scenario scenario(std::string_view toml_or_name, Overrides overrides) {
  for (const EmbeddedFile& file : built_in_scenarios()) {
    if (file.name == toml_or_name) toml_or_name = file.content;
  }
  const auto registry = protocols::built_in_protocols();
  Scenario result = read_scenario(toml_or_name, "test", registry);
  for (const std::string_view change : overrides) {
    const auto equals = change.find('=');
    set_key(result, change.substr(0, equals), change.substr(equals + 1), registry);
  }
  return result;
}

Plan plan(std::string_view toml_or_name, std::string_view protocol, Overrides overrides) {
  const auto registry = protocols::built_in_protocols();
  return make_plan(scenario(toml_or_name, overrides), protocols::find_protocol(registry, protocol));
}

Result play(const Plan& plan, std::uint64_t seed) { return evaluate(plan, seed, {.history = true}); }

Result play(const Plan& plan, std::uint64_t seed, const std::function<void(const sim::Record&)>& watch,
            bool detail) {
  Watcher watcher(watch, detail);
  return evaluate(plan, seed, {.history = true, .observers = {&watcher}});
}

int count_violated(const Plan& plan, int seeds, Property property, std::string_view cause) {
  int count = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const auto violations = evaluate(plan, seed).violations;
    count += static_cast<int>(std::any_of(violations.begin(), violations.end(), [&](const Violation& v) {
      return v.property == property && (cause.empty() || v.cause == cause);
    }));
  }
  return count;
}

}  // namespace locksim::test
