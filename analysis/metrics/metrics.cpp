#include "analysis/metrics/metrics.hpp"

#include <algorithm>

#include "analysis/metrics/fields.hpp"

namespace locksim {

void Metrics::merge(const Metrics& other) {
  for (const auto& field : metric_fields::summed) this->*field.member += other.*field.member;
  const auto keep_larger = [&](const auto& field) {
    this->*field.member = std::max(this->*field.member, other.*field.member);
  };
  for (const auto& field : metric_fields::largest_counts) keep_larger(field);
  for (const auto& field : metric_fields::longest_times) keep_larger(field);
  for (const auto& field : metric_fields::pooled) (this->*field.member).merge(other.*field.member);
}

}  // namespace locksim
