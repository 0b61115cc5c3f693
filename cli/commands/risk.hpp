#pragma once

// What risk and merge share.

#include "analysis/study/risk/report/data.hpp"
#include "cli/command.hpp"

namespace locksim::cli {

// Everything that the flags ask for of a finished study. Throws InputError if no row has figures.
void write_risk(const Arguments& arguments, const risk::Json& study);

}  // namespace locksim::cli
