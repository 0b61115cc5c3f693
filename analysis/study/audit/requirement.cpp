#include "analysis/study/audit/requirement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/expect/bound.hpp"
#include "analysis/report/text.hpp"
#include "values/words.hpp"

namespace locksim::audit {

Requirement Requirement::parse(std::string_view text, const Battery& battery) {
  text = unquoted(text);
  try {
    const std::size_t sign = find_relation(text);
    Requirement requirement{std::string(text), attack_named(battery, text.substr(0, sign))};
    // A shell takes an unquoted `>5s` for a file to write, and leaves the name alone.
    if (sign == std::string_view::npos) {
      const auto sized = [&](const Attack& attack) {
        return attack.name == requirement.attack && attack.sized();
      };
      if (std::ranges::none_of(battery, sized)) return requirement;
      throw InputError(fmt::format("give a size, and put it in quotes: '{}>5s'", requirement.attack));
    }
    const Bound bound = parse_bound(requirement.attack, Metric::Unit::seconds, text.substr(sign));
    if (bound.relation <= Bound::Relation::equal || bound.limit < 0)
      throw InputError(fmt::format("a margin has a lower bound, as in '{}>5s'", requirement.attack));
    const Duration limit = std::chrono::round<Duration>(std::chrono::duration<double>(bound.limit));
    requirement.up_to =
        bound.relation == Bound::Relation::above ? limit : std::max<Duration>(limit - 1ms, 0s);
    return requirement;
  } catch (const InputError& error) {
    throw InputError(fmt::format("--require {}: {}", in_quotes(text), error.what()));
  }
}

Judged Requirement::judge(std::span<const Search> searches) const {
  const Margins within = margins_of(attack, searches, up_to.value_or(max_duration));
  constexpr std::array safety{Property::mutual_exclusion, Property::data_integrity};
  const auto at = [&](Duration size) { return within.sized ? " at " + rounded_text(size) : ""; };
  for (const Property property : safety) {
    if (within.of(property).broken())
      return {text, false, fmt::format("it breaks {}{}", name(property), at(within.of(property).size))};
  }
  if (!within.not_played.empty()) return {text, false, "it was not played: " + within.not_played};
  const Margins::Harm& harm = within.of(safety[0]);
  if (!harm.survived() || (within.sized && harm.size < up_to))
    return {text, false, "it is undecided: too few runs came to an end"};
  return {text, true,
          fmt::format("no harm in {}{}", counted(harm.harmless, "run"),
                      within.sized ? " up to " + rounded_text(harm.size) : "")};
}

}  // namespace locksim::audit
