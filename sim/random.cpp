#include "sim/random.hpp"

#include <algorithm>
#include <bit>
#include <boost/random/bernoulli_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <numbers>

#include "sim/error.hpp"

namespace locksim::sim {

std::int64_t Random::between(std::int64_t low, std::int64_t high) {
  LOCKSIM_ASSERT(low <= high);
  return boost::random::uniform_int_distribution<std::int64_t>(low, high)(*this);
}

bool Random::chance(double probability) {
  return boost::random::bernoulli_distribution<>(probability)(*this);
}

double Random::exponential() { return boost::random::exponential_distribution<>()(*this); }

double Random::normal() { return boost::random::normal_distribution<>()(*this); }

namespace {

constexpr double largest_exponent = 700;

inline double exp_in_range(double x) {
  // x = k ln 2 + r, with |r| <= 0.35. Ten Taylor terms leave a relative error below 1e-11.
  const auto k = static_cast<std::int32_t>(x * std::numbers::log2e + 1024.5) - 1024;
  const double r = x - static_cast<double>(k) * std::numbers::ln2;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double high = 1.0 / 40320 + r * (1.0 / 362880);
  return (low + r4 * (middle + r4 * high)) *
         std::bit_cast<double>(std::uint64_t{static_cast<std::uint32_t>(k + 1023)} << 52U);
}

}  // namespace

double portable_exp(double x) { return exp_in_range(std::clamp(x, -largest_exponent, largest_exponent)); }

Batch<double> portable_exps(const Batch<double>& xs) {
  Batch<double> ys;
  // Loops this simple compile to vector instructions.
  for (std::size_t i = 0; i < batch_size; ++i) ys[i] = xs[i] > -largest_exponent ? xs[i] : -largest_exponent;
  for (double& y : ys) y = y < largest_exponent ? y : largest_exponent;
  for (double& y : ys) y = exp_in_range(y);
  return ys;
}

double portable_log(double x) {
  LOCKSIM_ASSERT(x >= 0x1p-1022);
  // x = m 2^k, with m in [1, 2), and ln m = 2 atanh((m - 1) / (m + 1)).
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const auto k = static_cast<std::int64_t>(bits >> 52U) - 1023;
  const auto m = std::bit_cast<double>((bits & 0xfffffffffffffU) | 0x3ff0000000000000U);
  const double s = (m - 1) / (m + 1);
  double sum = 0;
  for (int odd = 33; odd >= 1; odd -= 2) sum = sum * s * s + 1.0 / odd;
  return 2 * s * sum + static_cast<double>(k) * std::numbers::ln2;
}

}  // namespace locksim::sim
