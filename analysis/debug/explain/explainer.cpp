#include "analysis/debug/explain/explainer.hpp"

#include <fmt/core.h>

#include <set>

#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

constexpr std::size_t usual_lines = 12;
constexpr std::size_t most_lines = 18;
constexpr std::size_t most_messages = 12;

// The lines about a holder, a lease or a write tell of these.
bool has_own_line(sim::View fact) {
  return fact.visit<facts::Granted, facts::Left, facts::LeaseExpired, facts::AccessRefused>(
      [](const auto&) {});
}

}  // namespace

Explainer::Explainer(const Plan& of_plan, const Violation& of_violation, const Recording& of_recording)
    : plan(of_plan),
      violation(of_violation),
      recording(of_recording),
      graph(of_recording.events),
      semantics(of_plan.semantics) {}

// An event may have several lines, but its bare words give way to any other line about it.
void Explainer::add(Line line) {
  line.rank = std::min(line.rank, highest_rank_);
  line.aside = line.rank == Rank::context;
  const auto same = std::ranges::find_if(lines_, [&](const Line& other) {
    if (other.at == line.at && other.text == line.text) return true;
    return other.event == line.event &&
           (other.text == line.text || line.rank == Rank::context || other.rank == Rank::context);
  });
  if (same == lines_.end()) {
    lines_.push_back(std::move(line));
  } else if (line.rank > same->rank) {
    *same = std::move(line);
  }
}

void Explainer::tell(TrueTime at, const Event& near, std::string text, Rank rank) {
  add({{at, near.id, near.node, std::move(text), rank == Rank::violation}, rank});
}

void Explainer::tell(const Event& event, std::string text, Rank rank) {
  tell(event.at, event, std::move(text), rank);
}

void Explainer::tell(const Event& fact, Rank rank) { tell(fact, record_text(plan, fact), rank); }

void Explainer::tell(const Fault& fault, Rank rank) {
  add({{fault.at, fault.began, NodeId::none, fault_text(plan, fault)}, rank, &fault});
}

void Explainer::tell(const Event& event, const Obstacle& obstacle, Rank rank) {
  if (obstacle.fault != nullptr) tell(*obstacle.fault, rank);
  const std::string &node = name(event.node), &peer = name(event.peer);
  if (event.kind == RecordKind::send) {
    tell(event,
         fmt::format("{} sends {} to {}, but {}", node, event.payload.type().kind, peer, obstacle.clause),
         rank);
  } else if (event.kind == RecordKind::stall) {
    tell(event, fmt::format("{} cannot get through to {}", node, peer), rank);
  } else {
    const bool refused = event.reason == sim::CloseReason::refused;
    tell(event,
         fmt::format("{} {} {}", node, refused ? "cannot connect to" : "loses its connection to", peer),
         rank);
  }
}

void Explainer::tell_clock_faults(NodeId node, TrueTime first, TrueTime last, Rank rank) {
  for (const Fault* fault : faults_on(node, {FaultKind::clock_step, FaultKind::clock_drift}, first, last)) {
    const bool corrected = fault->kind == FaultKind::clock_step && fault->until && *fault->until <= last;
    // A constant offset changes no lease.
    if (fault->kind == FaultKind::clock_step && fault->at < first && !corrected) continue;
    tell(*fault, rank);
    if (corrected)
      add({{*fault->until, fault->ended, NodeId::none, fault_end_text(plan, *fault)}, rank, fault});
  }
}

void Explainer::tell_late_request(const Event& event) {
  const Event* delivery = &event;
  for (const Event* cause : graph.causes(event, EventId::none)) {
    if (cause->kind == RecordKind::timer) return;
    if (cause->kind == RecordKind::deliver) delivery = cause;
    // As of its delivery, it was still on its way.
    if (const auto held_up = cause->kind == RecordKind::send ? obstacle(*cause, *delivery) : std::nullopt) {
      if (held_up->fault != nullptr || plan.is_client(cause->node)) tell(*cause, *held_up, Rank::essential);
    }
    if (cause->kind == RecordKind::send && plan.is_client(cause->node)) return;
  }
}

void Explainer::tell_context(TrueTime first, const Event& event, bool causal) {
  const std::vector<const Event*> past = causal ? graph.past(event) : std::vector<const Event*>();
  // The latest of those that say the same.
  std::map<std::string, const Event*> gists;
  NodeId leader = NodeId::none;
  for (const Event& fact : graph.between(EventId::none, event.id)) {
    const bool election = fact.payload.is<facts::LeaderElected>();
    const NodeId deposed = election ? std::exchange(leader, fact.node) : NodeId::none;
    if (fact.at < std::max(first, TrueTime()) || fact.kind != RecordKind::fact) continue;
    if (!fact.payload.type().notable || has_own_line(fact.payload)) continue;
    const bool by_server = plan.is_server(fact.node);
    if (by_server ? causal && !std::ranges::binary_search(past, &fact)
                  : std::ranges::count(violation.clients, fact.node) == 0)
      continue;
    gists[by_server && !election ? std::string(fact.payload.type().kind) : record_text(plan, fact)] = &fact;
    const auto kinds = {FaultKind::pause,      FaultKind::crash,     FaultKind::stop,
                        FaultKind::power_loss, FaultKind::partition, FaultKind::slow_disk};
    for (const Fault* fault :
         faults_on(deposed, kinds, std::max(first, fact.at - plan.effective_ttl), fact.at))
      tell(*fault, Rank::context);
  }
  for (const auto& [gist, fact] : gists) tell(*fact, Rank::context);
}

void Explainer::note_unrenewed(const Event& start, const Event& expiry) {
  for (Line& line : lines_) {
    if (line.event == expiry.id) line.unrenewed_since = start.at;
  }
}

void Explainer::show_messages(const Event& event, EventId earliest) {
  std::size_t shown = 0;
  for (const Event* cause : graph.causes(event, earliest)) {
    if (cause->kind == RecordKind::timer || shown == most_messages) break;
    if (cause->kind != RecordKind::deliver) continue;
    messages_.push_back(cause);
    ++shown;
  }
}

ChainEvent Explainer::chain_event(const Line& line) const {
  const Event* event = graph.find(line.event);
  if (event == nullptr) return {.id = line.event, .at = line.at, .text = line.text};
  if (event->kind == RecordKind::send) {
    return {event->id,
            event->cause,
            event->at,
            RecordKind::drop,
            event->peer,
            event->node,
            std::string(event->payload.type().kind)};
  }
  const bool own_words = event->kind == RecordKind::fact && line.at == event->at && !line.breaks;
  return {event->id,
          event->cause,
          line.at,
          RecordKind::fact,
          event->node,
          NodeId::none,
          own_words ? record_text(plan, *event) : line.text};
}

Explanation Explainer::finish(const Mechanism& mechanism, std::string damage) {
  // Within a rank, the lines nearest to the violation stay.
  std::ranges::stable_sort(lines_, std::greater(), [this](const Line& line) {
    return std::pair(line.rank, -std::chrono::abs(line.at - violation.at));
  });
  const auto essential = static_cast<std::size_t>(
      std::ranges::count_if(lines_, [](const Line& line) { return line.rank >= Rank::essential; }));
  lines_.resize(std::min(lines_.size(), std::clamp(essential, usual_lines, most_lines)));
  std::ranges::stable_sort(lines_, {}, [](const Line& line) { return std::pair(line.at, line.event); });

  Explanation explanation{.violation = violation,
                          .headline = headline_text(plan, violation),
                          .damage = std::move(damage),
                          .assumption = std::string(mechanism.assumption),
                          .mechanism = mechanism.name,
                          .finding = finding_text(plan, mechanism)};
  std::map<EventId, ChainEvent> events;
  for (const Line& line : lines_) {
    explanation.lines.push_back(line);
    events.emplace(line.event, chain_event(line));
    if (line.fault != nullptr && line.event == line.fault->began)
      explanation.faults.push_back(line.fault->number);
  }
  for (const Event* message : messages_) {
    events[message->id] = {message->id,
                           message->cause,
                           message->at,
                           RecordKind::deliver,
                           message->node,
                           message->peer,
                           std::string(message->payload.type().kind)};
  }
  for (auto& [id, event] : events) explanation.events.push_back(std::move(event));
  return explanation;
}

}  // namespace locksim::explaining
