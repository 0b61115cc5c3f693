#pragma once

#include <cstdint>
#include <map>

#include "sim/distribution.hpp"

namespace locksim::importers {

// Any number of durations in constant memory. The longest are kept exactly, since they are what breaks a
// lock. The others are rounded up to two digits.
class Tally {
 public:
  static constexpr std::size_t exact_values = 100;

  void add(Duration value, std::int64_t count = 1);
  void add(const Tally& other, int divisor = 1);

  std::int64_t count() const { return count_; }
  // These are exact, and 0 if nothing was added.
  Duration longest() const { return tail_.empty() ? Duration() : tail_.rbegin()->first; }
  double sum_s() const { return sum_ns_ / 1e9; }

  bool is_rounded() const { return !body_.empty(); }
  sim::Distribution distribution() const;

 private:
  using Counts = std::map<Duration, std::int64_t>;

  Counts counts() const;

  Counts tail_, body_;
  std::int64_t count_ = 0;
  double sum_ns_ = 0;
};

}  // namespace locksim::importers
