#pragma once

#include "analysis/report/page/picture.hpp"

namespace locksim::page {

// Adds the record to the log, and follows each message to its end.
void record_event(EventLog& log, const Plan& plan, const sim::Record& record);

}  // namespace locksim::page
