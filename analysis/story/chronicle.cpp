#include "analysis/story/chronicle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/story/narration.hpp"

namespace locksim {
namespace {

using Entry = Chronicle::Entry;
using Topic = Chronicle::Topic;
using TopicCounts = std::vector<std::uint64_t>;  // By topic.

constexpr std::size_t most_entries = 4000;
// Servers that do the same within this time share a line.
constexpr Duration together = 500ms;

struct TopicStyle {
  std::string_view noun, plural;  // Empty if a gap in the story does not count it.
  int importance;
  char sign;
  Style tone;
};
constexpr std::array<TopicStyle, 11> topic_styles{{{"violation", "violations", 38, 'X', Style::bad},
                                                   {"fault", "faults", 50, '!', Style::warning},
                                                   {"election", "elections", 45, ' ', Style::plain},
                                                   {"expiry", "expiries", 40, ' ', Style::plain},
                                                   {"refusal", "refusals", 42, ' ', Style::plain},
                                                   {"", "", 35, ' ', Style::plain},
                                                   {"", "", 30, ' ', Style::plain},
                                                   {"grant", "grants", 10, ' ', Style::plain},
                                                   {"", "", 10, ' ', Style::plain},
                                                   {"lost lock", "lost locks", 38, 'X', Style::warning},
                                                   {"", "", 10, ' ', Style::plain}}};

constexpr std::size_t index(Topic topic) { return static_cast<std::size_t>(topic); }

Topic topic_of(sim::View fact) {
  if (fact.is<facts::FaultBegan>()) return Topic::fault;
  if (fact.is<facts::FaultEnded>()) return Topic::recovery;
  if (fact.is<facts::LeaderElected>()) return Topic::election;
  if (fact.is<facts::LeaseExpired>()) return Topic::expiry;
  if (fact.is<facts::AccessRefused>()) return Topic::refusal;
  if (fact.is<facts::Granted>()) return Topic::grant;
  // These come with every job, as a release does with every round.
  const auto* gave_up = fact.get_if<facts::GaveUp>();
  if (fact.is<facts::JobBegun>() || fact.is<facts::JobDone>() || (gave_up != nullptr && gave_up->needless))
    return Topic::job;
  return fact.is<facts::Left>() ? Topic::release : Topic::other;
}

Entry entry_of(const Plan& plan, const sim::Record& record) {
  Entry entry{.at = record.at, .topic = topic_of(record.payload)};
  if (record.node == NodeId::none) {
    entry.text = record_text(plan, record);
    record.payload.visit<facts::FaultBegan, facts::FaultEnded>([&](const auto& fact) {
      entry.concerned = fact.firing->targets;
      entry.until = takes_length(fact.firing->kind) ? fact.firing->until : record.at;
    });
    return entry;
  }
  entry.subjects = entry.concerned = {record.node};
  entry.text = fact_text(plan, record.payload);
  const sim::Fields fields = record.payload.fields();
  for (const auto& item : fields.items()) {
    if (const auto* node = std::get_if<NodeId>(&item.value)) entry.concerned.push_back(*node);
  }
  return entry;
}

bool concerns(const Entry& entry, const std::vector<NodeId>& nodes) {
  return std::ranges::find_first_of(entry.concerned, nodes) != entry.concerned.end();
}

// Raises what happened between the grants that led to the violation and its end.
void raise_around(std::vector<Entry>& entries, const Plan& plan, const Violation& violation, int bonus) {
  TrueTime from = violation.since;
  for (const NodeId client : violation.clients) {
    const auto grant = std::find_if(entries.rbegin(), entries.rend(), [&](const Entry& entry) {
      return entry.topic == Topic::grant && entry.at <= violation.at && entry.subjects.front() == client;
    });
    const bool waiter = violation.property == Property::progress && client == violation.clients.front();
    if (grant == entries.rend() || waiter) continue;
    grant->importance = std::max(grant->importance, bonus + 45);
    from = std::min(from, grant->at);
    // The end of its lease matters too, even if that comes after the violation.
    for (auto entry = grant.base(); entry != entries.end(); ++entry) {
      const bool turn = entry->topic == Topic::release || entry->topic == Topic::grant;
      if (turn && entry->subjects.front() == client) break;
      if (entry->topic == Topic::expiry && entry->concerned[1] == client)
        entry->importance =
            std::max(entry->importance, bonus + topic_styles[index(Topic::expiry)].importance);
    }
  }
  if (violation.clients.empty()) from -= plan.effective_ttl;
  const TrueTime to = violation.until.value_or(violation.at);
  for (Entry& entry : entries) {
    const bool lasts = entry.topic == Topic::fault && entry.until.value_or(TrueTime::max()) >= from;
    if (entry.at > to || (entry.at < from && !lasts)) continue;
    const bool involved = concerns(entry, violation.clients) || concerns(entry, violation.servers);
    const bool on_service = !entry.concerned.empty() && plan.is_server(entry.concerned.front()) &&
                            (entry.topic == Topic::fault || entry.topic == Topic::election);
    const int base = topic_styles[index(entry.topic)].importance;
    if (involved)
      entry.importance = std::max(entry.importance, base + bonus - (entry.at > violation.at ? 15 : 0));
    if (on_service && entry.at <= violation.at)
      entry.importance = std::max(entry.importance, base + bonus / 2);
  }
}

std::string gap_text(const TopicCounts& tally) {
  std::vector<std::string> parts;
  for (std::size_t topic = 0; topic < topic_styles.size(); ++topic) {
    if (tally[topic] > 0 && !topic_styles[topic].noun.empty())
      parts.push_back(counted(tally[topic], topic_styles[topic].noun, topic_styles[topic].plural));
  }
  return list_text(parts);
}

std::string entry_text(const Plan& plan, const Entry& entry, const Screen& screen) {
  const TopicStyle& style = topic_styles[index(entry.topic)];
  const std::string subject = entry.subjects.empty()
                                  ? ""
                                  : fmt::format("{}{} ", entry.subjects.size() > 1 ? "each of " : "",
                                                names_text(plan, entry.subjects));
  return hanging(screen, time_column(plan, time_text(entry.at), style.sign), subject + entry.text,
                 style.tone);
}

}  // namespace

Chronicle::Chronicle(const Plan& plan, TrueTime focus)
    : plan_(&plan), focus_(focus), earlier_(topic_styles.size()), later_(topic_styles.size()) {}

void Chronicle::on_record(const sim::Record& record) {
  if (record.kind != sim::RecordKind::fact || !record.payload.type().notable || record.at < TrueTime())
    return;
  if (after_focus_ == most_entries) {
    if (!full_at_) full_at_ = record.at;
    ++later_[index(topic_of(record.payload))];
    return;
  }
  add(entry_of(*plan_, record));
}

void Chronicle::add(Entry entry) {
  const bool by_server = !entry.subjects.empty() && plan_->is_server(entry.subjects.front());
  for (auto other = entries_.rbegin(); by_server && other != entries_.rend(); ++other) {
    if (entry.at - other->at > together || other->topic == Topic::fault) break;
    const NodeId server = entry.subjects.front();
    if (other->text == entry.text && std::ranges::count(other->subjects, server) == 0) {
      other->subjects.insert(std::ranges::upper_bound(other->subjects, server), server);
      other->concerned.push_back(server);
      return;
    }
  }
  if (entry.at >= focus_) {
    ++after_focus_;
  } else if (entries_.size() == most_entries) {
    ++earlier_[index(entries_.front().topic)];
    entries_.pop_front();
  }
  entry.importance = topic_styles[index(entry.topic)].importance;
  // A fault that is brief beside the TTL seldom matters.
  if (entry.topic == Topic::fault && entry.until) {
    const Duration length = *entry.until - entry.at;
    if (length < plan_->effective_ttl) entry.importance -= length < plan_->effective_ttl / 5 ? 14 : 9;
  }
  entries_.push_back(std::move(entry));
}

// With the violations put in their places, and each entry's importance settled.
std::vector<Entry> Chronicle::ranked(const Result& result) const {
  std::vector<Entry> entries(entries_.begin(), entries_.end());
  std::array<bool, finding_kinds.size()> seen{};
  for (const Violation& violation : result.worst()) {
    const bool first = !std::exchange(seen[index(violation.property)], true);
    if (first) raise_around(entries, *plan_, violation, &violation == &result.worst().front() ? 45 : 25);
    if (!first && !covers(violation.at)) continue;
    std::string text = violation_text(*plan_, violation);
    if (violation.property == Property::progress)
      text = fmt::format("from {} on, {}", time_text(violation.since), text);
    entries.insert(std::ranges::upper_bound(entries, violation.at, {}, &Entry::at),
                   {.at = violation.at,
                    .topic = violation.property == Property::lost_locks ? Topic::loss : Topic::violation,
                    .text = std::move(text),
                    .importance = first ? 200 : topic_styles[index(Topic::violation)].importance});
  }
  return entries;
}

std::string Chronicle::text(const Result& result, std::size_t most_lines, const Screen& screen) const {
  const std::vector<Entry> entries = ranked(result);
  std::vector<bool> shown(entries.size());
  const auto render = [&] {
    std::string out;
    TopicCounts gap = earlier_;
    const auto close_gap = [&] {
      const std::string text = gap_text(gap);
      if (!text.empty()) out += hanging(screen, time_column(*plan_, "..."), text, Style::dim);
      std::ranges::fill(gap, 0);
    };
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (shown[i]) close_gap();
      if (shown[i]) out += entry_text(*plan_, entries[i], screen);
      if (!shown[i]) ++gap[index(entries[i].topic)];
    }
    std::ranges::transform(gap, later_, gap.begin(), std::plus());
    close_gap();
    return out;
  };

  // Among equals, those nearest to the first violation or else the first fault.
  const auto first_of = [&](Topic topic) { return std::ranges::find(entries, topic, &Entry::topic); };
  auto anchor = first_of(!result.violations.empty() ? Topic::violation
                         : result.losses.empty()    ? Topic::fault
                                                    : Topic::loss);
  const TrueTime centre = anchor == entries.end() ? TrueTime() : anchor->at;
  std::vector<std::size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return std::pair(-entries[i].importance, std::chrono::abs(entries[i].at - centre));
  });

  // Routine turns are shown only while the story is short, or if all of them fit.
  constexpr std::size_t routine_lines = 8;
  const bool all_fit = entries.size() <= most_lines;
  for (std::size_t rank = 0; rank < std::min(order.size(), 3 * most_lines); ++rank) {
    const Entry& entry = entries[order[rank]];
    const bool routine = entry.importance <= topic_styles[index(Topic::grant)].importance && !all_fit;
    shown[order[rank]] = true;
    const auto lines = static_cast<std::size_t>(std::ranges::count(render(), '\n'));
    if (lines > (routine ? routine_lines : most_lines) && entry.importance < 200) shown[order[rank]] = false;
  }
  return render();
}

}  // namespace locksim
