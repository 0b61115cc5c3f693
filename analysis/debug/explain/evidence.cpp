#include <fmt/core.h>

#include "analysis/debug/explain/explainer.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::explaining {
namespace {

const Event* effect_of_kind(const CausalGraph& graph, const Event& event, RecordKind kind, EventId before) {
  for (const Event* effect : graph.effects(event)) {
    if (effect->kind == kind && effect->id < before) return effect;
  }
  return nullptr;
}

bool takes_down(FaultKind kind) {
  return kind == FaultKind::crash || kind == FaultKind::stop || kind == FaultKind::power_loss ||
         kind == FaultKind::disk_loss || kind == FaultKind::restore;
}

// The latest of the faults that are in force in that time and pass the test.
template <class Test>
const Fault* latest_fault(const Explainer& explainer, TrueTime first, TrueTime last, const Test& test) {
  const auto& faults = explainer.recording.faults;
  const auto found = std::find_if(faults.rbegin(), faults.rend(), [&](const Fault& fault) {
    return fault.during(first, last) && test(fault);
  });
  return found == faults.rend() ? nullptr : &*found;
}

std::optional<Obstacle> blockage(const Explainer& explainer, const Event& stall) {
  const Fault* fault = latest_fault(explainer, stall.at, stall.at, [&](const Fault& candidate) {
    if (candidate.kind == FaultKind::power_loss) return candidate.hits(stall.peer);
    return candidate.kind == FaultKind::partition && explainer.separates(candidate, stall.node, stall.peer);
  });
  if (fault == nullptr) return std::nullopt;
  return Obstacle{fault, fault->kind == FaultKind::partition ? "the partition holds it up"
                                                             : explainer.name(stall.peer) + " has no power"};
}

// A reset takes a moment to come back, so the fault may be just over.
std::optional<Obstacle> breakage(const Explainer& explainer, const Event& event, TrueTime last) {
  const Fault* fault = latest_fault(explainer, event.at - 100ms, last, [&](const Fault& candidate) {
    if (candidate.kind == FaultKind::disconnect)
      return candidate.hits(event.node) || candidate.hits(event.peer);
    return takes_down(candidate.kind) && candidate.hits(event.peer);
  });
  if (fault == nullptr) return std::nullopt;
  return Obstacle{fault, fault->kind == FaultKind::disconnect
                             ? "the connection is reset"
                             : explainer.name(event.peer) + " has gone down"};
}

}  // namespace

std::optional<Section> Explainer::section(NodeId client, EventId before) const {
  const auto own = [&](const Event& event, const auto& fact) {
    return event.node == client && fact.lock == violation.lock;
  };
  Section found{.granted = graph.last<facts::Granted>(before, own)};
  if (found.granted == nullptr) return std::nullopt;
  found.requested = graph.last<facts::Requested>(found.granted->id, own);
  for (const Event& event : graph.between(found.granted->id, end_of_run)) {
    const auto* left = event.payload.get_if<facts::Left>();
    const bool leaves = left != nullptr && left->lock == violation.lock && left->mode == found.grant().mode;
    if (event.node != client || (!leaves && event.kind != RecordKind::stop)) continue;
    found.ended = &event;
    break;
  }
  return found;
}

std::vector<const Fault*> Explainer::faults_on(NodeId node, std::initializer_list<FaultKind> kinds,
                                               TrueTime first, TrueTime last) const {
  std::vector<const Fault*> found;
  for (const Fault& fault : recording.faults) {
    if (fault.hits(node) && std::ranges::count(kinds, fault.kind) > 0 && fault.during(first, last))
      found.push_back(&fault);
  }
  return found;
}

Duration Explainer::time_under(NodeId node, FaultKind kind, TrueTime first, TrueTime last) const {
  Duration total{};
  for (const Fault* fault : faults_on(node, {kind}, first, last)) {
    const TrueTime end = std::min(fault->until.value_or(last), last);
    total += std::max<Duration>(end - std::max(fault->at, first), 0s);
    first = std::max(first, end);
  }
  return total;
}

bool Explainer::separates(const Fault& fault, NodeId from, NodeId to) const {
  const auto across = [&](NodeId near, NodeId far) {
    if (!fault.hits(near)) return false;
    return fault.from.empty() ? !fault.hits(far) && far != plan.resource
                              : std::ranges::binary_search(fault.from, far);
  };
  return across(from, to) || (!plan.faults[fault.fault].one_way && across(to, from));
}

std::optional<Obstacle> Explainer::obstacle(const Event& event, const Event& by) const {
  if (event.kind == RecordKind::stall) return event.payload ? std::nullopt : blockage(*this, event);
  if (event.kind == RecordKind::closed) {
    return event.reason == sim::CloseReason::closed ? std::nullopt : breakage(*this, event, event.at);
  }
  if (event.kind != RecordKind::send) return std::nullopt;

  const Event* delivery = effect_of_kind(graph, event, RecordKind::deliver, by.id);
  const TrueTime last = delivery != nullptr ? delivery->at : by.at;
  // What arrives promptly was not held up, whatever it met on the way.
  const bool slow = last - event.at > plan.effective_ttl / 10;
  if (delivery != nullptr && !slow) return std::nullopt;
  if (const Event* stall = effect_of_kind(graph, event, RecordKind::stall, by.id))
    return blockage(*this, *stall);
  const std::vector<const Fault*> pauses = faults_on(event.peer, {FaultKind::pause}, event.at, last);
  // A brief pause does not account for a long wait.
  if (!pauses.empty() && 2 * time_under(event.peer, FaultKind::pause, event.at, last) >= last - event.at)
    return Obstacle{pauses.front(), name(event.peer) + " is paused"};
  if (const Event* drop = effect_of_kind(graph, event, RecordKind::drop, by.id))
    return breakage(*this, event, drop->at);
  const Fault* delay = latest_fault(*this, event.at, event.at, [&](const Fault& fault) {
    return fault.kind == FaultKind::delay && separates(fault, event.node, event.peer);
  });
  if (delay != nullptr) return Obstacle{delay, "the delay holds it up"};
  if (delivery != nullptr)
    return Obstacle{nullptr, fmt::format("it takes {} to get there", rounded_text(last - event.at))};
  if (slow)
    return Obstacle{nullptr, fmt::format("it has not got there {} later", rounded_text(last - event.at))};
  return std::nullopt;
}

}  // namespace locksim::explaining
