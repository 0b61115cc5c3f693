#pragma once

#include "values/settings.hpp"

namespace locksim {

// A duration, or a call such as "exp(1s)" or "samples(pauses.csv, ms)". Throws InputError.
sim::Distribution parse_distribution(std::string_view text, const FileReader& files = {});
// The same, with durations of up to 1,000 years.
sim::Distribution parse_gaps(std::string_view text, const FileReader& files = {});

}  // namespace locksim
