// The long checks of the estimator, which `./dev validate` runs. docs/risk-method.md gives their results.

#include <doctest/doctest.h>

#include "analysis/study/risk/report/data.hpp"
#include "analysis/study/risk/wording.hpp"
#include "tests/analysis/risk/cases.hpp"

using namespace locksim;
using namespace locksim::risk;

TEST_SUITE("validation" * doctest::skip()) {
  TEST_CASE("the intervals agree with plain simulation") {
    const std::array<std::pair<std::string_view, std::string_view>, 4> all{
        {{"single faults", cases::single_faults},
         {"fault pairs", cases::fault_pairs},
         {"long holds", cases::long_holds},
         {"long draws", cases::long_draws}}};
    for (const auto& [name, toml] : all) {
      for (const std::string_view protocol : {"redlock", "zookeeper", "etcd"}) {
        const auto plain = cases::count_plainly(toml, protocol, 120);
        const Risk risk =
            cases::assess_text(toml, protocol, {.precision = 0.2, .budget = 3000, .figures_only = true});
        for (std::size_t m = 0; m < plain.size(); ++m) {
          if (!risk.figures[m] || (!risk.figures[m]->estimate && !plain[m].estimate)) continue;
          fmt::print("| {} | {} | {} | {} | {} |\n", name, protocol, measure_name(m), figure_text(plain[m]),
                     figure_text(*risk.figures[m]));
          CHECK(cases::overlap(plain[m], *risk.figures[m]));
        }
      }
    }
  }

  TEST_CASE("the estimates are within a fifth of closed forms") {
    for (const double a_year : {1e-2, 1e-6}) {
      std::vector<std::pair<cases::Known, std::string_view>> all{{cases::pareto_pause(a_year), "redlock"}};
      for (const std::string_view protocol : {"redlock", "zookeeper", "etcd"}) {
        for (const int servers : {3, 5}) all.emplace_back(cases::lost_quorum(servers, a_year), protocol);
      }
      for (const auto& [known, protocol] : all) {
        const Figure figure =
            *cases::assess_text(known.toml, protocol, {.figures_only = true}).figures[known.measure];
        fmt::print("| {} | {} | {:g} | {} | {:.2f} |\n", known.name, protocol, a_year, figure_text(figure),
                   figure.estimate.value_or(0) / a_year);
        CHECK(std::abs(figure.estimate.value_or(0) / a_year - 1) <= 0.2);
      }
    }
  }

  TEST_CASE("the intervals cover the truth") {
    for (const cases::Known& known :
         {cases::pareto_pause(1e-4), cases::lost_quorum(3, 1e-4), cases::lost_quorum(5, 1e-4)}) {
      int covered = 0;
      double sum = 0;
      for (std::uint64_t seed = 1; seed <= 200; ++seed) {
        const Figure figure =
            *cases::assess_text(known.toml, "redlock", {.seed = seed, .budget = 600, .figures_only = true})
                 .figures[known.measure];
        covered += figure.low <= known.a_year && known.a_year <= figure.high ? 1 : 0;
        sum += figure.estimate.value_or(0);
      }
      fmt::print("| {} | {} of 200 | {:.2f} |\n", known.name, covered, sum / 200 / known.a_year);
      CHECK(covered >= 180);
    }
  }
}
