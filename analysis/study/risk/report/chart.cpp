#include "analysis/study/risk/report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/report/page/escape.hpp"
#include "analysis/study/risk/episodes/sizes.hpp"
#include "analysis/study/risk/wording.hpp"

namespace locksim::risk {
namespace {

constexpr double panel_width = 330, plot_left = 62, plot_right = 312, plot_top = 72, plot_bottom = 322,
                 chart_height = 372;
constexpr std::array colours{"#c24e00", "#007a59", "#0066a3", "#a3417c",
                             "#6b6b00", "#444444", "#6a3fb5", "#b3261e"};
// Lines are told apart by their marks as well as by colour.
constexpr std::array marks{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0z",
                           "m-3.5 -3.5h7v7h-7z",
                           "m0 -5l4.5 8h-9z",
                           "m0 -5l5 5l-5 5l-5 -5z",
                           "m0 5l4.5 -8h-9z",
                           "m-4 -4l9 4l-9 4z",
                           "m4 -4l-9 4l9 4z",
                           "m-4 -4h8l-8 8h8z"};

struct LogScale {
  double low, high;  // Powers of ten.
  double from, to;

  double operator()(double value) const {
    return from + (to - from) * std::clamp((std::log10(value) - low) / (high - low), 0.0, 1.0);
  }
};

std::string label(double x, double y, std::string_view anchor, std::string_view text,
                  std::string_view more = {}) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor, more,
                     page::markup_text(text));
}

std::string mark(double x, double y, std::size_t line, bool filled) {
  const char* colour = colours[line % colours.size()];
  return fmt::format(R"(<path d="M{:.1f} {:.1f}{}" stroke="{}" stroke-width="1.5" fill="{}"/>)", x, y,
                     marks[line % marks.size()], colour, filled ? colour : "#fff");
}

double ttl_of(const Json& row) { return row.at("ttl_s"); }

std::string grid(const std::vector<const Json*>& rows, const LogScale& across, const LogScale& up) {
  std::string svg;
  const int step = static_cast<int>(std::ceil((up.high - up.low) / 8));
  for (int power = static_cast<int>(up.low); power <= static_cast<int>(up.high); power += step) {
    const double value = std::pow(10, power);
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#ddd"/>)", plot_left, up(value), plot_right);
    svg += label(plot_left - 5, up(value) + 4, "end",
                 power > 5 || power < -4 ? fmt::format("1e{}", power) : amount_text(value));
  }
  std::set<double> ttls;
  for (const Json* row : rows) ttls.insert(ttl_of(*row));
  double free_from = 0;
  for (const double ttl : ttls) {
    if (across(ttl) < free_from) continue;
    svg += fmt::format(R"(<path d="M{:.1f} {}v5" stroke="#555"/>)", across(ttl), plot_bottom);
    svg += label(across(ttl), plot_bottom + 18, "middle", rounded_text(to_duration(ttl)));
    free_from = across(ttl) + 40;
  }
  return svg + label((plot_left + plot_right) / 2, plot_bottom + 38, "middle", "TTL");
}

std::string panel(const std::vector<const Json*>& rows, const std::vector<std::string>& protocols,
                  std::size_t measure) {
  double least = HUGE_VAL, most = 0;
  for (const Json* row : rows) {
    const Figure figure = *figure_in(*row, measure);
    least = std::min(least, figure.estimate ? std::max(figure.low, *figure.estimate / 10) : figure.high);
    most = std::max(most, figure.high);
  }
  const LogScale across{std::log10(ttl_of(*rows.front())) - 0.08, std::log10(ttl_of(*rows.back())) + 0.08,
                        plot_left, plot_right};
  const LogScale up{std::floor(std::log10(least) - 0.1), std::ceil(std::log10(most)), plot_bottom, plot_top};
  std::string svg = grid(rows, across, up);
  for (std::size_t line = 0; line < protocols.size(); ++line) {
    std::string curve, bars, points;
    bool joined = false;
    for (const Json* row : rows) {
      if (row->at("protocol") != protocols[line]) continue;
      const Figure figure = *figure_in(*row, measure);
      // Points that coincide would hide each other.
      const double x = across(ttl_of(*row)) +
                       5 * (static_cast<double>(line) - static_cast<double>(protocols.size() - 1) / 2);
      const double y = up(figure.estimate.value_or(figure.high));
      if (figure.estimate) {
        curve += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', x, y);
        bars += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, up(figure.low), up(figure.high));
      } else {
        bars += fmt::format("M{:.1f} {:.1f}v15l-3 -4m3 4l3 -4", x, y);
      }
      joined = figure.estimate.has_value();
      points += mark(x, y, line, joined);
    }
    svg += fmt::format(R"(<path d="{}{}" fill="none" stroke="{}" stroke-width="1.5"/>{})", curve, bars,
                       colours[line % colours.size()], points);
  }
  return svg;
}

}  // namespace

std::string ttl_chart(const std::vector<const Json*>& unsorted) {
  std::vector<std::string> protocols;
  for (const Json* row : unsorted) {
    if (std::ranges::count(protocols, row->at("protocol").get<std::string>()) == 0)
      protocols.push_back(row->at("protocol"));
  }
  std::vector<const Json*> rows = unsorted;
  std::ranges::stable_sort(rows, {}, [](const Json* row) { return ttl_of(*row); });
  constexpr std::array<std::pair<std::size_t, std::string_view>, 3> panels{
      {{index(Property::mutual_exclusion), "Two holders: incidents a year"},
       {index(Property::data_integrity), "Damaged data: incidents a year"},
       {measure::downtime_s, "Downtime: seconds a year"}}};
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" font-family="system-ui, sans-serif" font-size="12" )"
      R"(fill="#222"><rect width="100%" height="100%" fill="#fff"/>)",
      panel_width * panels.size(), chart_height);
  for (std::size_t line = 0; line < protocols.size(); ++line) {
    const double x = plot_left + 120 * static_cast<double>(line);
    svg += mark(x, 20, line, true) + label(x + 10, 24, "start", protocols[line]);
  }
  for (std::size_t i = 0; i < panels.size(); ++i) {
    svg += fmt::format(
        R"svg(<g transform="translate({} 0)">{}{}</g>)svg", panel_width * static_cast<double>(i),
        label(plot_left, plot_top - 16, "start", panels[i].second, R"( font-size="14" font-weight="600")"),
        panel(rows, protocols, panels[i].first));
  }
  return svg + "</svg>";
}

}  // namespace locksim::risk
