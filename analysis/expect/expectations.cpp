#include "analysis/expect/expectations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/text.hpp"
#include "scenarios/format/keys.hpp"
#include "sim/error.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

constexpr std::array<std::string_view, 4> verdict_words{"held", "violated", "sometimes", "n/a"};
constexpr std::string_view overall_word = "overall";
constexpr std::string_view turns_later = "played on, the figure leaves the bound";

bool contains(const auto& list, std::string_view word) {
  return std::find(list.begin(), list.end(), word) != list.end();
}

std::string cause_key(Property property) { return std::string(name(property)) + "_cause"; }

std::string one_of(std::string_view typed, std::span<const std::string_view> known, std::string_view what) {
  std::string word = lower_case(trimmed(typed));
  if (contains(known, word)) return word;
  throw InputError(fmt::format("{} is not {}; write {}", in_quotes(trimmed(typed)), what, listed(known)));
}

[[noreturn]] void refuse_key(std::string_view key) {
  std::vector<std::string> keys;
  for (const Property property : finding_kinds) {
    keys.emplace_back(name(property));
    keys.push_back(cause_key(property));
  }
  for (const Metric& metric : metric_table()) keys.emplace_back(metric.name);
  const std::string_view near = nearest(key, std::vector<std::string_view>(keys.begin(), keys.end()));
  throw InputError(near.empty() ? "unknown key; write a property, PROPERTY_cause or a metric of `run --json`"
                                : fmt::format("unknown key; did you mean {}?", near));
}

Bound parse_chance_bound(std::string_view key, std::string_view text) {
  const Bound bound = parse_bound(key, Metric::Unit::share, text);
  if (bound.relation == Bound::Relation::equal) throw InputError("a chance needs a bound, as in \"<1%\"");
  if (bound.limit == (bound.is_upper() ? 0 : 1))
    throw InputError("no number of seeds can show that; write held or violated");
  return bound;
}

std::string on_seeds(std::uint64_t some, std::uint64_t all) {
  return some == all ? "on every seed" : fmt::format("on {} of {}", with_commas(some), counted(all, "seed"));
}

}  // namespace

bool Expectations::Line::admits(std::optional<double> figure) const {
  return figure &&
         std::all_of(bounds.begin(), bounds.end(), [&](Bound bound) { return bound.admits(*figure); });
}

std::string_view Expectations::Line::why_unsettled(const Result& result) const {
  if (kind == Kind::verdict || kind == Kind::chance) return result.ending.why[index(property)];
  if (std::ranges::none_of(bounds, [this](Bound bound) { return can_turn(*metric, bound); })) return {};
  if (!result.ending.inside_fault.empty()) return result.ending.inside_fault;
  const std::optional<double> figure = metric->value(result.ending.played_out);
  const bool turns = figure && !admits(figure) && admits(metric->value(result.metrics));
  return kind == Kind::each_seed && turns ? turns_later : "";
}

bool Expectations::Line::is_same_key(const Line& other) const {
  return metric != nullptr ? metric == other.metric : key == other.key;
}

Expectations::Line Expectations::parse(const Expectation& expectation) {
  Line line{.key = expectation.key, .text = std::string(trimmed(expectation.value))};
  for (const Property property : finding_kinds) {
    line.property = property;
    // Lost locks have no verdict, and their name is that of a metric.
    if (line.key == name(Property::lost_locks)) continue;
    if (line.key == name(property) && (find_relation(line.text) == 0 || starts_with_number(line.text))) {
      line.kind = Line::Kind::chance;
      for (const std::string_view piece : split(line.text, ','))
        line.bounds.push_back(parse_chance_bound(line.key, piece));
      return line;
    }
    if (line.key == name(property)) {
      line.text = one_of(line.text, verdict_words, "a verdict");
      return line;
    }
    if (line.key == cause_key(property)) {
      line.kind = Line::Kind::cause;
      for (const std::string_view cause : split(line.text, '|')) {
        line.causes.push_back(one_of(cause, causes(property), fmt::format("a cause of {}", name(property))));
      }
      return line;
    }
  }
  line.metric = find_metric(line.key);
  if (line.metric == nullptr) refuse_key(line.key);
  const bool overall = lower_case(line.text).starts_with(overall_word);
  line.kind = overall ? Line::Kind::overall : Line::Kind::each_seed;
  const auto pieces = split(std::string_view(line.text).substr(overall ? overall_word.size() : 0), ',');
  for (const std::string_view piece : pieces) {
    if (pieces.size() > 1 && find_relation(piece) == std::string_view::npos) {
      throw InputError("a comma parts two bounds, as in \">=1, <1000\", and each needs its sign");
    }
    line.bounds.push_back(parse_bound(line.key, line.metric->unit, piece));
  }
  return line;
}

// A protocol that is expected to keep a property does not inherit a cause for breaking it.
void Expectations::inherit(Line line) {
  const bool overridden = std::any_of(lines_.begin(), lines_.end(), [&](const Line& own) {
    const bool by_bound = own.kind == Line::Kind::chance || own.key == name(Property::lost_locks);
    const bool kept = by_bound ? own.admits(0) : own.text == "held" || own.text == "n/a";
    return !own.inherited && (own.is_same_key(line) ||
                              (kept && line.kind == Line::Kind::cause && own.property == line.property));
  });
  line.inherited = true;
  if (!overridden) lines_.push_back(std::move(line));
}

std::vector<Expectations> Expectations::of(const Scenario& scenario, const protocols::Registry& registry) {
  std::vector<Expectations> found;
  for (const protocols::Protocol* protocol : registry) found.push_back(Expectations(*protocol));
  std::vector<Line> common;
  for (const Expectation& expectation : scenario.expectations) {
    try {
      Line line = parse(expectation);
      if (lower_case(expectation.protocol) == "all") {
        common.push_back(std::move(line));
        continue;
      }
      const auto* protocol = &protocols::find_protocol(registry, expectation.protocol);
      const auto place = std::find(registry.begin(), registry.end(), protocol) - registry.begin();
      found[place].lines_.push_back(std::move(line));
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("[expect.{}] {}: {}", expectation.protocol, expectation.key, error.what()));
    }
  }
  const std::string own = lower_case(scenario.settings.text(keys::protocol));
  for (Expectations& each : found) {
    if (!contains(protocols::default_protocols, each.protocol_->name) && each.protocol_->name != own)
      continue;
    for (const Line& line : common) each.inherit(line);
  }
  std::erase_if(found, [](const Expectations& each) { return each.lines_.empty(); });
  return found;
}

void Expectations::add(const Result& result) {
  for (Line& line : lines_) {
    if (const std::string_view why = line.why_unsettled(result); !why.empty()) {
      line.unsettled.add(result.seed);
      if (line.unsettled.seed == result.seed) line.why = why;
    }
    if (line.kind == Line::Kind::overall) line.played_out.merge(result.ending.played_out);
    if (line.kind != Line::Kind::each_seed) continue;
    const std::optional<double> figure = line.metric->value(result.metrics);
    if (figure) {
      line.lowest = std::min(line.lowest.value_or(*figure), *figure);
      line.highest = std::max(line.highest.value_or(*figure), *figure);
    }
    if (line.admits(figure)) continue;
    line.outside.add(result.seed);
    if (line.outside.seed == result.seed) line.first_outside = figure;
  }
}

void Expectations::withhold(Finding& finding, const Line& line, const Summary& summary) {
  if (line.unsettled.runs == 0) return;
  finding.found += fmt::format(", and a run that ends too soon {} (seed {}: {})",
                               on_seeds(line.unsettled.runs, summary.runs), *line.unsettled.seed, line.why);
  finding.met = false;
  if (!finding.seed) finding.seed = line.unsettled.seed;
}

Finding Expectations::judge_verdict(const Line& line, const Summary& summary) {
  const Summary::Outcome& outcome = summary.outcome(line.property);
  Finding finding{line.key, line.text, "", summary.verdict(line.property) == line.text};
  if (!outcome.applies) {
    finding.found = "it does not apply to this protocol";
    finding.met = finding.met || (line.inherited && line.text == "held");
    return finding;
  }
  finding.found = outcome.violated.runs == 0 ? "held on every seed"
                                             : "violated " + on_seeds(outcome.violated.runs, summary.runs);
  if (!finding.met) {
    const bool held_too_often = line.text == "violated" || outcome.violated.runs == 0;
    finding.seed = held_too_often ? outcome.held.seed : outcome.violated.seed;
  }
  if (outcome.unsettled.runs > 0 && outcome.violated.runs == 0) finding.found = "no violation";
  // One run that is violated and one that holds are enough for "sometimes".
  if (!finding.met || line.text != "sometimes" || outcome.held.runs == 0) withhold(finding, line, summary);
  return finding;
}

// The interval already allows for the runs that end too soon.
Finding Expectations::judge_chance(const Line& line, const Summary& summary) {
  const Summary::Outcome& outcome = summary.outcome(line.property);
  if (!outcome.applies) {
    return {line.key, line.text, "it does not apply to this protocol", line.inherited && line.admits(0)};
  }
  const Interval interval = summary.chance(line.property);
  Finding finding{
      line.key, line.text,
      fmt::format("a chance of {:.3g}% to {:.3g}% ({} in {})", 100 * interval.low, 100 * interval.high,
                  counted(outcome.violated.runs, "violation"), counted(summary.runs, "seed")),
      line.admits(interval.low) && line.admits(interval.high)};
  if (finding.met) return finding;
  const double chance = static_cast<double>(outcome.violated.runs) / static_cast<double>(summary.runs);
  if (!line.admits(chance)) {
    const bool too_high = std::ranges::any_of(
        line.bounds, [&](Bound bound) { return bound.is_upper() && !bound.admits(chance); });
    finding.seed = (too_high ? outcome.violated : outcome.held).seed;
  } else if (line.unsettled.runs == 0) {
    finding.found += "; more --seeds may show it";
  }
  withhold(finding, line, summary);
  return finding;
}

Finding Expectations::judge_cause(const Line& line, const Summary& summary) {
  Finding finding{line.key, line.text};
  Tally others;
  for (const auto& [cause, tally] : summary.outcome(line.property).causes) {
    finding.found += (finding.found.empty() ? "" : ", ") + cause + " " + on_seeds(tally.runs, summary.runs);
    if (!contains(line.causes, cause)) others.merge(tally);
  }
  finding.met = !finding.found.empty() && others.runs == 0;
  finding.seed = others.seed;
  if (finding.found.empty())
    finding.found = line.property == Property::lost_locks ? "no lost lock" : "no violation";
  return finding;
}

Finding Expectations::judge_metric(const Line& line, const Summary& summary) {
  const Metric& metric = *line.metric;
  Finding finding{line.key, line.text};
  const auto shown = [&](std::optional<double> figure) { return figure ? metric.text(figure) : "no data"; };
  if (line.kind == Line::Kind::overall) {
    const bool mean = metric.across == Metric::Across::sum;
    const auto figure_of = [&](const Metrics& metrics) {
      std::optional<double> figure = metric.value(metrics);
      if (figure && mean) *figure /= static_cast<double>(summary.runs);
      return figure;
    };
    finding.met = line.admits(figure_of(summary.metrics));
    finding.found = shown(figure_of(summary.metrics)) + (mean ? " a run" : " overall");
    if (const auto later = figure_of(line.played_out); finding.met && later && !line.admits(later)) {
      finding.met = false;
      finding.found += fmt::format(", but the runs end too soon: {}", turns_later);
    }
    withhold(finding, line, summary);
    return finding;
  }
  finding.met = line.outside.runs == 0;
  finding.seed = line.outside.seed;
  finding.found = shown(line.lowest);
  if (shown(line.highest) != finding.found) finding.found += " to " + shown(line.highest);
  if (!finding.met) {
    finding.found += fmt::format(", unmet {} (seed {}: {})", on_seeds(line.outside.runs, summary.runs),
                                 *finding.seed, shown(line.first_outside));
  }
  withhold(finding, line, summary);
  return finding;
}

std::vector<Finding> Expectations::judge(const Summary& summary,
                                         std::span<const std::string> fault_labels) const {
  LOCKSIM_ASSERT(summary.runs > 0);
  std::vector<Finding> findings;
  for (const Line& line : lines_) {
    if (line.metric != nullptr) {
      findings.push_back(judge_metric(line, summary));
    } else if (line.kind == Line::Kind::chance) {
      findings.push_back(judge_chance(line, summary));
    } else {
      findings.push_back((line.kind == Line::Kind::cause ? judge_cause : judge_verdict)(line, summary));
    }
  }
  if (summary.without_grant.runs > 0) {
    findings.push_back({"exercised", "a grant in every run",
                        "no grant " + on_seeds(summary.without_grant.runs, summary.runs), false,
                        summary.without_grant.seed});
  }
  for (const std::size_t fault : summary.never_fired()) {
    findings.push_back({fault_labels[fault], "it to fire", "that it was skipped on every seed"});
  }
  return findings;
}

}  // namespace locksim
