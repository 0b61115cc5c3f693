#include "analysis/study/risk/report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/study/risk/wording.hpp"
#include "analysis/study/sweep/wording.hpp"

namespace locksim::risk {
namespace {

using Cell = TextTable::Cell;

constexpr std::array briefly{index(Property::mutual_exclusion), index(Property::data_integrity),
                             index(Property::progress), measure::downtime_s};

std::string title_of(std::size_t measure) {
  return measure == measure::downtime_s ? "downtime (s)" : sweep::words_of(measure_name(measure));
}

bool never_holds(const Json& row, std::size_t measure) {
  const Json& names = row.at("never_holds");
  return std::find(names.begin(), names.end(), Json(measure_name(measure))) != names.end();
}

Style style_of(const Figure& figure, std::size_t measure) {
  return figure.estimate && measure < properties.size() ? Style::bad : Style::plain;
}

}  // namespace

Listing overview_of(const Json& study) {
  constexpr std::array shown{index(Property::mutual_exclusion), index(Property::data_integrity),
                             index(Property::progress), measure::lost_locks, measure::downtime_s};
  Listing listing{{"a year"}};
  for (const std::size_t measure : shown) listing.header.push_back(title_of(measure));
  for (const Json& row : study.at("rows")) {
    if (row.at("status") != "ok") continue;
    std::vector<Cell>& cells = listing.rows.emplace_back(1, label_of(row));
    for (const std::size_t measure : shown) {
      const std::optional<Figure> figure = figure_in(row, measure);
      cells.push_back(!figure ? Cell("-")
                              : Cell(never_holds(row, measure) ? "all the time" : figure_text(*figure),
                                     style_of(*figure, measure)));
    }
  }
  return listing;
}

Listing figures_of(const Json& row) {
  Listing listing{{"", "a year (95% interval)", "", "unseen, at most"}};
  for (std::size_t measure = 0; measure < measure::unrecovered; ++measure) {
    const std::optional<Figure> figure = figure_in(row, measure);
    if (!figure) continue;
    const std::string words = never_holds(row, measure)        ? "all the time"
                              : measure == measure::downtime_s ? downtime_words(*figure)
                                                               : incidents_words(*figure);
    listing.rows.push_back({title_of(measure),
                            figure_text(*figure),
                            {words, style_of(*figure, measure)},
                            {figure->estimate ? "+" + amount_text(figure->unseen) : "", Style::dim}});
  }
  return listing;
}

Listing causes_of(const Json& row, double least_share) {
  Listing listing{{"cause of", "share", "a year", "what happens"}};
  Json causes = row.at("causes");
  for (const Json& cause : row.value("lost_lock_causes", Json::array())) causes.push_back(cause);
  for (const Json& cause : causes) {
    const double share = cause.at("share");
    if (share < least_share) continue;
    const std::vector<std::string> faults = cause.at("faults");
    const std::string file =
        cause.at("file").is_null() ? "" : " Saved as " + cause["file"].get<std::string>() + ".";
    listing.rows.push_back({sweep::words_of(cause.at("property").get<std::string>()),
                            share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share),
                            amount_text(*figure_from(cause.at("incidents_per_year")).estimate),
                            fmt::format("{}: {} ({}){}", faults.empty() ? "no fault" : sweep::joined(faults),
                                        cause.at("finding").get<std::string>(),
                                        cause.at("mechanism").get<std::string>(), file)});
  }
  return listing;
}

Listing sensitivities_of(const Json& row, double least_factor) {
  Listing listing{{"if halved, doubled"}};
  for (const std::size_t measure : briefly) listing.header.push_back(title_of(measure));
  const Json& all = row.at("sensitivity");
  for (std::size_t i = 0; i + 1 < all.size(); i += 2) {
    std::vector<Cell> cells{fmt::format("the {} of {}", all[i].at("change").get<std::string>(),
                                        all[i].at("source").get<std::string>())};
    double largest = 1;
    for (const std::size_t measure : briefly) {
      const std::optional<double> now = figure_in(row, measure)->estimate;
      double moved = 1;
      const auto text = [&](const Json& changed) -> std::string {
        const std::optional<Figure> figure = figure_in(changed, measure);
        if (!figure) return "?";
        moved = std::max(
            {moved, now ? *figure->estimate / *now : least_factor, now.value_or(0) / *figure->estimate});
        return amount_text(*figure->estimate);
      };
      const std::string halved = text(all[i]), doubled = text(all[i + 1]);
      cells.emplace_back(!now && doubled == "?" ? "" : fmt::format("{}, {}", halved, doubled),
                         moved >= 1.25 ? Style::bold : Style::dim);
      largest = std::max(largest, moved);
    }
    if (largest >= least_factor) listing.rows.push_back(std::move(cells));
  }
  return listing;
}

std::string effort_text(const Json& study, const Json& row) {
  const std::string episodes = counted(row.at("runs"), "episode");
  if (row.at("stopped_at") == "budget") return episodes + ", until the budget ran out";
  return fmt::format("{}, until every interval was within {:g}%", episodes,
                     100 * study.at("precision").get<double>());
}

}  // namespace locksim::risk
