// The file of `run --trace`.
#include <sstream>

#include "analysis/debug/trace/query.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_trace(std::string_view input) {
  std::istringstream one{std::string(input)}, other{std::string(input)};
  TraceReader first(one, "one", {}), second(other, "other", {});
  const TraceDifference difference = first_difference(first, second, true);
  LOCKSIM_ASSERT(!difference.first && !difference.second);
}
