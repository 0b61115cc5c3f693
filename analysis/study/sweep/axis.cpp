#include "analysis/study/sweep/axis.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "analysis/report/text.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "sim/error.hpp"
#include "sim/hash.hpp"
#include "values/words.hpp"

namespace locksim::sweep {
namespace {

using Type = Setting::Type;
constexpr auto npos = std::string_view::npos;

bool is_time(Type type) { return type == Type::duration || type == Type::distribution; }

bool is_whole(std::string_view text) {
  return !text.empty() && text.size() < 16 && text.find_first_not_of("0123456789") == npos;
}

struct Range {
  std::string_view low, high, step;
};

// Two dots also occur in paths and in free text.
std::optional<Range> as_range(const Setting& setting, std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == npos || text.find('(') != npos) return std::nullopt;
  const std::string_view rest = text.substr(dots + 2);
  const std::size_t colon = rest.find(':');
  const Range range{trimmed(text.substr(0, dots)), trimmed(rest.substr(0, colon)),
                    colon == npos ? "" : trimmed(rest.substr(colon + 1))};
  const bool numeric = is_time(setting.type) || setting.type == Type::integer ||
                       setting.type == Type::number || setting.type == Type::chance;
  if (!numeric && !(is_whole(range.low) && is_whole(range.high))) return std::nullopt;
  if (range.low.empty() || range.high.empty() || range.high.starts_with('.')) {
    throw InputError(fmt::format("{} is not a range; write LOW..HIGH or LOW..HIGH:STEP", in_quotes(text)));
  }
  return range;
}

template <class T>
std::vector<std::string> steps(const Setting& ends, Range range, std::size_t most) {
  const T low = std::get<T>(parse_value(ends, range.low));
  const T high = std::get<T>(parse_value(ends, range.high));
  const T step = std::get<T>(parse_value({"the step", ends.type}, range.step));
  if (step <= T{}) throw InputError("a range's step must be above 0");
  if (high < low) throw InputError(fmt::format("a range runs upwards: write {}..{}", range.high, range.low));
  // The margin lets 0..0.3:0.1 reach its end.
  const auto steps = (high - low) / step;
  const double count = static_cast<double>(steps) + 1e-9;
  if (count >= static_cast<double>(most)) refuse_rows(most);
  std::vector<std::string> texts;
  for (std::int64_t i = 0; i <= static_cast<std::int64_t>(count); ++i) {
    if constexpr (std::is_same_v<T, double>) {
      texts.push_back(fmt::format("{:.12g}", low + static_cast<double>(i) * step));
    } else {
      texts.push_back(value_text(T(low + i * step)));
    }
  }
  return texts;
}

std::vector<std::string> expand(const Setting& setting, std::string_view text, std::size_t most) {
  std::optional<Range> range = as_range(setting, text);
  if (!range) return {std::string(unquoted(text))};
  if (range->step.empty()) {
    if (is_time(setting.type) || !is_whole(range->low) || !is_whole(range->high)) {
      throw InputError(fmt::format("the range {} needs a step, as in {}", in_quotes(text),
                                   is_time(setting.type) ? "1s..10s:1s" : "0..0.1:0.02"));
    }
    range->step = "1";
  }
  if (is_time(setting.type))
    return steps<Duration>({setting.key, Type::duration, "", setting.range}, *range, most);
  if (setting.type == Type::number || setting.type == Type::chance)
    return steps<double>(setting, *range, most);
  return steps<std::int64_t>(setting.type == Type::integer ? setting : Setting{setting.key, Type::integer},
                             *range, most);
}

std::optional<double> number_of(const SettingValue& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* time = std::get_if<Duration>(&value)) return seconds(*time);
  const auto* spread = std::get_if<sim::Distribution>(&value);
  if (spread != nullptr && spread->shape() == sim::Distribution::Shape::constant)
    return seconds(spread->lowest());
  const auto* text = std::get_if<std::string>(&value);  // A quorum.
  if (text != nullptr && is_whole(*text)) return static_cast<double>(std::stoll(*text));
  return std::nullopt;
}

Axis parse_axis(std::string_view key, std::string_view list, const Base& base) {
  const Setting& setting = find_setting(key, base.registry);
  if (&setting == &keys::protocol) throw InputError("choose the protocols with --protocol P,...");
  if (&setting == &keys::seed) throw InputError("choose the seeds with --seeds N and --first-seed N");
  Axis axis{std::string(key), is_time(setting.type)};
  Scenario trial = base.scenario;
  std::set<std::uint64_t> seen;
  for (const std::string_view piece : split_list(list)) {
    if (unquoted(piece).empty())
      throw InputError(fmt::format("a value in the list is empty; write {} to leave the key out", unset));
    if (lower_case(unquoted(piece)) == unset) {
      set_key(trial, key, "", base.registry, base.files);
      if (seen.insert(0).second) axis.values.push_back({std::string(unset)});
      continue;
    }
    for (std::string& text : expand(setting, piece, base.most_rows)) {
      set_key(trial, key, text, base.registry, base.files);
      const SettingValue value = parse_value(setting, text, base.files);
      const std::uint64_t hash = sim::hash_text(value_text(value));
      if (seen.insert(hash).second) axis.values.push_back({std::move(text), number_of(value), hash});
    }
    if (axis.values.size() > base.most_rows) refuse_rows(base.most_rows);
  }
  if (axis.values.empty()) throw InputError("there are no values after the =");
  return axis;
}

}  // namespace

void refuse_rows(std::size_t most_rows) {
  throw LimitExceeded(
      fmt::format("that makes more than the limit of {}; --max-rows raises it", counted(most_rows, "row")));
}

std::vector<Axis> parse_axes(std::span<const std::string> texts, const Base& base) {
  std::vector<Axis> axes;
  std::set<std::string> keys;
  for (const std::string_view text : texts) {
    try {
      const std::size_t equals = text.find('=');
      if (equals == npos) throw InputError("write KEY=VALUES, as in lock.ttl=2s,5s or lock.ttl=1s..10s:1s");
      axes.push_back(parse_axis(trimmed(text.substr(0, equals)), text.substr(equals + 1), base));
      if (!keys.insert(lower_case(axes.back().key)).second) {
        throw InputError("this key is varied twice; give all its values in one list");
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("--vary {}: {}", in_quotes(text), error.what()));
    }
  }
  return axes;
}

}  // namespace locksim::sweep
