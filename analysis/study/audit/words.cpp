#include "analysis/study/audit/words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/story/narration.hpp"
#include "analysis/study/audit/findings.hpp"

namespace locksim::audit {

std::string margin_text(Duration margin) { return margin == 0s ? "any" : rounded_text(margin); }

std::string scope_text(const Row& row) {
  return fmt::format("{}, {}, hold {}: {} in {}", row.protocol->title,
                     row.ttl ? "TTL " + rounded_text(*row.ttl) : "no TTL", rounded_text(row.hold),
                     counted(std::ranges::count(row.attacks, true, &Margins::played), "attack"),
                     counted(row.runs, "run"));
}

std::string verdict_text(const Row& row) {
  if (!row.problem.empty()) return "No audit could be made: " + row.problem;
  if (!row.findings.empty()) return row.findings.front().sentence;
  const auto survived = [](const Margins& margins) {
    return margins.of(Property::mutual_exclusion).survived();
  };
  if (std::ranges::none_of(row.attacks, survived))
    return "Nothing was shown: no attack was played to an end.";
  return "No attack that was played broke a property." +
         (row.losses.empty() ? "" : " " + row.losses.front().sentence);
}

std::string outage_text(const Margins& margins) {
  if (margins.outages.endless) return "no end";
  if (!margins.outage_lasts_as_fault) return rounded_text(margins.outages.longest);
  return "the fault + " + rounded_text(margins.outages.after_fault);
}

std::string changes_text(const TriedRemedy& remedy) {
  std::vector<std::string> words;
  for (std::string change : remedy.changes) {
    if (change.starts_with("clients.") && remedy.changes.size() > 1)
      change = "clients.N" + change.substr(change.find('.', change.find('.') + 1));
    if (std::ranges::count(words, change) == 0) words.push_back(std::move(change));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string gain_text(const Row& row, const TriedRemedy& remedy, std::span<const std::size_t> findings) {
  std::vector<std::string> parts;
  for (const Property property : properties_by_harm) {
    std::size_t all = 0;
    std::vector<std::string_view> stopped;
    std::vector<const Shift*> raised;
    for (const std::size_t place : findings) {
      const Finding& finding = row.findings[place];
      if (finding.property != property) continue;
      ++all;
      const auto gain = std::ranges::find_if(remedy.gains, [&](const Shift& shift) {
        return shift.attack == finding.attack && shift.harm == index(property);
      });
      if (gain == remedy.gains.end()) continue;
      if (gain->after) {
        raised.push_back(&*gain);
      } else {
        stopped.emplace_back(finding.attack);
      }
    }
    if (all == 1 && !stopped.empty()) {
      parts.push_back(fmt::format("protects {} from {}", name(property), stopped.front()));
    } else if (!stopped.empty()) {
      parts.push_back(
          fmt::format("protects {} from {} of the {} attacks", name(property), stopped.size(), all));
    }
    if (raised.empty()) continue;
    parts.push_back(fmt::format("only moves the {} margin of {} to {}{}", name(property),
                                raised.front()->attack, rounded_text(*raised.front()->after),
                                raised.size() > 1 ? fmt::format(", and {} more", raised.size() - 1) : ""));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string judged_text(const Judged& judged) {
  return fmt::format("{} is {}: {}.", judged.requirement, judged.met ? "met" : "not met", judged.found);
}

std::vector<std::string> open_attacks(const Row& row) {
  std::vector<std::pair<std::string, std::vector<std::string>>> by_reason;
  for (const Margins& margins : row.attacks) {
    const bool undecided =
        std::ranges::count(margins.harm, Margins::Harm::Standing::undecided, &Margins::Harm::standing) > 0;
    if (!undecided && margins.not_played.empty()) continue;
    const std::string reason =
        margins.not_played.empty()
            ? "Undecided, because too few runs came to an end"
            : fmt::format("Not played{} ({})", margins.played ? " in full" : "", margins.not_played);
    auto entry = std::ranges::find_if(by_reason, [&](const auto& each) { return each.first == reason; });
    if (entry == by_reason.end()) entry = by_reason.insert(entry, {reason, {}});
    entry->second.push_back(margins.attack);
  }
  std::vector<std::string> lines;
  lines.reserve(by_reason.size());
  for (const auto& [reason, attacks] : by_reason)
    lines.push_back(fmt::format("{}: {}.", reason, list_text(attacks)));
  return lines;
}

}  // namespace locksim::audit
