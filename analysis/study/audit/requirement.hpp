#pragma once

#include "analysis/study/audit/margins.hpp"

namespace locksim::audit {

struct Judged {
  std::string requirement;
  bool met = false;
  std::string found;
};

// "pause:holder>5s": up to that size, the attack breaks neither mutual exclusion nor the data.
struct Requirement {
  std::string text, attack;
  std::optional<Duration> up_to;  // Absent for every size tried.

  // Throws InputError.
  static Requirement parse(std::string_view text, const Battery& battery);
  // Only runs that showed the attack to be harmless can meet it.
  Judged judge(std::span<const Search> searches) const;
};

}  // namespace locksim::audit
