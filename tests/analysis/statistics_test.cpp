#include "analysis/metrics/statistics.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "analysis/metrics/table.hpp"
#include "analysis/parallel.hpp"
#include "analysis/study/sweep/precision.hpp"
#include "sim/hash.hpp"

namespace locksim {
namespace {

double unit_draw(std::uint64_t& state) { return static_cast<double>(sim::scramble(++state) >> 11U) / 0x1p53; }

double binomial_mass(int hits, int trials, double chance) {
  return std::exp(std::lgamma(trials + 1) - std::lgamma(hits + 1) - std::lgamma(trials - hits + 1) +
                  hits * std::log(chance) + (trials - hits) * std::log1p(-chance));
}

TEST_CASE("a histogram's quantiles are within half a percent, however it was merged") {
  std::uint64_t state = 0;
  std::vector<Duration> values;
  Histogram whole, even, odd;
  for (int i = 0; i < 2000; ++i) {
    values.emplace_back(std::llround(std::exp(37 * unit_draw(state))));
    whole.add(values.back());
    (i % 2 == 0 ? even : odd).add(values.back());
  }
  odd.merge(even);
  odd.merge({});
  CHECK((odd.buckets() == whole.buckets()));
  std::sort(values.begin(), values.end());
  for (int percent = 1; percent <= 100; ++percent) {
    const double exact = seconds(values[percent * 20 - 1]);
    CHECK(std::abs(seconds(*odd.quantile(percent / 100.0)) - exact) <= 0.005 * exact);
  }
  CHECK((odd.min() == values.front()));
  CHECK((odd.max() == values.back()));
  CHECK(odd.count_from(values.back() + 1ns) == 0);
  CHECK(odd.count_from(values[1500]) >= 500);
  CHECK(odd.count_from(values[1500]) <= 505);
}

TEST_CASE("a figure without data is absent") {
  for (const Metric& each : metric_table()) {
    const bool counted = each.unit == Metric::Unit::count || each.across == Metric::Across::sum;
    // Where no job fell due, a count of 0 duplicates would say that jobs had run once.
    const bool of_jobs = each.name.ends_with("_jobs");
    CHECK_MESSAGE(each.value({}).has_value() == (counted && !of_jobs), std::string(each.name));
  }
}

TEST_CASE("a share is never rounded to none or all") {
  CHECK(percent_text(0.036216) == "3.62%");
  CHECK(percent_text(0.999987) == "99.9987%");
  CHECK(percent_text(0.000004) == "0.0004%");
}

TEST_CASE("the manual lists the metrics as they are declared") {
  constexpr std::array across{"sum", "largest", "pooled", "ratio of sums"};
  std::string table;
  for (const Metric& each : metric_table()) {
    table += "| `" + std::string(each.name) + "` | " + across[static_cast<std::size_t>(each.across)] + " | " +
             std::string(each.help) + " |\n";
  }
  std::ostringstream manual;
  manual << std::ifstream("docs/results.md").rdbuf();
  CHECK_MESSAGE(manual.str().find("|---|\n" + table + "\n") != std::string::npos, "it should have:\n", table);
}

TEST_CASE("each end of a Clopper-Pearson interval leaves 2.5% in the binomial's tail") {
  const Interval interval = clopper_pearson(12, 100);
  double at_least = 0, at_most = 0;
  for (int hits = 12; hits <= 100; ++hits) at_least += binomial_mass(hits, 100, interval.low);
  for (int hits = 0; hits <= 12; ++hits) at_most += binomial_mass(hits, 100, interval.high);
  CHECK(at_least == doctest::Approx(0.025));
  CHECK(at_most == doctest::Approx(0.025));
  CHECK(clopper_pearson(0, 100).low == 0);
  CHECK(clopper_pearson(0, 100).high == doctest::Approx(1 - std::pow(0.025, 0.01)));
  CHECK(clopper_pearson(100, 100).high == 1);
}

TEST_CASE("the interval of a share is Clopper-Pearson when each run is all or nothing") {
  for (const std::uint64_t hits : {0, 1, 17, 49, 50}) {
    RatioSums sums;
    for (std::uint64_t run = 0; run < 50; ++run) sums.add(run < hits ? 60'000'000 : 0, 60'000'000);
    CHECK(share_interval(sums)->low == doctest::Approx(clopper_pearson(hits, 50).low));
    CHECK(share_interval(sums)->high == doctest::Approx(clopper_pearson(hits, 50).high));
  }
  CHECK(!share_interval({}));
}

TEST_CASE("a rate's interval covers the truth when events come in bursts") {
  for (const double burst_chance : {0.05, 0.3, 0.9}) {
    std::uint64_t state = 0;
    int covered = 0;
    for (int study = 0; study < 1000; ++study) {
      RatioSums sums;
      for (int run = 0; run < 100; ++run) {
        const bool burst = unit_draw(state) < burst_chance;
        const auto size = static_cast<std::uint64_t>(1 + 19 * unit_draw(state));  // 10 on average.
        sums.add(burst ? size : 0, static_cast<std::uint64_t>(50 + 101 * unit_draw(state)));
      }
      const Interval interval = *rate_interval(sums);
      const double truth = burst_chance * 10 / 100;
      covered += interval.low <= truth && truth <= interval.high ? 1 : 0;
    }
    CHECK(covered >= 940);
    CHECK(covered < 1000);
  }
}

TEST_CASE("intervals stay valid for a rule that stops as soon as one of them misses") {
  const sweep::Design design{.seeds = {1, 3200}, .precision = 0.01};
  const auto misses = [](double alpha) {
    std::uint64_t state = 0;
    int missed = 0;
    for (int study = 0; study < 600; ++study) {
      std::uint64_t runs = 0, hits = 0;
      bool miss = false;
      while (runs < 3200 && !miss) {
        for (const auto look = sweep::next_look(runs, 3200); runs < look; ++runs)
          hits += unit_draw(state) < 0.3 ? 1 : 0;
        const Interval interval = clopper_pearson(hits, runs, alpha);
        miss = interval.low > 0.3 || interval.high < 0.3;
      }
      missed += miss ? 1 : 0;
    }
    return missed;
  };
  CHECK(misses(sweep::alpha_of(design)) <= 30);
  CHECK(misses(usual_alpha) > 60);
}

TEST_CASE("a parallel loop consumes in order, stops early and throws the first error") {
  for (const unsigned jobs : {1U, 2U, 7U}) {
    std::vector<std::uint64_t> seen;
    std::uint64_t reported = 0;
    const auto work = [](std::uint64_t i) {
      if (i % 50 == 0) std::this_thread::sleep_for(1ms);
      if (i >= 300) throw std::runtime_error(std::to_string(i));
      return i * i;
    };
    const auto until = [&](std::uint64_t last) {
      seen.clear();
      in_parallel(1000, {jobs, [&](std::uint64_t done) { reported = done; }}, work,
                  [&](std::uint64_t i, std::uint64_t square) {
                    seen.push_back(square);
                    return i < last;
                  });
    };
    until(299);
    CHECK(seen.size() == 300);
    CHECK(reported == 300);
    for (std::uint64_t i = 0; i < seen.size(); ++i) CHECK(seen[i] == i * i);
    CHECK_THROWS_WITH(until(1000), "300");
    CHECK(seen.size() == 300);
  }
}

}  // namespace
}  // namespace locksim
