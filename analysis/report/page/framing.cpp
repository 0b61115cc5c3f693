#include "analysis/report/page/framing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/text.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::page {
namespace {

constexpr std::size_t most_story_lines = 14;

std::string headline(const Plan& plan, const Result& result) {
  const Metrics& metrics = result.metrics;
  const std::uint64_t refusals = metrics.refused_reads + metrics.refused_writes;
  if (result.violations.empty()) {
    if (!result.exercised()) return "Nobody ever gets the lock, so this run shows nothing.";
    if (!result.losses.empty()) {
      return fmt::format(
          "{}. {}", violation_text(plan, result.losses.front()),
          result.settled() ? "No property is violated." : "The run ends too soon to prove the rest.");
    }
    if (!result.settled()) return "Nothing has broken yet, but the run ends too soon to prove anything.";
    return fmt::format("Nothing breaks: {}, and the longest stall is {}.", counted(metrics.grants, "grant"),
                       rounded_text(metrics.longest_stall));
  }
  const Violation& first = result.violations.front();
  std::string text = violation_text(plan, first);
  if (first.property == Property::consensus) text.front() = 'T';
  if (first.property != Property::mutual_exclusion) return text + '.';
  if (metrics.overlaps > 1) text += fmt::format(", the first of {} overlaps", metrics.overlaps);
  if (plan.jobs) {
    return fmt::format("{}. {} {}.", text,
                       result.unsettled(Property::data_integrity) ? "So far the run has" : "The run has",
                       job_harm_text(metrics));
  }
  // The metric counts stale writes, and one of those may wipe out any number of updates.
  if (metrics.lost_updates == 1) return text + ". A stale write damages the data.";
  if (metrics.lost_updates > 1)
    return fmt::format("{}. {} stale writes damage the data.", text, metrics.lost_updates);
  if (result.unsettled(Property::data_integrity))
    return text + ". The run ends too soon to tell if an update is lost.";
  return text + (refusals > 0 ? ". The guard steps in: no update is lost." : ". No update is lost.");
}

bool is(const EventLog& log, const Event& event, std::string_view kind) {
  return log.texts[event.payload] == kind;
}

// What comes with every round.
bool routine(const EventLog& log, const Event& event) {
  return is(log, event, facts::Granted::kind) || is(log, event, facts::Left::kind) ||
         is(log, event, facts::ReadServed::kind) || is(log, event, facts::WriteAccepted::kind) ||
         is(log, event, facts::JobBegun::kind) || is(log, event, facts::JobDone::kind);
}

// From the holds that led to the violation to what came of it.
Interval around_violation(const Picture& picture) {
  const Violation& violation = picture.explanation->violation;
  Interval part{violation.since, violation.until.value_or(picture.window.to)};
  // A cause that lies many TTLs back would squeeze the failure into a sliver.
  const Duration reach = 8 * picture.plan->effective_ttl;
  const Interval bounds{violation.since - reach, violation.until.value_or(violation.at) + reach};
  const auto include = [&](TrueTime at) {
    if (at >= bounds.from && at <= bounds.to) part = {std::min(part.from, at), std::max(part.to, at)};
  };
  part.to = std::min(part.to, bounds.to);
  const Interval core = part;
  for (const ExplanationLine& line : picture.story) include(line.at);
  for (const Span& span : picture.spans) {
    if (span.ink != Ink::belief || std::ranges::count(violation.clients, span.node) == 0) continue;
    if (span.to < core.from || span.from > core.to) continue;
    include(span.from);
    if (!span.open) include(span.to);
  }
  return part;
}

// The first fault and what follows it, or else the first few rounds.
Interval around_beginning(const Picture& picture) {
  constexpr std::ptrdiff_t grants_before = 2, grants_after = 12;
  std::vector<const Span*> holds;
  const Span* fault = nullptr;
  for (const Span& span : picture.spans) {
    if (span.ink == Ink::belief) holds.push_back(&span);
    if (fault == nullptr && style(span.ink).shape == Shape::band) fault = &span;
  }
  if (holds.empty()) return picture.window;
  const TrueTime start = fault != nullptr ? fault->from : holds.front()->from;
  const auto next = std::ranges::lower_bound(holds, start, {}, &Span::from);
  const Span& first = **(next - std::min(grants_before, next - holds.begin()));
  const Span& last = **(next + std::min(grants_after, holds.end() - next) - 1);
  Interval part{std::min(start, first.from), std::max(start, last.to)};
  if (fault != nullptr && !fault->open) {
    part.to = std::max(part.to, std::min(fault->to, start + 3 * picture.plan->effective_ttl));
  }
  return part;
}

Interval padded(Interval part, Interval window) {
  const Duration pad = std::max<Duration>((part.to - part.from) / 16, 1ms);
  return {std::clamp(part.from - pad, window.from, window.to),
          std::clamp(part.to + pad, window.from, window.to)};
}

// The key events in focus. Routine ones go first if there are too many, and servers that do alike share a
// line.
std::vector<ExplanationLine> key_events(const Picture& picture) {
  const EventLog& log = picture.log;
  std::vector<ExplanationLine> lines;
  std::vector<NodeId> alike;
  std::string last_deed;
  for (std::size_t place = 0; place < log.events.size(); ++place) {
    const Event& event = log.events[place];
    if (event.rank != Rank::key || event.at < picture.focus.from || event.at > picture.focus.to) continue;
    if (is(log, event, facts::ReadServed::kind) || is(log, event, facts::WriteAccepted::kind)) continue;
    const std::string& text = log.texts[event.text];
    const bool by_server = picture.plan->is_server(event.node);
    const std::string deed = by_server ? text.substr(picture.plan->name(event.node).size()) : "";
    if (by_server && deed == last_deed && std::ranges::count(alike, event.node) == 0) {
      alike.insert(std::ranges::upper_bound(alike, event.node), event.node);
      lines.back().text = "each of " + names_text(*picture.plan, alike) + deed;
    } else {
      lines.push_back({event.at, log.id(place), event.node, text});
      alike = {event.node};
    }
    last_deed = deed;
  }
  const auto drop_if_long = [&](const auto& unwanted) {
    const auto kept =
        std::ranges::count_if(lines, [&](const auto& line) { return !unwanted(log[line.event]); });
    if (lines.size() <= most_story_lines || kept < 3) return;
    std::erase_if(lines, [&](const auto& line) { return unwanted(log[line.event]); });
  };
  drop_if_long([&](const Event& event) { return is(log, event, facts::Left::kind); });
  drop_if_long([&](const Event& event) { return routine(log, event); });
  lines.resize(std::min(lines.size(), most_story_lines));
  return lines;
}

}  // namespace

void frame(Picture& picture, const std::optional<Interval>& given) {
  picture.headline = headline(*picture.plan, picture.result);
  const Interval window = picture.window;
  if (picture.explanation) picture.story = picture.explanation->lines;
  if (given) {
    picture.focus = {std::clamp(given->from, window.from, window.to),
                     std::clamp(given->to, window.from, window.to)};
  } else {
    picture.focus =
        padded(picture.explanation ? around_violation(picture) : around_beginning(picture), window);
  }
  if (picture.focus.from >= picture.focus.to) picture.focus = window;
  if (!picture.explanation) picture.story = key_events(picture);

  const auto fault = std::ranges::find(picture.story, NodeId::none, &ExplanationLine::node);
  const TrueTime moment = picture.explanation            ? picture.explanation->violation.at
                          : fault != picture.story.end() ? fault->at
                                                         : picture.focus.from;
  picture.moment = std::clamp(moment, picture.focus.from, picture.focus.to);
}

}  // namespace locksim::page
