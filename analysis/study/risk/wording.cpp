#include "analysis/study/risk/wording.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "analysis/report/text.hpp"

namespace locksim::risk {

std::string amount_text(double amount) {
  if (amount < 99.5 || amount > 1e15) return fmt::format("{:.2g}", amount);
  const double unit = std::pow(10, std::floor(std::log10(amount)) - 1);
  return with_commas(static_cast<std::uint64_t>(std::llround(std::round(amount / unit) * unit)));
}

std::string how_often(double a_year) {
  if (a_year > 1.05) return amount_text(a_year) + " times a year";
  return a_year > 0.95 ? "once a year" : fmt::format("once in {} years", amount_text(1 / a_year));
}

std::string figure_text(const Figure& figure) {
  if (!figure.estimate) return "under " + amount_text(figure.high);
  return fmt::format("{} ({} to {})", amount_text(*figure.estimate), amount_text(figure.low),
                     amount_text(figure.high));
}

std::string incidents_words(const Figure& figure) {
  return figure.estimate ? "about " + how_often(*figure.estimate)
                         : "none found: less than " + how_often(figure.high);
}

std::string downtime_words(const Figure& figure) {
  const double time_s = figure.estimate.value_or(figure.high);
  constexpr std::array<std::pair<double, std::string_view>, 3> units{
      {{86400, "days"}, {3600, "hours"}, {60, "minutes"}}};
  std::pair<double, std::string_view> unit{1, "seconds"};
  for (const auto& larger : units) {
    if (time_s >= 2 * larger.first && larger.first > unit.first) unit = larger;
  }
  return fmt::format("{} {} {} a year", figure.estimate ? "about" : "none found: under",
                     amount_text(time_s / unit.first), unit.second);
}

}  // namespace locksim::risk
