#pragma once

#include "analysis/report/page/picture.hpp"

namespace locksim::page {

// Gives a recorded picture its headline, its story, and the part to open on unless that is `given`.
void frame(Picture& picture, const std::optional<Interval>& given);

}  // namespace locksim::page
