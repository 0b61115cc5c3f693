#pragma once

#include <memory>
#include <optional>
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
  enum class Shape : std::uint8_t {
    constant,
    uniform,
    exponential,
    lognormal,
    pareto,
    samples,
    stretched,
    cut
  };
  struct Parameters {
    Duration first{}, second{};  // As the scenario file gives them.
    double exponent = 0;         // Lognormal's sigma, or the shape of a Pareto distribution or a fitted tail.
    std::optional<Duration> tail_above;
  };
  // Gaps between faults may be longer than a Duration can hold. Such a one is stored this many times shorter.
  static constexpr std::int64_t stretch = 1000;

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
  // As that many draws in a row.
  void draw(Random& random, Batch<Duration>& batch) const;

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
  Parameters parameters() const;
  // What a stretched or cut distribution was made from.
  const Distribution& inner() const { return *inner_; }

  // Samples, in which those above the threshold give way to a Pareto tail that is fitted to them.
  // Throws InputError if they are too few.
  Distribution with_tail(Duration threshold) const;
  // With every duration `stretch` times as long. A draw still stops at max_duration, which no run outlasts.
  Distribution stretched() const;
  // It draws again until the draw's magnitude is below the limit. It has no text.
  Distribution cut_at(Duration limit) const;
  // With every duration multiplied by `factor`.
  Distribution scaled(double factor) const;
  // As a scenario file writes it, with samples inlined: "samples([1ms x 90, 4ms])".
  std::string text() const;

 private:
  struct Samples;

  Distribution(Shape shape, Duration first, Duration second, double parameter);
  Duration draw_varying(Random& random) const;
  Duration draw_composed(Random& random) const;
  std::string text(std::string (*write)(Duration)) const;

  Shape shape_ = Shape::constant;
  Duration first_{};
  Duration second_{};
  double parameter_ = 0;
  std::shared_ptr<const Samples> samples_;
  std::shared_ptr<const Distribution> inner_;
};

}  // namespace locksim::sim
