#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/distribution.hpp"

namespace locksim::sim {
namespace {

double quantile_ms(const Distribution& distribution, double fraction) {
  Random random(7);
  std::vector<Duration> draws(100'000);
  for (Duration& draw : draws) draw = distribution.draw(random);
  const auto nth = draws.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(draws.size()));
  std::nth_element(draws.begin(), nth, draws.end());
  return seconds(*nth) * 1000;
}

TEST_CASE("draws are the same on every machine") {
  Random random = Random(1).named("golden");
  CHECK(random() == 4861324965036165893U);
  CHECK(random.between(0, 999) == 501);
  CHECK(Distribution::exponential(1s).draw(random).count() == 1111199300);
  CHECK(Distribution::lognormal(1s, 4s).draw(random).count() == 818740441);
  CHECK(Distribution::pareto(1s, 1.5).draw(random).count() == 1827155549);
}

TEST_CASE("Boost's samplers draw as they did when the digests were pinned") {
  INFO(
      "Every digest rests on Boost.Random's samplers. If this fails, this Boost draws differently, and no "
      "seed will reproduce: build with another, or keep the old algorithm in sim/random.cpp.");
  // So many draws reach the samplers' rare branches too.
  const auto checksum = [](auto draw) {
    Random random(1);
    std::uint64_t hash = 0;
    for (int i = 0; i < 100'000; ++i) hash = fold(hash, draw(random));
    return hash;
  };
  CHECK(checksum([](Random& r) { return static_cast<std::uint64_t>(r.between(-5, 1'000'000'006)); }) ==
        178400895770653486U);
  CHECK(checksum([](Random& r) { return static_cast<std::uint64_t>(r.chance(0.3)); }) ==
        1997806327707322843U);
  CHECK(checksum([](Random& r) { return std::bit_cast<std::uint64_t>(r.exponential()); }) ==
        806319169698724166U);
  CHECK(checksum([](Random& r) { return std::bit_cast<std::uint64_t>(r.normal()); }) == 8135367601913530787U);
}

TEST_CASE("portable exp and log agree with libm") {
  for (int i = -2000; i <= 2000; ++i) {
    const double x = i * 0.0173;
    REQUIRE(std::abs(portable_exp(x) / std::exp(x) - 1) < 1e-10);
    REQUIRE(std::abs(portable_log(std::exp(x)) - x) < 1e-12);
  }
}

TEST_CASE("distributions have the quantiles that their parameters name") {
  const auto near = [](double value) { return doctest::Approx(value).epsilon(0.03); };
  CHECK(quantile_ms(Distribution::lognormal(250ms, 1s), 0.5) == near(250));
  CHECK(quantile_ms(Distribution::lognormal(250ms, 1s), 0.99) == near(1000));
  CHECK(quantile_ms(Distribution::exponential(1s), 0.5) == near(693));
  CHECK(quantile_ms(Distribution::pareto(1s, 2), 0.75) == near(2000));
  CHECK(quantile_ms(Distribution::uniform(1s, 3s), 0.25) == near(1500));
  CHECK(quantile_ms(Distribution::samples({1s, 5s}), 0.999) == 5000);
}

TEST_CASE("a heavy tail cannot overflow") {
  CHECK(quantile_ms(Distribution::pareto(24h, 0.001), 0.99) == seconds(max_duration) * 1000);
}

TEST_CASE("durations as text") {
  CHECK(exact_text(1500us) == "1500us");
  CHECK(exact_text(-2500ms) == "-2.5s");
  CHECK(exact_text(2min) == "2m");
  CHECK(rounded_text(4126us) == "4.13 ms");
  CHECK(rounded_text(999'900us) == "1 s");
}

}  // namespace
}  // namespace locksim::sim
