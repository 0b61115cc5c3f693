#include "analysis/metrics/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/error.hpp"

namespace locksim {
namespace {

// Each power of two has 128 buckets. Checkpoints and shards store bucket numbers.
constexpr unsigned precision_bits = 7;

std::uint32_t bucket_of(Duration value) {
  const auto count = static_cast<std::uint64_t>(value.count());
  const unsigned shift = std::max<unsigned>(std::bit_width(count), precision_bits + 1) - precision_bits - 1;
  return (shift << precision_bits) + static_cast<std::uint32_t>(count >> shift);
}

Duration middle_of(std::uint32_t bucket) {
  const unsigned shift = std::max(bucket >> precision_bits, 1U) - 1;
  const std::int64_t low = static_cast<std::int64_t>(bucket - (shift << precision_bits)) << shift;
  return Duration(low + (std::int64_t{1} << shift) / 2);
}

// Counts into `bucket`, which lies at or after `from`, and returns its place.
Histogram::Buckets::iterator count_into(Histogram::Buckets& buckets, Histogram::Buckets::iterator from,
                                        std::uint32_t bucket, std::uint64_t count) {
  auto place = std::partition_point(from, buckets.end(), [&](const auto& b) { return b.first < bucket; });
  if (place == buckets.end() || place->first != bucket) place = buckets.emplace(place, bucket, 0);
  place->second += count;
  return place;
}

}  // namespace

Histogram::Histogram(Buckets buckets, Duration min, Duration max)
    : buckets_(std::move(buckets)), min_(min), max_(max) {
  if (buckets_.empty()) return;
  const auto disordered = [](const auto& a, const auto& b) { return a.first >= b.first; };
  if (min < 0s || max < min || buckets_.front().first != bucket_of(min) ||
      buckets_.back().first != bucket_of(max) ||
      std::adjacent_find(buckets_.begin(), buckets_.end(), disordered) != buckets_.end()) {
    throw InputError("a histogram's buckets do not match its smallest and largest values");
  }
}

void Histogram::add(Duration value) {
  LOCKSIM_ASSERT(value >= 0s);
  min_ = buckets_.empty() ? value : std::min(min_, value);
  max_ = std::max(max_, value);
  count_into(buckets_, buckets_.begin(), bucket_of(value), 1);
}

void Histogram::merge(const Histogram& other) {
  if (other.buckets_.empty()) return;
  min_ = buckets_.empty() ? other.min_ : std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  auto place = buckets_.begin();
  for (const auto& [bucket, count] : other.buckets_) place = count_into(buckets_, place, bucket, count);
}

std::uint64_t Histogram::count() const { return count_from(0s); }

std::uint64_t Histogram::count_from(Duration limit) const {
  if (limit > max_) return 0;
  const std::uint32_t first = bucket_of(std::max(limit, Duration{}));
  std::uint64_t total = 0;
  for (const auto& [bucket, count] : buckets_) total += bucket >= first ? count : 0;
  return total;
}

std::uint64_t Histogram::count_up_to(Duration limit) const {
  if (limit < min_) return 0;
  const std::uint32_t last = bucket_of(limit);
  std::uint64_t total = 0;
  for (const auto& [bucket, count] : buckets_) total += bucket <= last ? count : 0;
  return total;
}

std::optional<Duration> Histogram::quantile(double fraction) const {
  if (buckets_.empty()) return std::nullopt;
  const std::uint64_t total = count();
  // The margin keeps 0.07 of 100, which is 7.000000000000001, at rank 7.
  const auto rank =
      static_cast<std::uint64_t>(std::ceil(fraction * static_cast<double>(total) * (1 - 1e-14)));
  if (rank >= total) return max_;
  if (rank <= 1) return min_;
  std::uint64_t seen = 0;
  for (const auto& [bucket, count] : buckets_) {
    seen += count;
    if (seen >= rank) return std::clamp(middle_of(bucket), min_, max_);
  }
  return max_;
}

std::optional<Duration> Histogram::min() const {
  return buckets_.empty() ? std::nullopt : std::optional(min_);
}

std::optional<Duration> Histogram::max() const {
  return buckets_.empty() ? std::nullopt : std::optional(max_);
}

}  // namespace locksim
