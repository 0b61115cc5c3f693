#include "sim/draws.hpp"

#include <utility>

namespace locksim::sim {

Duration Draws::draw_ahead(Sum sum) {
  if (std::exchange(interrupted_, false) || sum.size() != 1) {
    Duration total{};
    for (const Distribution& part : sum) total += part.draw(random_);
    return total;
  }
  before_batch_ = random_;
  sum.front().draw(random_, ahead_);
  taken_ = 1;
  return ahead_.front();
}

Random& Draws::interrupt(Sum sum) {
  if (taken_ < batch_size) {
    random_ = before_batch_;
    for (std::uint32_t i = 0; i < taken_; ++i) sum.front().draw(random_);
    taken_ = batch_size;
  }
  interrupted_ = true;
  return random_;
}

}  // namespace locksim::sim
