#include "analysis/study/sweep/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/study/sweep/precision.hpp"
#include "analysis/study/sweep/wording.hpp"

namespace locksim::sweep {
namespace {

bool any_row(const Sweep& sweep, const auto& test) {
  return std::any_of(sweep.rows.begin(), sweep.rows.end(), test);
}

std::string rate_text(const Row& row, std::string_view rate, double alpha) {
  const auto interval = row.summary.interval(rate, alpha);
  if (!interval) return "-";
  return estimate_text(metric(rate).unit, *metric(rate).value(row.summary.metrics), *interval);
}

// "12 #3": their number in all the runs, and the lowest seed.
TextTable::Cell losses_cell(const Row& row) {
  const std::optional<std::uint64_t> seed = row.summary.losses.violated.seed;
  const std::string count = metric_text(row, "lost_locks");
  if (!seed) return count;
  return {fmt::format("{} #{}", count, *seed), Style::warning};
}

std::string rates_text(const Sweep& sweep, const Screen& screen) {
  const RowHeads heads(sweep, false);
  const double alpha = alpha_of(sweep.design);
  const bool losses = any_row(sweep, [](const Row& row) { return row.summary.losses.violated.runs > 0; });
  const bool jobs = sweep.has_jobs();
  std::vector<std::string> titles{"overlaps a grant",
                                  jobs ? "duplicate, missed jobs" : "lost updates a grant", "availability",
                                  "exposure"};
  if (losses) titles.insert(titles.end() - 1, "lost locks");
  TextTable table;
  table.add_header(heads.titles(titles));
  for (const Row& row : sweep.rows) {
    if (!row.ok()) continue;
    Cells cells = heads.cells(row);
    cells.emplace_back(rate_text(row, "overlaps_per_acquire", alpha));
    cells.emplace_back(jobs ? fmt::format("{}, {} of {}", metric_text(row, "duplicate_jobs"),
                                          metric_text(row, "missed_jobs"), metric_text(row, "due_jobs"))
                            : rate_text(row, "lost_updates_per_acquire", alpha));
    cells.emplace_back(rate_text(row, "availability", alpha));
    if (losses) cells.push_back(losses_cell(row));
    cells.emplace_back(metric_text(row, "simulated_s") + ", " + counted(row.summary.metrics.grants, "grant"));
    table.add_row(std::move(cells));
  }
  return wrap(
             "Rates within these runs. Their intervals assume that no run is far worse than those seen. For "
             "rates a "
             "year, under faults at their real frequencies, use `locksim risk`.",
             screen.width) +
         '\n' + table.render(screen);
}

}  // namespace

std::string chances_text(const Sweep& sweep, const Screen& screen) {
  const bool idle = any_row(sweep, [](const Row& row) { return row.summary.without_grant.runs > 0; });
  const bool unsettled = any_row(sweep, [](const Row& row) { return row.summary.unsettled.runs > 0; });
  std::vector<Property> shown{Property::mutual_exclusion, Property::data_integrity, Property::progress};
  if (any_row(sweep,
              [](const Row& row) { return row.summary.outcome(Property::consensus).violated.runs > 0; })) {
    shown.push_back(Property::consensus);
  }
  std::vector<std::string> titles;
  if (sweep.design.precision) titles.emplace_back("runs");
  if (idle) titles.emplace_back("no grant");
  if (unsettled) titles.emplace_back("unsettled");
  for (const Property property : shown) titles.push_back(words_of(name(property)));
  titles.insert(titles.end(), {"longest stall", "acquire p99"});

  const RowHeads heads(sweep, true);
  TextTable table;
  table.add_header(heads.titles(titles));
  for (const Row& row : sweep.rows) {
    Cells cells = heads.cells(row);
    if (row.ok()) {
      if (sweep.design.precision) cells.emplace_back(with_commas(row.summary.runs));
      if (idle) cells.emplace_back(with_commas(row.summary.without_grant.runs));
      if (unsettled) cells.emplace_back(with_commas(row.summary.unsettled.runs));
      for (const Property property : shown)
        cells.push_back(chance_cell(row, property, alpha_of(sweep.design)));
      for (const char* figure : {"longest_stall_s", "acquire_p99_s"})
        cells.emplace_back(metric_text(row, figure));
    } else {
      cells.emplace_back("no figures", Style::warning);
    }
    table.add_row(std::move(cells));
  }
  const std::string seeds = sweep.design.precision
                                ? fmt::format("from seed {} on until within ±{}", sweep.design.seeds.first,
                                              percent_text(*sweep.design.precision))
                                : "on " + seeds_text(sweep.design.seeds);
  return wrap(fmt::format("The chance of a violation in one run, {}, with its 95% interval and # the lowest "
                          "failing seed.",
                          seeds),
              screen.width) +
         '\n' + table.render(screen);
}

std::string sweep_text(const Sweep& sweep, const Replay& replay, const Screen& screen) {
  return title_text(sweep, screen) + chances_text(sweep, screen) + '\n' + rates_text(sweep, screen) +
         notes_text(sweep, screen) + replays_text(sweep, replay, screen);
}

}  // namespace locksim::sweep
