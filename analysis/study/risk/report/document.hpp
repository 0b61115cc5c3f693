#pragma once

#include "analysis/report/document.hpp"
#include "analysis/study/risk/report/data.hpp"

namespace locksim::risk {

// The study may have `other_ttls`: more rows, for the chart alone.
Document risk_document(const Json& study);
// The figures of one row, their causes, and what they rest on.
void add_row(Document& document, const Json& row);

}  // namespace locksim::risk
