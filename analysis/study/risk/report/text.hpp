#pragma once

#include "analysis/report/text.hpp"
#include "analysis/study/risk/report/data.hpp"

namespace locksim::risk {

// With a few rows, each in full. With more, a line for each.
std::string risk_text(const Json& study, const Screen& screen);

// The rows' problems and notes, each once, with the rows that it concerns unless that is all of them.
std::vector<std::string> notes_of(const Json& study);

}  // namespace locksim::risk
