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
  using Buckets = std::vector<std::pair<std::uint32_t, std::uint64_t>>;

  Histogram() = default;
  // Restores a saved one. Throws InputError if the parts do not fit together.
  Histogram(Buckets buckets, Duration min, Duration max);

  void add(Duration value);
  void merge(const Histogram& other);

  std::uint64_t count() const;
  // By nearest rank, and never outside the smallest and largest values added. Absent when empty.
  std::optional<Duration> quantile(double fraction) const;
  std::optional<Duration> min() const;
  std::optional<Duration> max() const;
  // How many values may be at or above, or at or below, `limit`. Those in its own bucket count for both.
  std::uint64_t count_from(Duration limit) const;
  std::uint64_t count_up_to(Duration limit) const;
  const Buckets& buckets() const { return buckets_; }

 private:
  Buckets buckets_;  // Sorted by bucket; none is empty.
  Duration min_{}, max_{};
};

}  // namespace locksim
