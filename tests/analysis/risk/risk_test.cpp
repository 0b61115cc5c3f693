#include <doctest/doctest.h>

#include "tests/analysis/risk/cases.hpp"
#include "values/distribution_text.hpp"

using namespace locksim;
using namespace locksim::risk;

TEST_CASE("sizes far in a tail have their exact chances, and are drawn within their class") {
  const Sizes pareto(parse_distribution("pareto(10ms, 3)"));
  CHECK(pareto.at_least(10) * 1e9 == doctest::Approx(1));
  CHECK(pareto.draw(10, 20, 3.0 / 7) == doctest::Approx(10 * std::cbrt(2)));
  CHECK(Sizes(parse_distribution("lognormal(1s, 10s)")).at_least(10) == doctest::Approx(0.01));
  CHECK(Sizes::of_losses(0.1).at_least(1.4) == doctest::Approx(0.001));

  const Sizes both_ways(parse_distribution("samples([-3s x 3, 1s x 4, 2.5s])"));
  CHECK(both_ways.between(2, 4) == 0.5);
  CHECK(to_duration(both_ways.draw(2, 4, 0.1)) == 2500ms);
  CHECK(to_duration(both_ways.draw(2, 4, 0.9)) == -3s);
  CHECK(mean_s(parse_gaps("uniform(500y, 1000y)")) == doctest::Approx(750 * year_s));
}

TEST_CASE("a pause past the TTL once in a million years is found, with its cause and what it rests on") {
  const cases::Known known = cases::pareto_pause(1e-6);
  const Risk risk = cases::assess_text(known.toml, "redlock");
  const double estimate = *risk.figures[known.measure]->estimate;
  CHECK(estimate / known.a_year == doctest::Approx(1).epsilon(0.1));
  CHECK(risk.precise);
  CHECK(risk.causes.front().mechanism == "paused_holder");
  CHECK(risk.causes.front().faults == std::vector<std::string>{"f1"});
  REQUIRE(risk.sensitivities.size() == 4);
  const std::array factors{0.5, 2.0, 1.0 / 16, 16.0};
  for (std::size_t i = 0; i < factors.size(); ++i)
    CHECK(*risk.sensitivities[i].figures[known.measure]->estimate / estimate / factors[i] ==
          doctest::Approx(1).epsilon(0.02));
}

TEST_CASE("a quorum that takes three crashes to lose is found") {
  const cases::Known known = cases::lost_quorum(5, 1e-6);
  const Risk risk = cases::assess_text(known.toml, "redlock", {.figures_only = true});
  CHECK(*risk.figures[known.measure]->estimate / known.a_year == doctest::Approx(1).epsilon(0.1));
}

TEST_CASE("a bound covers what too few episodes could not reach") {
  const cases::Known known = cases::lost_quorum(5, 1e-2);
  int unfound = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Figure figure =
        *cases::assess_text(known.toml, "redlock", {.seed = seed, .budget = 9}).figures[known.measure];
    if (figure.estimate) continue;
    ++unfound;
    CHECK(figure.high > known.a_year);
  }
  CHECK(unfound > 0);
}

TEST_CASE("the figures agree with plain simulation") {
  for (const std::string_view toml : {cases::single_faults, cases::long_holds}) {
    const auto plain = cases::count_plainly(toml, "redlock", 20);
    const Risk risk = cases::assess_text(toml, "redlock", {.budget = 1200, .figures_only = true});
    for (const std::size_t measure : {cases::two_holders, measure::lost_updates, measure::downtime_s}) {
      CHECK(risk.figures[measure]->imprecision() < 0.5);
      CHECK(cases::overlap(plain[measure], *risk.figures[measure]));
    }
  }
}

TEST_CASE("a fault that another sets off is played with it") {
  const std::string_view toml = R"toml(
    cluster.servers = 3
    clients = [{think = "exp(2s)"}]
    faults = [{name = "first", kind = "crash", target = "s1", every = "exp(10y)", for = "1h"},
              {kind = "crash", target = "s2", after = "first", at = "10m", for = "5m"}]
  )toml";
  const Risk risk = cases::assess_text(toml, "redlock", {.budget = 300});
  CHECK(*risk.figures[cases::stalls]->estimate == doctest::Approx(0.1).scale(0).epsilon(0.05));
  CHECK(*risk.figures[measure::downtime_s]->estimate == doctest::Approx(30).epsilon(0.05));
}

TEST_CASE("harm that only an absurd length of a tail can do is no estimate") {
  const Risk risk = cases::assess_text("clients = [{count = 2}]", "zookeeper", {.budget = 300});
  for (const std::optional<Figure>& figure : risk.figures) {
    CHECK_FALSE(figure->estimate);
    CHECK(figure->high > 1);
  }
}

TEST_CASE("a property that never holds does not pass for one that always does") {
  const Risk risk = cases::assess_text(R"(clients = [{count = 2, hold = "1s"}])", "none", {.budget = 60});
  CHECK(risk.never_holds[cases::two_holders]);
  CHECK(*risk.figures[cases::two_holders]->estimate >= 1);
  CHECK(*risk.figures[measure::lost_updates]->estimate > 1e6);
  CHECK_FALSE(risk.meets({cases::two_holders, 1e9}));
}
