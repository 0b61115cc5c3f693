// A line with the arguments of samples(...), then the file.
#include "tests/fuzz/target.hpp"
#include "values/distribution_text.hpp"

void locksim::fuzz::feed_samples(std::string_view input) {
  const std::string call = "samples(" + std::string(take_line(input)) + ")";
  const sim::Distribution samples =
      parse_distribution(call, [input](std::string_view) { return std::string(input); });
  LOCKSIM_ASSERT(samples.lowest() >= -max_duration && samples.highest() <= max_duration);
}
