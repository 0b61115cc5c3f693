#include "importers/tally.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace locksim::importers {
namespace {

Duration rounded_up(Duration value) {
  Duration step = 1ns;
  while (value >= 100 * step) step *= 10;
  return (value + step - 1ns) / step * step;
}

}  // namespace

void Tally::add(Duration value, std::int64_t count) {
  LOCKSIM_ASSERT(value >= 0s && count >= 0);
  if (count == 0) return;
  if (count > 1'000'000'000'000'000 - count_) throw InputError("there are more than 1e15 measurements");
  count_ += count;
  sum_ns_ += static_cast<double>(value.count()) * static_cast<double>(count);
  tail_[value] += count;
  if (tail_.size() <= exact_values) return;
  body_[rounded_up(tail_.begin()->first)] += tail_.begin()->second;
  tail_.erase(tail_.begin());
}

void Tally::add(const Tally& other, int divisor) {
  const double sum_ns = sum_ns_ + other.sum_ns_ / divisor;
  for (const auto& [value, count] : other.counts()) add(value / divisor, count);
  sum_ns_ = sum_ns;
}

Tally::Counts Tally::counts() const {
  Counts all = tail_;
  // Rounding must not carry a value into the tail.
  for (const auto& [value, count] : body_) all[std::min(value, tail_.begin()->first)] += count;
  return all;
}

sim::Distribution Tally::distribution() const {
  std::vector<sim::WeightedSample> samples;
  for (const auto& [value, count] : counts()) samples.push_back({value, count});
  return sim::Distribution::weighted(std::move(samples));
}

}  // namespace locksim::importers
