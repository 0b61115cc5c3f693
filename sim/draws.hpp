#pragma once

#include <span>

#include "sim/distribution.hpp"

namespace locksim::sim {

// A random stream from which the same sum of distributions is drawn again and again. It draws a batch ahead,
// which is quicker, and gives exactly the values that single draws would.
class Draws {
 public:
  using Sum = std::span<const Distribution>;

  Draws() = default;
  explicit Draws(Random random) : random_(random) {}

  Duration next(Sum sum) { return taken_ < ahead_.size() ? ahead_[taken_++] : draw_ahead(sum); }
  // The stream as it stands after the last value that next() gave, for a draw of another kind.
  Random& interrupt(Sum sum);

 private:
  Duration draw_ahead(Sum sum);

  std::uint32_t taken_ = batch_size;
  // A stream that has just been interrupted is likely to be so again, and would waste a batch.
  bool interrupted_ = false;
  Random random_, before_batch_;
  Batch<Duration> ahead_{};
};

}  // namespace locksim::sim
