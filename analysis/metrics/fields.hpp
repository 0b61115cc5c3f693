#pragma once

// The fields of Metrics, by how they merge. Checkpoints and shards store them under these names.

#include <array>
#include <string_view>

#include "analysis/metrics/metrics.hpp"

namespace locksim::metric_fields {

template <class T>
struct Field {
  std::string_view name;
  T Metrics::* member;
};

inline constexpr auto summed = std::to_array<Field<std::uint64_t>>({
    {"requests", &Metrics::requests},
    {"grants", &Metrics::grants},
    {"cached_grants", &Metrics::cached_grants},
    {"failed_acquires", &Metrics::failed_acquires},
    {"failed_attempts", &Metrics::failed_attempts},
    {"unfinished_waits", &Metrics::unfinished_waits},
    {"overtakes", &Metrics::overtakes},
    {"overlaps", &Metrics::overlaps},
    {"lost_updates", &Metrics::lost_updates},
    {"stalls", &Metrics::stalls},
    {"completed_rounds", &Metrics::completed_rounds},
    {"failed_rounds", &Metrics::failed_rounds},
    {"accepted_writes", &Metrics::accepted_writes},
    {"refused_writes", &Metrics::refused_writes},
    {"refused_reads", &Metrics::refused_reads},
    {"token_regressions", &Metrics::token_regressions},
    {"acquire_requests", &Metrics::acquire_requests},
    {"watches", &Metrics::watches},
    {"wake_ups", &Metrics::wake_ups},
    {"child_listings", &Metrics::child_listings},
    {"elections", &Metrics::elections},
    {"expiries", &Metrics::expiries},
    {"skipped_faults", &Metrics::skipped_faults},
    {"messages", &Metrics::messages},
    {"events", &Metrics::events},
    {"simulated_us", &Metrics::simulated_us},
    {"waiting_us", &Metrics::waiting_us},
    {"wanted_us", &Metrics::wanted_us},
    {"stalled_us", &Metrics::stalled_us},
    {"lost_locks", &Metrics::lost_locks},
    {"duplicate_jobs", &Metrics::duplicate_jobs},
    {"missed_jobs", &Metrics::missed_jobs},
    {"due_jobs", &Metrics::due_jobs},
    {"uncounted_runs", &Metrics::uncounted_runs},
});

inline constexpr auto largest_counts = std::to_array<Field<std::uint64_t>>({
    {"longest_queue", &Metrics::longest_queue},
    {"ephemeral_nodes", &Metrics::ephemeral_nodes},
});

inline constexpr auto longest_times = std::to_array<Field<Duration>>({
    {"longest_stall", &Metrics::longest_stall},
    {"longest_overlap", &Metrics::longest_overlap},
    {"longest_wait", &Metrics::longest_wait},
});

inline constexpr auto pooled = std::to_array<Field<Histogram>>({
    {"acquire", &Metrics::acquire},
    {"hold", &Metrics::hold},
});

static_assert(sizeof(Metrics) == (summed.size() + largest_counts.size()) * sizeof(std::uint64_t) +
                                     longest_times.size() * sizeof(Duration) +
                                     pooled.size() * sizeof(Histogram),
              "a field of Metrics is missing from these lists");

}  // namespace locksim::metric_fields
