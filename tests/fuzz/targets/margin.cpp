// One --require of `audit`.
#include "analysis/study/audit/requirement.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_margin(std::string_view input) {
  if (!fits_command_line(input)) return;
  static const audit::Battery battery = audit::standard_battery(protocols::built_in_protocols());
  const audit::Requirement requirement = audit::Requirement::parse(input, battery);
  LOCKSIM_ASSERT(requirement.up_to.value_or(0s) >= 0s && requirement.up_to <= max_duration);
  // With no runs, nothing is shown to be harmless.
  LOCKSIM_ASSERT(!requirement.judge({}).met);
}
