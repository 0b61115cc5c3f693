#pragma once

#include <cstdint>

#include "analysis/metrics/histogram.hpp"

namespace locksim {

// What one run measured, or several runs merged. All integers, so merging is exact.
struct Metrics {
  // Summed.
  std::uint64_t requests = 0;  // Acquires begun.
  std::uint64_t grants = 0;
  std::uint64_t cached_grants = 0;    // Of the grants.
  std::uint64_t failed_acquires = 0;  // Timed out, found busy or failed fast.
  std::uint64_t failed_attempts = 0;  // Tries within an acquire that the library repeated.
  std::uint64_t unfinished_waits = 0;
  std::uint64_t overtakes = 0;  // Grants made while an earlier, conflicting request still waited.
  std::uint64_t overlaps = 0;   // Grants made while a conflicting client was in its critical section.
  std::uint64_t lost_updates = 0;
  std::uint64_t stalls = 0;  // Longer than lock.max_stall.
  std::uint64_t completed_rounds = 0;
  std::uint64_t failed_rounds = 0;
  std::uint64_t accepted_writes = 0;
  std::uint64_t refused_writes = 0;
  std::uint64_t refused_reads = 0;
  std::uint64_t token_regressions = 0;  // Write grants whose token was not above the lock's last.
  std::uint64_t acquire_requests = 0;   // Sent to servers in order to acquire.
  std::uint64_t watches = 0;
  std::uint64_t wake_ups = 0;
  std::uint64_t child_listings = 0;
  std::uint64_t elections = 0;  // Won after time zero.
  std::uint64_t expiries = 0;
  std::uint64_t skipped_faults = 0;
  std::uint64_t messages = 0;
  std::uint64_t events = 0;
  // Summed, in microseconds so that a long sweep cannot overflow.
  std::uint64_t simulated_us = 0;
  std::uint64_t waiting_us = 0;  // Over all clients.
  std::uint64_t wanted_us = 0;   // The time that availability is a share of: the run's length.
  std::uint64_t stalled_us = 0;  // Of that, in outages, each by its weight.

  // The largest.
  std::uint64_t longest_queue = 0;    // Waiters for one lock.
  std::uint64_t ephemeral_nodes = 0;  // Lock nodes or keys on one server at once.
  Duration longest_stall{};
  Duration longest_overlap{};
  Duration longest_wait{};  // Whether it ended in a grant, a failure, a crash or not at all.

  // Pooled.
  Histogram acquire;  // Every wait, however it ended. One that is still open at the end counts at its age.
  Histogram hold;

  // Summed. The first three are unknown if there are uncounted runs.
  std::uint64_t lost_locks = 0;  // Grants that a healthy holder lost.
  std::uint64_t duplicate_jobs = 0;
  std::uint64_t missed_jobs = 0;
  std::uint64_t due_jobs = 0;
  std::uint64_t uncounted_runs = 0;  // Read from a checkpoint or a shard that lacks those figures.

  void merge(const Metrics& other);
};

}  // namespace locksim
