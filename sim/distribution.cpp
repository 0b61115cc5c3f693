#include "sim/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "sim/error.hpp"

namespace locksim::sim {
namespace {

constexpr double normal_p99 = 2.3263478740408408;

Duration times(Duration duration, double factor) {
  constexpr auto cap = static_cast<double>(max_duration.count());
  return Duration(
      static_cast<std::int64_t>(std::clamp(static_cast<double>(duration.count()) * factor, -cap, cap)));
}

}  // namespace

Distribution::Distribution(Shape shape, Duration first, Duration second, double parameter)
    : shape_(shape), first_(first), second_(second), parameter_(parameter) {}

Distribution Distribution::uniform(Duration low, Duration high) {
  if (low > high) throw InputError("uniform(low, high) needs low <= high");
  return {Shape::uniform, low, high, 0};
}

Distribution Distribution::exponential(Duration mean) {
  if (mean <= 0s) throw InputError("exp(mean) needs a mean above 0");
  return {Shape::exponential, mean, mean, 0};
}

Distribution Distribution::lognormal(Duration median, Duration p99) {
  if (median <= 0s || p99 < median) throw InputError("lognormal(median, p99) needs 0 < median <= p99");
  const double ratio = static_cast<double>(p99.count()) / static_cast<double>(median.count());
  return {Shape::lognormal, median, p99, portable_log(ratio) / normal_p99};
}

Distribution Distribution::pareto(Duration minimum, double shape) {
  const bool valid = minimum > 0s && shape > 0 && shape <= 1e6;
  if (!valid) throw InputError("pareto(minimum, shape) needs both above 0, and a shape of at most 1000000");
  return {Shape::pareto, minimum, minimum, shape};
}

Distribution Distribution::samples(std::vector<Duration> values) {
  if (values.empty()) throw InputError("samples(...) needs at least one duration");
  std::sort(values.begin(), values.end());
  Distribution result(Shape::samples, values.front(), values.back(), 0);
  result.samples_ = std::make_shared<const std::vector<Duration>>(std::move(values));
  return result;
}

Duration Distribution::draw_varying(Random& random) const {
  switch (shape_) {
    case Shape::lognormal:
      return times(first_, portable_exp(parameter_ * random.normal()));
    case Shape::uniform:
      return random.between(first_, second_);
    case Shape::exponential:
      return times(first_, random.exponential());
    case Shape::pareto:
      return times(first_, portable_exp(random.exponential() / parameter_));
    case Shape::samples:
      return (*samples_)[random.below(samples_->size())];
    case Shape::constant:
      break;
  }
  return first_;
}

Duration Distribution::lowest() const {
  return shape_ == Shape::exponential || shape_ == Shape::lognormal ? 0s : first_;
}

Duration Distribution::median() const {
  if (shape_ == Shape::uniform) return (first_ + second_) / 2;
  if (shape_ == Shape::exponential) return times(first_, std::numbers::ln2);
  if (shape_ == Shape::pareto) return times(first_, portable_exp(std::numbers::ln2 / parameter_));
  if (shape_ == Shape::samples) return (*samples_)[samples_->size() / 2];
  return first_;
}

Duration Distribution::highest() const {
  const bool bounded = shape_ == Shape::constant || shape_ == Shape::uniform || shape_ == Shape::samples;
  return bounded ? second_ : max_duration;
}

std::span<const Duration> Distribution::sample_values() const {
  return samples_ ? std::span<const Duration>(*samples_) : std::span<const Duration>();
}

Distribution Distribution::scaled(double factor) const {
  LOCKSIM_ASSERT(factor > 0);
  const auto scale = [factor](Duration d) {
    return d > 0s ? std::max(times(d, factor), 1ns) : times(d, factor);
  };
  if (shape_ == Shape::lognormal) return lognormal(scale(first_), scale(second_));
  if (shape_ != Shape::samples) return {shape_, scale(first_), scale(second_), parameter_};
  std::vector<Duration> values = *samples_;
  for (Duration& value : values) value = scale(value);
  return samples(std::move(values));
}

std::string Distribution::text() const {
  switch (shape_) {
    case Shape::uniform:
      return fmt::format("uniform({}, {})", exact_text(first_), exact_text(second_));
    case Shape::exponential:
      return fmt::format("exp({})", exact_text(first_));
    case Shape::lognormal:
      return fmt::format("lognormal({}, {})", exact_text(first_), exact_text(second_));
    case Shape::pareto:
      return fmt::format("pareto({}, {})", exact_text(first_), parameter_);
    case Shape::samples: {
      std::string list;
      for (const Duration value : *samples_) list += (list.empty() ? "" : ", ") + exact_text(value);
      return fmt::format("samples([{}])", list);
    }
    case Shape::constant:
      break;
  }
  return exact_text(first_);
}

}  // namespace locksim::sim
