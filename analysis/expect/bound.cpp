#include "analysis/expect/bound.hpp"

#include <algorithm>
#include <array>

#include "values/settings.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Relation = Bound::Relation;

struct Sign {
  std::string_view text;
  Relation relation;
};

// A sign stands before those that begin it.
constexpr std::array<Sign, 8> signs{{{"<=", Relation::at_most},
                                     {">=", Relation::at_least},
                                     {"<", Relation::below},
                                     {">", Relation::above},
                                     {"==", Relation::equal},
                                     {"=", Relation::equal},
                                     {"≤", Relation::at_most},
                                     {"≥", Relation::at_least}}};

double parse_limit(std::string_view name, Metric::Unit unit, std::string_view text) {
  using Type = Setting::Type;
  const bool bare = text.find_first_not_of("0123456789.") == std::string_view::npos;
  if (unit == Metric::Unit::seconds && !(bare && name.ends_with("_s"))) {
    return seconds(std::get<Duration>(parse_value({name, Type::duration}, text)));
  }
  const bool share = unit == Metric::Unit::share || (unit == Metric::Unit::number && text.ends_with('%'));
  return std::get<double>(
      parse_value(share ? Setting{name, Type::chance, "", "0..1"} : Setting{name, Type::number}, text));
}

}  // namespace

bool Bound::admits(double figure) const {
  if (figure == limit) return relation != Relation::below && relation != Relation::above;
  return figure < limit ? relation < Relation::equal : relation > Relation::equal;
}

std::string_view Bound::sign() const {
  constexpr std::array<std::string_view, 5> texts{"<", "<=", "=", ">=", ">"};
  return texts[static_cast<std::size_t>(relation)];
}

bool can_turn(const Metric& metric, Bound bound) {
  const bool rises = metric.across == Metric::Across::sum || metric.across == Metric::Across::largest;
  return !rises || bound.relation <= Relation::equal;
}

std::size_t find_relation(std::string_view text) {
  std::size_t first = std::string_view::npos;
  for (const Sign& sign : signs) first = std::min(first, text.find(sign.text));
  return first;
}

Bound parse_bound(std::string_view name, Metric::Unit unit, std::string_view text) {
  text = trimmed(text);
  Bound bound;
  const auto sign =
      std::find_if(signs.begin(), signs.end(), [&](const Sign& s) { return text.starts_with(s.text); });
  if (sign != signs.end()) {
    bound.relation = sign->relation;
    text = trimmed(text.substr(sign->text.size()));
  }
  bound.limit = parse_limit(name, unit, text);
  return bound;
}

}  // namespace locksim
