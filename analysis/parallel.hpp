#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

namespace locksim {

struct ParallelOptions {
  unsigned jobs = 0;  // Threads; 0 is one for each core.
  // Told how many results have been consumed, after each. Never called concurrently.
  std::function<void(std::uint64_t done)> progress;
};

namespace detail {

// How far the work may run ahead of the oldest result that is not yet consumed.
std::size_t window(const ParallelOptions& options);
void in_parallel(std::uint64_t count, const ParallelOptions& options,
                 const std::function<void(std::uint64_t)>& work,
                 const std::function<bool(std::uint64_t)>& consume);

}  // namespace detail

// Behaves as this loop does, whatever the number of threads:
//
//   for (i = 0; i < count; ++i) if (!consume(i, work(i))) break;
//
// Calls of `work` overlap, and some may be made beyond a break; their results and errors are dropped. Calls
// of `consume` come one at a time and in order, on any of the threads.
template <class Work, class Consume>
void in_parallel(std::uint64_t count, const ParallelOptions& options, Work work, Consume consume) {
  using Value = std::invoke_result_t<Work, std::uint64_t>;
  std::vector<std::optional<Value>> slots(std::min<std::uint64_t>(count, detail::window(options)));
  detail::in_parallel(
      count, options, [&](std::uint64_t i) { slots[i % slots.size()].emplace(work(i)); },
      [&](std::uint64_t i) -> bool { return consume(i, std::move(*slots[i % slots.size()])); });
}

}  // namespace locksim
