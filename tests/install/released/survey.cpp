// Plays every built-in scenario on lockd, and prints what it violates.
#include <fmt/core.h>

#include "analysis/result.hpp"
#include "lockd.hpp"
#include "scenarios/library.hpp"
#include "scenarios/reader.hpp"

int main() {
  using namespace locksim;
  for (const EmbeddedFile& file : built_in_scenarios()) {
    const Scenario scenario = read_scenario(file.content, file.name, protocols::built_in_protocols());
    try {
      const Result result = evaluate(make_plan(scenario, lockd::protocol()), /*seed=*/1);
      std::string violated;
      for (const Property property : properties) {
        if (result.violated(property)) violated += fmt::format(", violates {}", name(property));
      }
      fmt::print("{}: {} grants{}\n", file.name, result.metrics.grants, violated);
    } catch (const InputError& error) {
      fmt::print("{}: refused: {}\n", file.name, error.what());
    }
  }
}
