#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/distribution.hpp"
#include "sim/time.hpp"

namespace locksim {

inline constexpr std::size_t most_samples = 500'000;

struct SampleOptions {
  std::string column;            // A name in the header, or a number from 1.
  std::optional<Duration> unit;  // Of bare numbers. The header may give it instead: "pause_ms".
  std::string weight;            // The column that says how often each value was measured.
  // For `import`: a column of dates is passed over, and messages speak of flags and quote nothing from
  // the file, whose titles may name hosts.
  bool importing = false;
};

struct SampleColumn {
  std::vector<sim::WeightedSample> samples;
  std::string passed_over;  // A sentence on the rows that gave no sample, if there were any.
};

// Reads measurements as people save them: one a line, or a column of a CSV file.
// Throws InputError, which names `source`, the line and the cause.
SampleColumn read_sample_column(std::string_view content, std::string_view source,
                                const SampleOptions& options = {});
// The values alone.
std::vector<Duration> read_samples(std::string_view content, std::string_view source,
                                   const SampleOptions& options = {});

// Throws LimitExceeded above most_samples.
void check_sample_count(std::size_t count);

}  // namespace locksim
