#pragma once

// Scenarios whose yearly figures are known from a formula, or can be counted in plain runs.

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "analysis/parallel.hpp"
#include "analysis/study/risk/episodes/sizes.hpp"
#include "analysis/study/risk/risk.hpp"
#include "protocols/registry.hpp"
#include "tests/support/play.hpp"

namespace locksim::risk::cases {

inline constexpr std::size_t two_holders = index(Property::mutual_exclusion);
inline constexpr std::size_t stalls = index(Property::progress);

inline Risk assess_text(std::string_view toml, std::string_view protocol, const Options& options = {},
                        test::Overrides overrides = {}) {
  return assess(test::scenario(toml, overrides), *test::plan(toml, protocol, overrides).protocol, options);
}

struct Known {
  std::string name, toml;
  std::size_t measure = 0;
  double a_year = 0;
};

// Independent crashes, each repaired after an exponential hour. The quorum is lost when one of n - k + 1
// running servers crashes while k - 1 are down, and it stays lost for 30 s if none of the k comes back
// sooner.
inline Known lost_quorum(int servers, double a_year) {
  const int down = servers / 2 + 1;
  const double ways = servers == 3 ? 6 : 30, repair_y = 3600 / year_s, lasts = std::exp(-down * 30.0 / 3600);
  const double crashes = std::pow(a_year / ways / lasts / std::pow(repair_y, down - 1), 1.0 / down);
  return {fmt::format("quorum of {}", servers),
          fmt::format(R"toml(
    cluster.servers = {}
    clients = [{{think = "exp(2s)"}}]
    faults = [{{kind = "crash", target = "each-server", every = "exp({:.5f}y)", for = "exp(1h)"}}]
  )toml",
                      servers, 1 / crashes),
          stalls, a_year};
}

// Redlock does not renew, so a holder that pauses for longer than the TTL lets the other client in. The share
// of the time in which a client holds is taken from a run without faults.
inline Known pareto_pause(double a_year) {
  const std::string load = R"toml(
    lock.ttl = "20s"
    clients = [{count = 2, hold = "100ms", think = "exp(1s)"}]
  )toml";
  double held_s = 0;
  for (const GrantRecord& grant : test::play(test::plan(load, "redlock", {"duration=1h"})).grants)
    held_s += seconds(grant.ended.value_or(grant.granted) - grant.granted);
  const double chance = a_year / (year_s / 10 * held_s / 3600);
  return {"Pareto pause",
          load + fmt::format(R"toml(
    faults = [{{kind = "pause", target = "each-client", every = "exp(10s)", for = "pareto({:.9f}s, 4)"}}]
  )toml",
                             20 * std::pow(chance, 0.25)),
          two_holders, a_year};
}

inline constexpr std::string_view single_faults = R"toml(
  lock.ttl = "4s"
  clients = [{count = 2, hold = "1s", think = "exp(2s)"}]
  faults = [{kind = "pause", target = "each-client", every = "exp(5m)", for = "pareto(1s, 1.5)"}]
)toml";
inline constexpr std::string_view fault_pairs = R"toml(
  lock = {ttl = "4s", max_stall = "15s"}
  cluster.servers = 3
  clients = [{count = 2, hold = "1s", think = "exp(2s)"}]
  faults = [{kind = "crash", target = "each-server", every = "exp(30m)", for = "exp(2m)"}]
)toml";
// ZooKeeper and etcd renew, so a long hold does harm only when its holder is cut off as well.
inline constexpr std::string_view long_holds = R"toml(
  lock.ttl = "4s"
  clients = [{count = 2, hold = "pareto(200ms, 1.5)", think = "exp(2s)"}]
  faults = [{kind = "partition", target = "each-client", every = "exp(5m)", for = "8s"}]
)toml";
inline constexpr std::string_view long_draws = R"toml(
  lock.ttl = "4s"
  network = {latency = "pareto(1ms, 1.4)", loss = "3%"}
  disk.fsync = "pareto(5ms, 1.3)"
  clients = [{count = 2, hold = "1s", think = "exp(2s)"}]
)toml";

// Counts in plain runs, each of which is one observation. Their first minutes are left out.
inline std::array<Figure, measure::unrecovered> count_plainly(std::string_view toml,
                                                              std::string_view protocol,
                                                              std::uint64_t hours) {
  const Plan plan = test::plan(toml, protocol, {"duration=66m"});
  const TrueTime from(6min);
  Amounts sums{}, squares{};
  const auto count = [&](std::uint64_t seed) {
    const Result result =
        evaluate(plan, seed, {.violations = std::numeric_limits<std::size_t>::max(), .play_on = false});
    Amounts amounts{};
    std::array<TrueTime, properties.size()> last;
    last.fill(TrueTime(-1h));
    for (const Violation& violation : result.violations) {
      TrueTime& before = last[index(violation.property)];
      if (violation.at >= from) {
        amounts[index(violation.property)] += violation.at - before >= 1min ? 1 : 0;
        amounts[measure::lost_updates] += violation.property == Property::data_integrity ? 1 : 0;
      }
      before = std::max(before, violation.until.value_or(TrueTime(plan.duration)));
    }
    for (const Violation& loss : result.losses) amounts[measure::lost_locks] += loss.at >= from ? 1 : 0;
    for (const Outage& outage : result.outages)
      amounts[measure::downtime_s] +=
          outage.weight * std::max(0.0, seconds(outage.until - std::max(outage.since, from)));
    return amounts;
  };
  in_parallel(hours, {}, count, [&](std::uint64_t /*seed*/, const Amounts& amounts) {
    for (std::size_t m = 0; m < measure::count; ++m) {
      sums[m] += amounts[m];
      squares[m] += amounts[m] * amounts[m];
    }
    return true;
  });
  std::array<Figure, measure::unrecovered> figures;
  const auto n = static_cast<double>(hours);
  for (std::size_t m = 0; m < figures.size(); ++m) {
    const double mean = sums[m] / n, error = 1.96 * std::sqrt((squares[m] / n - mean * mean) / (n - 1));
    figures[m] = mean > 0 ? Figure{8760 * mean, 8760 * std::max(0.0, mean - error), 8760 * (mean + error)}
                          : Figure{{}, 0, 8760 * 3 / n};
  }
  return figures;
}

inline bool overlap(const Figure& a, const Figure& b) { return a.low <= b.high && b.low <= a.high; }

}  // namespace locksim::risk::cases
