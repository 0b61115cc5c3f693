#pragma once

// Why a run failed, from its causal graph alone.

#include <optional>
#include <string>
#include <vector>

#include "analysis/result.hpp"

namespace locksim {

// A link in the chain from the faults to the violation.
struct ExplanationLine {
  TrueTime at;
  sim::EventId event = sim::EventId::none;  // The record that it tells of.
  NodeId node = NodeId::none;               // None for a fault.
  // A clause with no capital and no full stop, since it may begin with a node's name.
  std::string text;
  bool breaks = false;  // It tells of a violation itself.
  bool aside = false;   // It sets the scene, and is no link in the chain.
  // For the expiry of a lease that should have been renewed: when its timer was last started.
  std::optional<TrueTime> unrenewed_since{};
};

// An event of the causal chain, for a sequence diagram.
struct ChainEvent {
  sim::EventId id = sim::EventId::none;
  sim::EventId cause = sim::EventId::none;  // Need not be in the chain.
  TrueTime at;
  // A message that arrived is a `deliver`, and one that did not is a `drop`: both go from `peer` to `node`.
  // No other event has a peer.
  sim::RecordKind kind = sim::RecordKind::fact;
  NodeId node = NodeId::none;
  NodeId peer = NodeId::none;
  // A message's kind, such as "MsgApp"; for any other event, a short clause.
  std::string text;
};

struct Explanation {
  Violation violation;
  // These three are whole sentences.
  std::string headline;                // What broke, who was involved, and when.
  std::string damage;                  // To the data.
  std::string assumption;              // The one that failed.
  std::vector<ExplanationLine> lines;  // In order of time.
  std::vector<ChainEvent> events;      // In order of id: the lines' events, and the messages that join them.
  std::string_view mechanism;          // The failed assumption's name, such as "paused_holder".
  std::vector<std::uint64_t> faults;   // The numbers of the firings that the lines tell of.
  std::string finding;                 // What went wrong, as one sentence in the service's own words.
};

// Explains one of the violations that evaluate() found for this plan and seed. It costs about one traced run.
Explanation explain(const Plan& plan, std::uint64_t seed, const Violation& violation,
                    const sim::Limits& limits = {});

}  // namespace locksim
