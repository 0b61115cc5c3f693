#include "analysis/metrics/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/error.hpp"

namespace locksim {
namespace {

using Unit = Metric::Unit;
using Across = Metric::Across;
using Parts = Metric::Parts;
using M = Metrics;

constexpr double second_us = 1e6;
constexpr double month_us = 30 * 86400 * second_us;

template <std::uint64_t M::* field>
constexpr Metric count(std::string_view name, std::string_view help, Across across = Across::sum) {
  return {name, Unit::count, across, help, [](const M& m) { return std::optional<double>(m.*field); }};
}

// It is absent if some of the runs come from a file that lacks it.
template <std::uint64_t M::* field>
constexpr Metric newer_count(std::string_view name, std::string_view help) {
  return {name, Unit::count, Across::sum, help,
          [](const M& m) { return m.uncounted_runs == 0 ? std::optional<double>(m.*field) : std::nullopt; }};
}

// It is absent unless a job fell due.
template <std::uint64_t M::* field>
constexpr Metric job_count(std::string_view name, std::string_view help) {
  return {name, Unit::count, Across::sum, help, [](const M& m) {
            return m.due_jobs > 0 && m.uncounted_runs == 0 ? std::optional<double>(m.*field) : std::nullopt;
          }};
}

// It is absent unless something was counted in `evidence`.
template <Duration M::* field, std::uint64_t M::* evidence>
constexpr Metric longest(std::string_view name, std::string_view help) {
  return {name, Unit::seconds, Across::largest, help,
          [](const M& m) { return m.*evidence > 0 ? std::optional(seconds(m.*field)) : std::nullopt; }};
}

constexpr Metric percentile(std::string_view name, Histogram M::* histogram, double fraction,
                            std::string_view help) {
  return {name, Unit::seconds, Across::percentile, help, nullptr, histogram, fraction};
}

constexpr Metric ratio(std::string_view name, Unit unit, Parts (*parts)(const M&), std::string_view help,
                       double scale = 1) {
  return {name, unit, Across::ratio, help, nullptr, nullptr, 0, parts, scale};
}

template <std::uint64_t M::* top, std::uint64_t M::* bottom>
Parts per(const M& m) {
  return {m.*top, m.*bottom};
}

Parts working_time(const M& m) { return {m.wanted_us - m.stalled_us, m.wanted_us}; }
Parts failed_acquires(const M& m) { return {m.failed_acquires, m.failed_acquires + m.grants}; }

constexpr std::array table{
    count<&M::grants>("grants", "Acquires that returned the lock."),
    count<&M::overlaps>("overlaps", "Grants made while a conflicting client was in its critical section."),
    count<&M::lost_updates>("lost_updates", "Accepted writes that rested on a read no longer current."),
    count<&M::refused_writes>("refused_writes", "Writes that the resource's guard refused."),
    percentile("acquire_p50_s", &M::acquire, 0.5,
               "Median time to acquire. A wait that failed, or is still open at the end, counts at its age."),
    percentile("acquire_p99_s", &M::acquire, 0.99, "The same, at the 99th percentile."),
    longest<&M::longest_wait, &M::requests>("longest_wait_s", "The longest wait, however it ended."),
    longest<&M::longest_stall, &M::requests>(
        "longest_stall_s", "The longest that a running client waited for a lock under which nobody worked."),
    count<&M::unfinished_waits>("unfinished_waits",
                                "Waits still open at the end, with the rounds that are queued behind them."),
    count<&M::skipped_faults>("skipped_faults",
                              "Firings of a fault whose role had nobody or whose step never came."),
    count<&M::messages>("messages", "Messages sent from time zero on."),
    count<&M::events>("events", "Events simulated from time zero on."),

    percentile("acquire_p90_s", &M::acquire, 0.9, "Time to acquire, at the 90th percentile."),
    percentile("acquire_p999_s", &M::acquire, 0.999, "Time to acquire, at the 99.9th percentile."),
    percentile("hold_p50_s", &M::hold, 0.5, "Median time in the critical section."),
    percentile("hold_p99_s", &M::hold, 0.99, "The same, at the 99th percentile."),
    longest<&M::longest_overlap, &M::grants>("longest_overlap_s", "The longest overlap."),
    count<&M::stalls>("stalls", "Stalls longer than `lock.max_stall`."),
    ratio("availability", Unit::share, working_time,
          "The share of time outside outages, in which clients are held up for longer than "
          "`lock.outage_after`."),
    ratio("throughput", Unit::number, per<&M::completed_rounds, &M::simulated_us>,
          "Completed rounds a second.", second_us),
    ratio("failure_rate", Unit::share, failed_acquires,
          "Of the acquires that returned, the share that timed out, found the lock busy or failed fast."),
    ratio("mean_queue", Unit::number, per<&M::waiting_us, &M::simulated_us>,
          "Clients waiting, over all locks, averaged over time."),
    count<&M::longest_queue>("longest_queue", "The most clients waiting for one lock.", Across::largest),
    count<&M::overtakes>("overtakes", "Grants made while an earlier, conflicting request still waited."),
    ratio("requests_per_acquire", Unit::number, per<&M::acquire_requests, &M::grants>,
          "Requests sent to servers in order to acquire, for each grant."),
    ratio("wake_ups_per_acquire", Unit::number, per<&M::wake_ups, &M::grants>, "Wake-ups for each grant."),
    ratio("overlaps_per_acquire", Unit::number, per<&M::overlaps, &M::grants>, "Overlaps for each grant."),
    ratio("overlaps_per_month", Unit::number, per<&M::overlaps, &M::simulated_us>,
          "Overlaps in 30 days, if all of them were like the run.", month_us),
    ratio("lost_updates_per_acquire", Unit::number, per<&M::lost_updates, &M::grants>,
          "Lost updates for each grant."),
    ratio("lost_updates_per_month", Unit::number, per<&M::lost_updates, &M::simulated_us>,
          "Lost updates in 30 days, if all of them were like the run.", month_us),

    count<&M::requests>("acquires", "Acquires begun."),
    count<&M::failed_acquires>("failed_acquires",
                               "Acquires that timed out, found the lock busy or failed fast."),
    count<&M::failed_attempts>("failed_attempts", "Tries within an acquire that the library repeated."),
    count<&M::cached_grants>("cached_grants",
                             "Grants taken from the client's cache while the service was down."),
    count<&M::completed_rounds>("completed_rounds", "Rounds that ran to their end."),
    count<&M::failed_rounds>("failed_rounds", "Rounds that ended early."),
    count<&M::accepted_writes>("accepted_writes", "Writes that the resource accepted."),
    count<&M::refused_reads>("refused_reads", "Reads that the resource's guard refused."),
    count<&M::token_regressions>("token_regressions",
                                 "Write grants whose token was not above the lock's last."),
    count<&M::acquire_requests>("acquire_requests", "Requests sent to servers in order to acquire."),
    count<&M::watches>("watches", "Watches set."),
    count<&M::wake_ups>("wake_ups", "Times that a watch woke a waiter."),
    count<&M::child_listings>("child_listings", "Listings of a lock's queue."),
    count<&M::ephemeral_nodes>("ephemeral_nodes", "The most lock nodes or keys on one server at once.",
                               Across::largest),
    count<&M::elections>("elections", "Elections won after time zero."),
    count<&M::expiries>("expiries", "Keys, sessions or leases that expired."),
    Metric{"simulated_s", Unit::seconds, Across::sum, "Simulated time.",
           [](const M& m) { return std::optional(static_cast<double>(m.simulated_us) / second_us); }},
    newer_count<&M::lost_locks>("lost_locks", "Grants that a healthy holder lost."),
    job_count<&M::due_jobs>("due_jobs",
                            "Jobs that fell due. Without any, this and the next two have no data."),
    job_count<&M::duplicate_jobs>("duplicate_jobs", "Effects of a job beyond its first."),
    job_count<&M::missed_jobs>("missed_jobs", "Jobs that never took effect, and that no client will do now."),
};

}  // namespace

std::optional<double> Metric::value(const Metrics& metrics) const {
  if (across == Across::percentile) {
    const auto time = (metrics.*histogram).quantile(fraction);
    return time ? std::optional(seconds(*time)) : std::nullopt;
  }
  if (across == Across::ratio) {
    const auto [top, bottom] = parts(metrics);
    if (bottom == 0) return std::nullopt;
    return scale * static_cast<double>(top) / static_cast<double>(bottom);
  }
  return read(metrics);
}

std::string Metric::text(std::optional<double> figure) const {
  if (!figure) return "-";
  if (unit == Unit::share) return percent_text(*figure);
  if (unit != Unit::seconds) return number_text(*figure);
  // A sum of simulated time can be more than a Duration holds.
  if (*figure > seconds(max_duration)) return number_text(*figure / seconds(24h)) + " d";
  return rounded_text(Duration(std::llround(*figure * 1e9)));
}

std::span<const Metric> metric_table() { return table; }

const Metric* find_metric(std::string_view name) {
  const auto found = std::find_if(table.begin(), table.end(), [&](const Metric& m) {
    return m.name == name || (m.unit == Unit::seconds && m.name.substr(0, m.name.size() - 2) == name);
  });
  return found == table.end() ? nullptr : &*found;
}

const Metric& metric(std::string_view name) {
  const Metric* found = find_metric(name);
  LOCKSIM_ASSERT(found != nullptr);
  return *found;
}

std::string number_text(double number) {
  return std::abs(number) < 100 ? fmt::format("{:.3g}", number) : fmt::format("{:.0f}", number);
}

std::string percent_text(double share) {
  int digits = 3;
  for (double gap = 1 - share; gap > 0 && gap < 0.01; gap *= 10) ++digits;
  return fmt::format("{:.{}g}%", 100 * share, digits);
}

}  // namespace locksim
