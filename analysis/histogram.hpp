#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/time.hpp"

namespace locksim {

// Durations in buckets under 1% wide. Integer counts, so merging is exact and its order does not matter.
class Histogram {
 public:
  void add(Duration value);
  void merge(const Histogram& other);

  std::uint64_t count() const;
  // By nearest rank, and never outside the smallest and largest values added. Absent when empty.
  std::optional<Duration> quantile(double fraction) const;
  std::optional<Duration> max() const;

 private:
  std::vector<std::pair<std::uint32_t, std::uint64_t>> buckets_;  // Sorted by bucket; none is empty.
  Duration min_{}, max_{};
};

}  // namespace locksim
