#include "analysis/study/audit/remedy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/debug/diagnosis/remedies.hpp"
#include "analysis/story/narration.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::audit {
namespace {

constexpr std::size_t most_remedies = 8;

// A change to a staged client is one to all of the design's.
std::vector<std::string> for_design(const std::vector<std::string>& changes, const Scenario& design) {
  std::vector<std::string> adapted;
  const auto add = [&](const std::string& change) {
    if (std::ranges::count(adapted, change) == 0) adapted.push_back(change);
  };
  for (const std::string& change : changes) {
    if (!change.starts_with("clients.")) {
      add(change);
      continue;
    }
    const std::string rest = change.substr(change.find('.', change.find('.') + 1));
    for (std::size_t i = 1; i <= design.clients.size(); ++i) add(fmt::format("clients.{}{}", i, rest));
  }
  return adapted;
}

// By more than two searches differ.
bool clearly_above(Duration a, Duration b) { return a > b + std::max<Duration>(b / 4, 250ms); }

}  // namespace

std::string_view harm_name(std::size_t harm) {
  return harm == needless_loss ? "a needless loss" : name(properties.at(harm));
}

std::vector<std::vector<std::string>> suggested_changes(const Row& row, const Scenario& design,
                                                        const protocols::Registry& registry) {
  std::vector<std::vector<std::string>> all;
  // Each mechanism may have its own idea of a longer or a shorter TTL. One of each is enough.
  std::vector<std::pair<std::string, bool>> seen;
  for (const Group& group : row.groups) {
    const Finding& finding = row.findings[group.findings.front()];
    for (const Remedy& remedy : candidate_remedies(finding.replay, registry)) {
      if (remedy.protocol != row.protocol || remedy.changes.empty()) continue;
      std::vector<std::string> changes = for_design(remedy.changes, design);
      const bool ttl = remedy.ttl.has_value();
      const std::pair identity(ttl ? std::string(keys::ttl.key) : changes.front(),
                               ttl && finding.property == Property::progress);
      if (std::ranges::count(seen, identity) > 0) continue;
      seen.push_back(identity);
      all.push_back(std::move(changes));
    }
  }
  // An imported design has many settings, and going back to a default is the least likely to help.
  std::ranges::stable_partition(all, [&](const std::vector<std::string>& changes) {
    return std::ranges::none_of(row.protocol->settings, [&](const Setting* setting) {
      return changes.front() == fmt::format("{}={}", setting->key, setting->fallback);
    });
  });
  all.resize(std::min(all.size(), most_remedies));
  return all;
}

void weigh(TriedRemedy& remedy, std::span<const Margins> before, std::span<const Margins> control,
           std::span<const Margins> after) {
  std::array<std::vector<std::string>, harms> worse;
  std::vector<std::string> slower, undecided;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Margins &was = before[i], &is = after[i];
    for (std::size_t harm = 0; harm < harms; ++harm) {
      const Margins::Harm &old = was.harm[harm], &now = is.harm[harm];
      const Margins::Harm& rough = control[i].harm[harm];
      if (rough.broken() && now.survived())
        remedy.gains.push_back({was.attack, harm, old.size, std::nullopt});
      if (!now.broken()) continue;
      if (rough.broken() && clearly_above(now.size, rough.size)) {
        remedy.gains.push_back({was.attack, harm, old.size, now.size});
      } else if (old.broken() ? clearly_above(old.size, now.size) : old.survived() && now.size <= old.size) {
        worse[harm].push_back(is.sized ? fmt::format("{} at {}", was.attack, rounded_text(now.size))
                                       : was.attack);
      }
    }
    if (was.of(Property::progress).survived() && !is.of(Property::progress).survived() &&
        !is.of(Property::progress).broken()) {
      undecided.push_back(was.attack);
    }
    if (!was.outage_lasts_as_fault && !was.outages.endless &&
        clearly_above(is.outages.longest, was.outages.longest)) {
      slower.push_back(
          fmt::format("{} ({}, not {})", was.attack,
                      is.outage_lasts_as_fault ? "as long as it lasts" : rounded_text(is.outages.longest),
                      rounded_text(was.outages.longest)));
    }
  }
  for (std::size_t harm = 0; harm < harms; ++harm) {
    if (worse[harm].empty()) continue;
    remedy.costs.push_back(fmt::format("{} {} sooner or anew: {}", harm_name(harm),
                                       harm == needless_loss ? "comes" : "breaks",
                                       list_text(worse[harm], 3)));
  }
  if (!slower.empty()) remedy.costs.push_back("the outage is longer after " + list_text(slower, 3));
  if (!undecided.empty()) remedy.costs.push_back("the runs come to no end under " + list_text(undecided, 3));
}

}  // namespace locksim::audit
