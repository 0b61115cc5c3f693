#include "sim/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <utility>

#include "sim/error.hpp"

namespace locksim::sim {
namespace {

constexpr double normal_p99 = 2.3263478740408408;
constexpr std::int64_t fewest_in_tail = 10;
constexpr std::int64_t most_measurements = 1'000'000'000'000'000;

Duration times(Duration duration, double factor) {
  constexpr auto cap = static_cast<double>(max_duration.count());
  return Duration(
      static_cast<std::int64_t>(std::clamp(static_cast<double>(duration.count()) * factor, -cap, cap)));
}

Duration lengthened(Duration stored) {
  constexpr Duration most = max_duration / Distribution::stretch;
  return std::clamp(stored, -most, most) * Distribution::stretch;
}

std::string lengthened_text(Duration stored) {
  constexpr Duration year = max_duration / Distribution::stretch;
  if (stored <= year) return exact_text(lengthened(stored));
  if (stored % year == 0s) return fmt::format("{}y", stored / year);
  return fmt::format("{}y{}", stored / year, exact_text(lengthened(stored % year)));
}

}  // namespace

struct Distribution::Samples {
  std::vector<Duration> values;
  std::vector<std::int64_t> up_to;  // The sum of the counts up to and including each value.
  std::string remark;
  std::optional<Duration> tail_above;

  std::int64_t count(std::size_t index) const { return up_to[index] - (index == 0 ? 0 : up_to[index - 1]); }
};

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
  std::vector<WeightedSample> once(values.size());
  std::transform(values.begin(), values.end(), once.begin(), [](Duration d) { return WeightedSample{d}; });
  return weighted(std::move(once));
}

Distribution Distribution::weighted(std::vector<WeightedSample> values, std::string remark) {
  std::erase_if(values, [](const WeightedSample& sample) { return sample.count == 0; });
  if (values.empty()) throw InputError("samples(...) needs at least one duration");
  std::sort(values.begin(), values.end(), [](const WeightedSample& a, const WeightedSample& b) {
    return std::pair(a.value, a.count) < std::pair(b.value, b.count);
  });
  Samples all{.remark = std::move(remark)};
  std::int64_t total = 0;
  for (const auto& [value, count] : values) {
    if (count < 0 || count > most_measurements - total)
      throw InputError("the weights in samples(...) cannot be negative, or add up to more than 1e15");
    all.values.push_back(value);
    all.up_to.push_back(total += count);
  }
  Distribution result(Shape::samples, values.front().value, values.back().value, 0);
  result.samples_ = std::make_shared<const Samples>(std::move(all));
  return result;
}

Distribution Distribution::with_tail(Duration threshold) const {
  LOCKSIM_ASSERT(shape_ == Shape::samples);
  if (threshold <= 0s) throw InputError("the tail of samples(...) must begin above 0");
  Samples all = *samples_;
  std::int64_t count = 0;
  double logs = 0;
  for (std::size_t i = 0; i < all.values.size(); ++i) {
    if (all.values[i] <= threshold) continue;
    count += all.count(i);
    logs += static_cast<double>(all.count(i)) * portable_log(seconds(all.values[i]) / seconds(threshold));
  }
  if (count < fewest_in_tail) {
    throw InputError(fmt::format("only {} of the samples lie above {}, and a tail needs {} to be fitted to",
                                 count, exact_text(threshold), fewest_in_tail));
  }
  all.tail_above = threshold;
  Distribution result = *this;
  // This is Hill's estimator, the Pareto shape of the greatest likelihood.
  result.parameter_ = static_cast<double>(count) / logs;
  result.samples_ = std::make_shared<const Samples>(std::move(all));
  return result;
}

Distribution Distribution::stretched() const {
  Distribution result(Shape::stretched, {}, {}, 0);
  result.inner_ = std::make_shared<const Distribution>(*this);
  return result;
}

Distribution Distribution::cut_at(Duration limit) const {
  LOCKSIM_ASSERT(lowest() < limit);
  Distribution result(Shape::cut, {}, limit, 0);
  result.inner_ = std::make_shared<const Distribution>(*this);
  return result;
}

Distribution::Parameters Distribution::parameters() const {
  return {first_, second_, parameter_, samples_ ? samples_->tail_above : std::nullopt};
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
    case Shape::constant:
      return first_;
    default:
      return draw_composed(random);
  }
}

void Distribution::draw(Random& random, Batch<Duration>& batch) const {
  // This copy can stay in a register.
  Random stream = random;
  if (shape_ == Shape::lognormal) {
    Batch<double> logs;
    for (double& log : logs) log = parameter_ * stream.normal();
    const Batch<double> factors = portable_exps(logs);
    for (std::size_t i = 0; i < batch_size; ++i) batch[i] = times(first_, factors[i]);
  } else {
    for (Duration& each : batch) each = draw(stream);
  }
  random = stream;
}

[[gnu::noinline]] Duration Distribution::draw_composed(Random& random) const {
  if (shape_ == Shape::stretched) return lengthened(inner_->draw(random));
  if (shape_ == Shape::cut) {
    Duration drawn = inner_->draw(random);
    while (std::chrono::abs(drawn) >= second_) drawn = inner_->draw(random);
    return drawn;
  }
  const Duration sample = sample_at(random.between(0, sample_count() - 1));
  const std::optional<Duration> threshold = samples_->tail_above;
  if (!threshold || sample <= *threshold) return sample;
  return times(*threshold, portable_exp(random.exponential() / parameter_));
}

Duration Distribution::lowest() const {
  if (inner_) return shape_ == Shape::cut ? inner_->lowest() : lengthened(inner_->lowest());
  if (samples_ && samples_->tail_above) return std::min(first_, *samples_->tail_above);
  return shape_ == Shape::exponential || shape_ == Shape::lognormal ? 0s : first_;
}

Duration Distribution::median() const {
  // A cut takes little away, as a rule, so this is near enough for it.
  if (inner_) return shape_ == Shape::cut ? inner_->median() : lengthened(inner_->median());
  if (shape_ == Shape::uniform) return (first_ + second_) / 2;
  if (shape_ == Shape::exponential) return times(first_, std::numbers::ln2);
  if (shape_ == Shape::pareto) return times(first_, portable_exp(std::numbers::ln2 / parameter_));
  if (shape_ == Shape::samples) return sample_at(sample_count() / 2);
  return first_;
}

Duration Distribution::highest() const {
  if (inner_)
    return shape_ == Shape::cut ? std::min(inner_->highest(), second_) : lengthened(inner_->highest());
  const bool bounded =
      shape_ == Shape::constant || shape_ == Shape::uniform || (samples_ && !samples_->tail_above);
  return bounded ? second_ : max_duration;
}

std::span<const Duration> Distribution::sample_values() const {
  return samples_ ? std::span<const Duration>(samples_->values) : std::span<const Duration>();
}

std::int64_t Distribution::sample_count() const { return samples_ ? samples_->up_to.back() : 0; }

Duration Distribution::sample_at(std::int64_t rank) const {
  LOCKSIM_ASSERT(rank >= 0 && rank < sample_count());
  const std::vector<std::int64_t>& up_to = samples_->up_to;
  return samples_->values[std::upper_bound(up_to.begin(), up_to.end(), rank) - up_to.begin()];
}

std::string_view Distribution::remark() const { return samples_ ? samples_->remark : std::string_view(); }

Distribution Distribution::scaled(double factor) const {
  LOCKSIM_ASSERT(factor > 0 && shape_ != Shape::cut);
  if (shape_ == Shape::stretched) return inner_->scaled(factor).stretched();
  const auto scale = [factor](Duration d) {
    return d > 0s ? std::max(times(d, factor), 1ns) : times(d, factor);
  };
  if (shape_ == Shape::lognormal) return lognormal(scale(first_), scale(second_));
  if (shape_ != Shape::samples) return {shape_, scale(first_), scale(second_), parameter_};
  std::vector<WeightedSample> values(samples_->values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = {scale(samples_->values[i]), samples_->count(i)};
  const Distribution result = weighted(std::move(values), samples_->remark);
  return samples_->tail_above ? result.with_tail(scale(*samples_->tail_above)) : result;
}

std::string Distribution::text() const {
  LOCKSIM_ASSERT(shape_ != Shape::cut);
  return shape_ == Shape::stretched ? inner_->text(lengthened_text) : text(exact_text);
}

std::string Distribution::text(std::string (*write)(Duration)) const {
  switch (shape_) {
    case Shape::uniform:
      return fmt::format("uniform({}, {})", write(first_), write(second_));
    case Shape::exponential:
      return fmt::format("exp({})", write(first_));
    case Shape::lognormal:
      return fmt::format("lognormal({}, {})", write(first_), write(second_));
    case Shape::pareto:
      return fmt::format("pareto({}, {})", write(first_), parameter_);
    case Shape::samples: {
      std::string list;
      for (std::size_t i = 0; i < samples_->values.size(); ++i) {
        list += (i == 0 ? "" : ", ") + write(samples_->values[i]);
        if (samples_->count(i) > 1) list += fmt::format(" x {}", samples_->count(i));
      }
      const std::optional<Duration> tail = samples_->tail_above;
      return fmt::format("samples([{}]{})", list, tail ? ", tail=" + write(*tail) : "");
    }
    default:
      return write(first_);
  }
}

}  // namespace locksim::sim
