#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/random.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// A duration that is drawn anew each time. Cheap to copy. No draw exceeds max_duration.
class Distribution {
 public:
  enum class Shape : std::uint8_t { constant, uniform, exponential, lognormal, pareto, samples };

  Distribution() = default;
  Distribution(Duration constant) : first_(constant), second_(constant) {}

  // These throw InputError on parameters that make no distribution.
  static Distribution uniform(Duration low, Duration high);
  static Distribution exponential(Duration mean);
  static Distribution lognormal(Duration median, Duration p99);
  static Distribution pareto(Duration minimum, double shape);
  static Distribution samples(std::vector<Duration> values);

  Duration draw(Random& random) const { return shape_ == Shape::constant ? first_ : draw_varying(random); }

  Shape shape() const { return shape_; }
  Duration lowest() const;
  Duration median() const;
  Duration highest() const;
  // Sorted. Empty for other shapes.
  std::span<const Duration> sample_values() const;
  // With every duration multiplied by `factor`.
  Distribution scaled(double factor) const;
  // As a scenario file writes it, with samples inlined: "samples([1ms, 4ms])".
  std::string text() const;

 private:
  Distribution(Shape shape, Duration first, Duration second, double parameter);
  Duration draw_varying(Random& random) const;

  Shape shape_ = Shape::constant;
  Duration first_{};
  Duration second_{};
  double parameter_ = 0;  // Lognormal's sigma, or Pareto's shape.
  std::shared_ptr<const std::vector<Duration>> samples_;
};

}  // namespace locksim::sim
