// One --require of `advise`.
#include "analysis/study/advice/condition.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_require(std::string_view input) {
  if (!fits_command_line(input)) return;
  const advice::Condition condition = advice::Condition::parse(input);
  LOCKSIM_ASSERT(condition.yearly || condition.property.has_value() != (condition.metric != nullptr));
  LOCKSIM_ASSERT(!condition.limit_text().empty());
}
