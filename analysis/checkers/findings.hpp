#pragma once

#include "analysis/result.hpp"

namespace locksim::checkers {

// Collects a run's violations and lost locks into its result, in bounded memory.
class Findings {
 public:
  // Its place among the violations. Absent if it is not kept there.
  using Handle = std::optional<std::size_t>;

  Findings(Result& result, std::size_t most) : result_(result), most_(most) {}

  Handle add(Violation violation);
  void end(Handle handle, std::optional<TrueTime> at) {
    if (handle) result_.violations[*handle].until = at;
  }
  Metrics& metrics() { return result_.metrics; }

 private:
  Result& result_;
  std::size_t most_;
  std::array<std::size_t, finding_kinds.size()> counts_{};
  std::vector<std::string_view> causes_seen_;
};

}  // namespace locksim::checkers
