// The file of `audit --battery`.
#include "analysis/study/audit/battery.hpp"

#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_battery(std::string_view input) {
  static const protocols::Registry registry = protocols::built_in_protocols();
  for (const audit::Attack& attack : audit::read_battery(input, "fuzz", registry)) {
    LOCKSIM_ASSERT(!attack.faults_of(1s).empty());
    for (const Duration size : {Duration(0), max_duration}) LOCKSIM_ASSERT(!attack.text(size).empty());
  }
}
