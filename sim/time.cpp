#include "sim/time.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>

namespace locksim {
namespace {

struct Unit {
  Duration size;
  std::string_view name;
};

std::string without_trailing_zeros(std::string number) {
  if (number.find('.') == std::string::npos) return number;
  number.erase(number.find_last_not_of('0') + 1);
  if (number.back() == '.') number.pop_back();
  return number;
}

}  // namespace

std::string exact_text(Duration duration) {
  if (duration < 0s) return "-" + exact_text(-duration);
  for (const Unit unit : {Unit{24h, "d"}, Unit{1h, "h"}, Unit{1min, "m"}}) {
    if (duration > 1min && duration % unit.size == 0s)
      return fmt::format("{}{}", duration / unit.size, unit.name);
  }
  if (duration >= 1s || duration == 0s) {
    return without_trailing_zeros(fmt::format("{}.{:09}", duration / 1s, (duration % 1s).count())) + "s";
  }
  for (const Unit unit : {Unit{1ms, "ms"}, Unit{1us, "us"}}) {
    if (duration % unit.size == 0s) return fmt::format("{}{}", duration / unit.size, unit.name);
  }
  return fmt::format("{}ns", duration.count());
}

std::string rounded_text(Duration duration) {
  if (duration < 0s) return "-" + rounded_text(-duration);
  if (duration == 0s) return "0 s";
  constexpr std::array<Unit, 6> units{
      {{24h, "d"}, {1h, "h"}, {1s, "s"}, {1ms, "ms"}, {1us, "us"}, {1ns, "ns"}}};
  Unit unit = units.back();
  for (const Unit candidate : units) {
    // The margin keeps 999.9 ms from showing as 1000 ms.
    if (duration + candidate.size / 2000 >= candidate.size) {
      unit = candidate;
      break;
    }
  }
  const double value = static_cast<double>(duration.count()) / static_cast<double>(unit.size.count());
  const int decimals = (value < 10 ? 1 : 0) + (value < 100 ? 1 : 0);
  return fmt::format("{} {}", without_trailing_zeros(fmt::format("{:.{}f}", value, decimals)), unit.name);
}

}  // namespace locksim
