#include "values/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

__extension__ using Wide = unsigned __int128;

// digits x 10^exponent, kept as text so that nothing is rounded before the unit is known.
struct Decimal {
  std::string digits;  // Without zeros at either end, so empty for 0.
  std::int64_t exponent = 0;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Says whether it is a minus. Word processors put in the longer two.
bool take_sign(std::string_view& text) {
  return !take(text, "+") && (take(text, "-") || take(text, "\u2212") || take(text, "\u2013"));
}

std::string take_digits(std::string_view& text) {
  std::string digits;
  while (!text.empty() && is_digit(text[0])) {
    digits += text[0];
    text.remove_prefix(text.size() > 2 && text[1] == '_' && is_digit(text[2]) ? 2 : 1);
  }
  return digits;
}

std::int64_t take_exponent(std::string_view& text) {
  std::string_view rest = text;
  if (!take(rest, "e") && !take(rest, "E")) return 0;
  const bool negative = take_sign(rest);
  const std::string digits = take_digits(rest);
  if (digits.empty()) return 0;
  text = rest;
  std::int64_t value = 0;
  for (const char digit : digits) value = std::min<std::int64_t>(value * 10 + (digit - '0'), 1'000'000'000);
  return negative ? -value : value;
}

std::optional<Decimal> take_decimal(std::string_view& text) {
  Decimal number{take_digits(text)};
  const std::string fraction = take(text, ".") ? take_digits(text) : "";
  number.digits += fraction;
  if (number.digits.empty()) return std::nullopt;
  const std::size_t significant = number.digits.find_last_not_of('0') + 1;
  number.exponent = take_exponent(text) - std::ssize(fraction) + std::ssize(number.digits) -
                    static_cast<std::int64_t>(significant);
  number.digits.resize(significant);
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  return number.digits.empty() ? Decimal{} : number;
}

// The nearest whole number to `number` x `factor`, unless that is above `most`.
std::optional<std::int64_t> product(const Decimal& number, std::int64_t factor, std::int64_t most) {
  // Later digits are worth less than a ten-thousandth of a nanosecond, and with a year as the factor 22 still
  // fit.
  const std::string_view digits = std::string_view(number.digits).substr(0, 22);
  std::int64_t exponent = number.exponent + std::ssize(number.digits) - std::ssize(digits);
  Wide value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  value *= factor;
  for (; exponent > 0 && value <= static_cast<Wide>(most); --exponent) value *= 10;
  for (; exponent < 0 && value > 0; ++exponent) value = (value + (exponent == -1 ? 5 : 0)) / 10;
  if (value > static_cast<Wide>(most)) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

[[noreturn]] void refuse(std::string_view text, std::string_view kind, std::string_view advice) {
  const std::size_t comma = text.find(',');
  if (comma != std::string_view::npos && comma > 0 && is_digit(text[comma - 1])) {
    advice = "write one value, with a point for decimals and no commas";
  }
  throw InputError(fmt::format("{} is not {}; {}", in_quotes(text), kind, advice));
}

std::optional<double> to_double(std::string_view text, int shift) {
  const bool negative = take_sign(text);
  const std::optional<Decimal> number = take_decimal(text);
  if (!number || !text.empty()) return std::nullopt;
  if (number->digits.empty()) return 0.0;
  const std::string plain = fmt::format("{}e{}", number->digits, number->exponent + shift);
  // libc++ has no from_chars for a double. The text has no decimal point, so the locale plays no part.
  const double value = std::strtod(plain.c_str(), nullptr);
  if (value == 0 || std::isinf(value)) return std::nullopt;
  return negative ? -value : value;
}

std::string without_thousands_commas(std::string_view text) {
  const std::vector<std::string_view> groups = split(text, ',');
  const auto is_group = [](std::string_view group) {
    return group.size() == 3 && std::all_of(group.begin(), group.end(), is_digit);
  };
  std::string plain(text);
  const bool leads = !text.empty() && is_digit(text[0]) && text[0] != '0' && groups[0].size() <= 3;
  if (leads && std::all_of(groups.begin() + 1, groups.end(), is_group)) std::erase(plain, ',');
  return plain;
}

// A column of a file that is named y has nothing to do with years, so find_unit does not know them.
std::optional<Duration> find_unit_or_year(std::string_view name) {
  const std::string word = lower_case(name);
  return word == "y" || word == "yr" || word == "year" || word == "years" ? 365 * 24h : find_unit(name);
}

Duration read_duration(std::string_view text, std::optional<Duration> bare_unit, bool thousandth) {
  constexpr std::string_view advice =
      "write a number and a unit (ns, us, ms, s, m, h, d or y), as in 500ms or 1m30s";
  text = unquoted(text);
  std::string_view rest = text;
  const bool negative = take_sign(rest);
  Duration total{};
  std::optional<Duration> last_unit;
  bool is_zero = true;
  do {
    std::optional<Decimal> number = take_decimal(rest);
    if (!number) refuse(text, "a duration", advice);
    if (thousandth) number->exponent -= 3;
    is_zero = is_zero && number->digits.empty();
    const std::size_t length = std::min(rest.find_first_of("0123456789."), rest.size());
    std::optional<Duration> unit = find_unit_or_year(trimmed(rest.substr(0, length)));
    if (rest.empty() && !last_unit) {
      if (!bare_unit && !is_zero) {
        const std::string_view bare = text.substr(0, 20);
        throw InputError(
            fmt::format("{} has no unit; write \"{}s\" or \"{}ms\"", in_quotes(text), bare, bare));
      }
      unit = bare_unit.value_or(1s);
    }
    if (!unit || (last_unit && *unit >= *last_unit)) refuse(text, "a duration", advice);
    const std::optional<std::int64_t> part = product(*number, unit->count(), (max_duration - total).count());
    if (!part) {
      throw LimitExceeded(fmt::format("{} is longer than the limit of {}", in_quotes(text),
                                      thousandth ? "1000y" : exact_text(max_duration)));
    }
    total += Duration(*part);
    last_unit = unit;
    rest.remove_prefix(length);
  } while (!rest.empty());
  if (total == 0s && !is_zero)
    throw InputError(fmt::format("{} is shorter than {}", in_quotes(text), thousandth ? "1us" : "1ns"));
  return negative ? -total : total;
}

}  // namespace

std::int64_t parse_integer(std::string_view text) {
  text = unquoted(text);
  const std::string plain = without_thousands_commas(text);
  std::string_view rest = plain;
  const bool negative = take_sign(rest);
  const std::optional<Decimal> number = take_decimal(rest);
  if (!number || !rest.empty() || number->exponent < 0) refuse(text, "a whole number", "write one such as 3");
  const std::optional<std::int64_t> value = product(*number, 1, INT64_MAX);
  if (!value) throw InputError(fmt::format("{} is too large", in_quotes(text)));
  return negative ? -*value : *value;
}

double parse_number(std::string_view text) {
  text = unquoted(text);
  if (const std::optional<double> value = to_double(text, 0)) return *value;
  refuse(text, "a number", "write one such as 1.5");
}

double parse_chance(std::string_view text) {
  text = unquoted(text);
  const std::optional<double> value =
      text.ends_with('%') ? to_double(trimmed(text.substr(0, text.size() - 1)), -2) : to_double(text, 0);
  if (!value) refuse(text, "a chance", "write one such as 0.05 or 5%");
  return *value;
}

Duration parse_duration(std::string_view text, std::optional<Duration> bare_unit) {
  return read_duration(text, bare_unit, false);
}

Duration parse_thousandth(std::string_view text) { return read_duration(text, {}, true); }

std::optional<Duration> find_unit(std::string_view name) {
  constexpr std::array<std::pair<Duration, std::string_view>, 7> spellings{{
      {1s, " s sec secs second seconds "},
      {1ms, " ms msec msecs millis millisecond milliseconds "},
      {1us, " us \u00b5s \u03bcs usec usecs micros microsecond microseconds "},
      {1ns, " ns nsec nsecs nanos nanosecond nanoseconds "},
      {1min, " m min mins minute minutes "},
      {1h, " h hr hrs hour hours "},
      {24h, " d day days "},
  }};
  if (name.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string word = ' ' + lower_case(name) + ' ';
  for (const auto& [size, names] : spellings) {
    if (names.find(word) != std::string_view::npos) return size;
  }
  return std::nullopt;
}

bool starts_with_number(std::string_view text) {
  take_sign(text);
  return take_decimal(text).has_value();
}

}  // namespace locksim
