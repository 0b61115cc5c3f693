#include "values/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "sim/error.hpp"
#include "values/distribution_text.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Type = Setting::Type;

template <class Value, class Parse>
void check_range(const Setting& setting, std::string_view text, Value lowest, Value middle, Parse parse) {
  const std::size_t dots = setting.range.find("..");
  LOCKSIM_ASSERT(setting.range.empty() || dots != std::string_view::npos);
  std::string_view low = setting.range.substr(0, dots);
  std::string_view high = setting.range.empty() ? "" : setting.range.substr(dots + 2);
  if (low.empty()) low = "0";
  if (high.empty() && setting.type == Type::chance) high = "1";
  const bool too_low = lowest < parse(low);
  if (!too_low && (high.empty() || middle <= parse(high))) return;
  const std::string bounds =
      high.empty() ? fmt::format("at least {}", low) : fmt::format("from {} to {}", low, high);
  const bool may_be_percent = setting.type == Type::chance && !too_low && !text.ends_with('%');
  throw InputError(fmt::format("{} is out of range; it must be {}{}", in_quotes(text), bounds,
                               may_be_percent ? ", and a percentage needs its %" : ""));
}

template <class Parse>
auto parse_in_range(const Setting& setting, std::string_view text, Parse parse) {
  const auto value = parse(text);
  check_range(setting, unquoted(text), value, value, parse);
  return value;
}

Duration parse_duration_alone(std::string_view text) {
  if (text.find('(') != std::string_view::npos) {
    throw InputError(in_quotes(text) + " is not a duration; this key takes no distribution");
  }
  return parse_duration(text);
}

bool parse_boolean(std::string_view text) {
  const std::string word = lower_case(unquoted(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw InputError(in_quotes(text) + " is neither true nor false");
}

std::string parse_choice(const Setting& setting, std::string_view text) {
  const auto plain = [](std::string_view word) {
    std::string result = lower_case(word);
    std::replace_if(result.begin(), result.end(), [](char c) { return c == '_' || c == ' '; }, '-');
    return result;
  };
  text = unquoted(text);
  const std::vector<std::string_view> choices = split(setting.range, '|');
  for (const std::string_view choice : choices) {
    if (plain(choice) == plain(text)) return std::string(choice);
  }
  const std::string_view near = starts_with_number(text) ? "" : nearest(text, choices);
  throw InputError(
      fmt::format("{} is not a choice; {}", in_quotes(text),
                  near.empty() ? "write " + listed(choices) : fmt::format("did you mean {}?", near)));
}

std::vector<std::string> parse_names(std::string_view text) {
  std::string_view list = trimmed(text);
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
  std::vector<std::string> names = split_names(list);
  if (names.empty() || std::find(names.begin(), names.end(), "") != names.end()) {
    throw InputError(in_quotes(text) + " lacks a name; write one, or several as in [\"s1\", \"s2\"]");
  }
  return names;
}

struct ValueText {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{}", value); }
  std::string operator()(Duration value) const { return exact_text(value); }
  std::string operator()(const sim::Distribution& value) const { return value.text(); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const std::vector<std::string>& names) const {
    std::string list;
    for (std::string name : names) {
      if (name != trimmed(name) || name.find_first_of(",[]\"'\xe2") != std::string::npos) {
        boost::replace_all(name, "\\", "\\\\");
        name = fmt::format("\"{}\"", boost::replace_all_copy(name, "\"", "\\\""));
      }
      list += (list.empty() ? "" : ", ") + name;
    }
    return names.size() == 1 ? list : "[" + list + "]";
  }
};

template <class Value>
Value look_up(const Table::Values& values, const Setting& setting) {
  const auto found = values.find(setting.key);
  if (found == values.end() && setting.fallback.empty()) {
    LOCKSIM_ASSERT(setting.type == Type::text || setting.type == Type::choice || setting.type == Type::names);
    return {};
  }
  SettingValue value = found != values.end() ? found->second : parse_value(setting, setting.fallback);
  LOCKSIM_ASSERT(std::holds_alternative<Value>(value));
  return std::get<Value>(std::move(value));
}

}  // namespace

SettingValue parse_value(const Setting& setting, std::string_view text, const FileReader& files) {
  if (!is_utf8(text)) throw InputError("the value is not UTF-8 text");
  switch (setting.type) {
    case Type::boolean:
      return parse_boolean(text);
    case Type::integer:
      return parse_in_range(setting, text, parse_integer);
    case Type::number:
      return parse_in_range(setting, text, parse_number);
    case Type::chance:
      return parse_in_range(setting, text, parse_chance);
    case Type::duration:
      return parse_in_range(setting, text, parse_duration_alone);
    case Type::distribution: {
      const bool gaps = setting.range == "..1000y";
      sim::Distribution value = gaps ? parse_gaps(text, files) : parse_distribution(text, files);
      check_range(gaps ? Setting() : setting, unquoted(text), value.lowest(), value.median(),
                  parse_duration_alone);
      return value;
    }
    case Type::choice:
      return parse_choice(setting, text);
    case Type::names:
      return parse_names(text);
    case Type::text:
      break;
  }
  return std::string(text);
}

std::string value_text(const SettingValue& value) { return std::visit(ValueText(), value); }

void Table::set(const Setting& setting, SettingValue value) {
  if (const Duration* constant = std::get_if<Duration>(&value);
      constant && setting.type == Type::distribution) {
    value = sim::Distribution(*constant);
  }
  values_.insert_or_assign(std::string(setting.key), std::move(value));
}

void Table::erase(const Setting& setting) { values_.erase(std::string(setting.key)); }

bool Table::boolean(const Setting& setting) const { return look_up<bool>(values_, setting); }
std::int64_t Table::integer(const Setting& setting) const { return look_up<std::int64_t>(values_, setting); }
double Table::number(const Setting& setting) const { return look_up<double>(values_, setting); }
Duration Table::duration(const Setting& setting) const { return look_up<Duration>(values_, setting); }
std::string Table::text(const Setting& setting) const { return look_up<std::string>(values_, setting); }

sim::Distribution Table::distribution(const Setting& setting) const {
  return look_up<sim::Distribution>(values_, setting);
}

std::vector<std::string> Table::names(const Setting& setting) const {
  return look_up<std::vector<std::string>>(values_, setting);
}

int Table::choice_index(const Setting& setting) const {
  const std::vector<std::string_view> choices = split(setting.range, '|');
  const auto found = std::find(choices.begin(), choices.end(), text(setting));
  LOCKSIM_ASSERT(found != choices.end());
  return static_cast<int>(found - choices.begin());
}

}  // namespace locksim
