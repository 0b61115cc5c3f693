#pragma once

#include <chrono>
#include <string>

namespace locksim {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;

// No setting or draw exceeds this, so sums of a hundred durations still fit in 64 bits.
inline constexpr Duration max_duration = 365 * 24h;

// Three kinds of time that do not mix. A node can read the first two only.
struct WallClock {};
struct MonotonicClock {};
struct TrueClock {};
using WallTime = std::chrono::time_point<WallClock, Duration>;
using MonotonicTime = std::chrono::time_point<MonotonicClock, Duration>;
using TrueTime = std::chrono::time_point<TrueClock, Duration>;

constexpr double seconds(Duration duration) { return static_cast<double>(duration.count()) / 1e9; }
constexpr double seconds(TrueTime time) { return seconds(time.time_since_epoch()); }

// Exact, as a scenario file writes it: "1500us", "2.5s", "2m".
std::string exact_text(Duration duration);
// Rounded for a reader: "4.13 ms", "9.3 s".
std::string rounded_text(Duration duration);

}  // namespace locksim
