#pragma once

#include <string>

#include "analysis/study/risk/figure.hpp"

namespace locksim::risk {

// To two digits: "0.025", "1,200", "3.1e-07".
std::string amount_text(double amount);
// "once in 40 years", "12 times a year".
std::string how_often(double a_year);
// "0.025 (0.019 to 0.031)", or "under 0.004".
std::string figure_text(const Figure& figure);
// "about once in 40 years", "none found: less than once in 250 years".
std::string incidents_words(const Figure& figure);
// "about 3 minutes a year".
std::string downtime_words(const Figure& figure);

}  // namespace locksim::risk
