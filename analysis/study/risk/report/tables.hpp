#pragma once

// What the terminal and the page both show.

#include "analysis/report/text_table.hpp"
#include "analysis/study/risk/report/data.hpp"

namespace locksim::risk {

struct Listing {
  std::vector<std::string> header;
  std::vector<std::vector<TextTable::Cell>> rows;
};

// One line for each of the study's rows.
Listing overview_of(const Json& study);

// These are of a row that has figures.
Listing figures_of(const Json& row);
// Of each property, the causes that make up at least that share.
Listing causes_of(const Json& row, double least_share);
// Only the changes that move some figure by at least that factor.
Listing sensitivities_of(const Json& row, double least_factor);
// "4,200 episodes, until every interval was within 30%."
std::string effort_text(const Json& study, const Json& row);

}  // namespace locksim::risk
