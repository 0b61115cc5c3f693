#pragma once

#include <string>

#include "analysis/study/risk/report/data.hpp"

namespace locksim::risk {

// An SVG of the failures of safety and the downtime against the TTL, on log scales. The rows have figures,
// and differ only in protocol and TTL.
std::string ttl_chart(const std::vector<const Json*>& rows);

}  // namespace locksim::risk
