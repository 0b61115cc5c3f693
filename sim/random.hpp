#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/hash.hpp"
#include "sim/time.hpp"

namespace locksim::sim {

// A SplitMix64 stream. All randomness in a run comes through here, and is the same on every machine.
// Make one draw per statement: compilers evaluate arguments in different orders.
class Random {
 public:
  using result_type = std::uint64_t;

  Random() = default;
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  // A stream that depends only on this one's position and the name. It does not advance this one.
  Random named(std::string_view name) const { return Random(fold(state_, hash_text(name))); }
  Random numbered(std::uint64_t number) const { return Random(fold(state_, scramble(number))); }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() { return scramble(state_ += 0x9e3779b97f4a7c15U); }

  // Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  Duration between(Duration low, Duration high) { return Duration(between(low.count(), high.count())); }
  // 0 to size - 1.
  std::size_t below(std::size_t size) {
    return static_cast<std::size_t>(between(0, static_cast<std::int64_t>(size) - 1));
  }
  // In [0, 1).
  double fraction() { return static_cast<double>((*this)() >> 11U) * 0x1p-53; }
  bool chance(double probability);
  // Mean 1.
  double exponential();
  // Mean 0, standard deviation 1.
  double normal();

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_ = 0;
};

// Values that are worked out side by side.
inline constexpr std::uint32_t batch_size = 8;
template <class T>
using Batch = std::array<T, batch_size>;

// Built from IEEE arithmetic alone, because libm's last bits differ between machines.
double portable_exp(double x);
double portable_log(double x);
Batch<double> portable_exps(const Batch<double>& xs);

}  // namespace locksim::sim
