#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/random.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// A value that was measured `count` times, such as one bucket of a histogram.
struct WeightedSample {
  Duration value{};
  std::int64_t count = 1;
};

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
  // Draws exactly as if each value were listed `count` times. `remark` says what the source had besides.
  static Distribution weighted(std::vector<WeightedSample> values, std::string remark = {});

  Duration draw(Random& random) const { return shape_ == Shape::constant ? first_ : draw_varying(random); }

  Shape shape() const { return shape_; }
  Duration lowest() const;
  Duration median() const;
  Duration highest() const;
  // Sorted, and without regard to their weights. Empty for other shapes.
  std::span<const Duration> sample_values() const;
  // How many measurements the samples stand for. 0 for other shapes.
  std::int64_t sample_count() const;
  // The measurement that has `rank` others before it in sorted order.
  Duration sample_at(std::int64_t rank) const;
  // What a result should say of the samples' source, such as the rows that were passed over. Often empty.
  std::string_view remark() const;
  // With every duration multiplied by `factor`.
  Distribution scaled(double factor) const;
  // As a scenario file writes it, with samples inlined: "samples([1ms x 90, 4ms])".
  std::string text() const;

 private:
  struct Samples;

  Distribution(Shape shape, Duration first, Duration second, double parameter);
  Duration draw_varying(Random& random) const;

  Shape shape_ = Shape::constant;
  Duration first_{};
  Duration second_{};
  double parameter_ = 0;  // Lognormal's sigma, or Pareto's shape.
  std::shared_ptr<const Samples> samples_;
};

}  // namespace locksim::sim
