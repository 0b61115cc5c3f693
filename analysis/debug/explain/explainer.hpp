#pragma once

// One violation's evidence, and the lines that are drawn from it.

#include <functional>
#include <optional>
#include <string>

#include "analysis/debug/explain/causal_graph.hpp"
#include "analysis/debug/explain/explanation.hpp"
#include "analysis/debug/explain/mechanism.hpp"

namespace locksim::explaining {

using Expiry = protocols::Semantics::Expiry;

// When there are too many lines, those of a lower rank go first.
enum class Rank : std::uint8_t { context, supporting, essential, violation };

// One stay of a client in a critical section.
struct Section {
  const Event* requested = nullptr;  // Null if it is too long ago to be kept.
  const Event* granted = nullptr;
  const Event* ended = nullptr;  // Its Left or its stop. Null if the run ended first.

  NodeId client() const { return granted->node; }
  const facts::Granted& grant() const { return granted->as<facts::Granted>(); }
};

// What kept a message from arriving in time.
struct Obstacle {
  const Fault* fault = nullptr;  // Null if it was the network's own loss or latency.
  std::string clause;            // "the partition of c1 holds it up"
};

class Explainer {
 public:
  Explainer(const Plan& of_plan, const Violation& of_violation, const Recording& of_recording);

  const Plan& plan;
  const Violation& violation;
  const Recording& recording;
  const CausalGraph graph;
  const protocols::Semantics& semantics;

  // ---- Evidence (evidence.cpp) ----

  const std::string& name(NodeId node) const { return plan.name(node); }
  [[deprecated("read `semantics`")]] bool is(protocols::Structure structure) const {
    return plan.protocol->structure == structure;
  }
  // What the protocol calls a lease ("session"), and a claim under it ("znode").
  std::string_view lease_noun() const { return semantics.words.lease; }
  std::string_view claim_noun() const { return semantics.words.claim; }

  // The client's latest on the violation's lock that began before the event.
  std::optional<Section> section(NodeId client, EventId before) const;
  // The faults of these kinds on the node that are in force at some moment from `first` to `last`.
  std::vector<const Fault*> faults_on(NodeId node, std::initializer_list<FaultKind> kinds, TrueTime first,
                                      TrueTime last) const;
  // How much of that time they cover.
  Duration time_under(NodeId node, FaultKind kind, TrueTime first, TrueTime last) const;
  // Whether a partition or a delay applies to what `from` sends to `to`.
  bool separates(const Fault& fault, NodeId from, NodeId to) const;
  // For a send, a stalled attempt to connect, or a reset. Absent if nothing held it up before `by`.
  std::optional<Obstacle> obstacle(const Event& event, const Event& by) const;

  // ---- Telling (explainer.cpp) ----

  void tell(const Event& event, std::string text, Rank rank);
  // For a moment at which no event falls.
  void tell(TrueTime at, const Event& near, std::string text, Rank rank);
  // A fact in its own words.
  void tell(const Event& fact, Rank rank);
  void tell(const Fault& fault, Rank rank);
  // "c1 sends Ping to s2, but ...", with the fault.
  void tell(const Event& event, const Obstacle& obstacle, Rank rank);
  // The steps and drifts that moved the node's clocks in that time.
  void tell_clock_faults(NodeId node, TrueTime first, TrueTime last, Rank rank);
  // The client's request that led to the event, if something held it up on its way.
  void tell_late_request(const Event& event);
  // The notable facts from `first` on of the violation's clients, and of the servers: with `causal`, only of
  // those in the event's causal past. With an election come the faults of the leader before.
  void tell_context(TrueTime first, const Event& event, bool causal);
  // The lines that tell of the expiry get to know since when a renewal was missing.
  void note_unrenewed(const Event& start, const Event& expiry);
  // No line from now on ranks higher than this.
  void limit_rank(Rank rank) { highest_rank_ = rank; }
  // Adds the messages that led to the event, back to `earliest`, to the chain's events.
  void show_messages(const Event& event, EventId earliest);

  Explanation finish(const Mechanism& mechanism, std::string damage);

 private:
  struct Line : ExplanationLine {
    Rank rank = Rank::context;
    const Fault* fault = nullptr;
  };

  void add(Line line);
  ChainEvent chain_event(const Line& line) const;

  Rank highest_rank_ = Rank::violation;
  std::vector<Line> lines_;
  std::vector<const Event*> messages_;
};

// (renewal.cpp)
bool is_renewal(const Event& event);
// Tells the first event that each obstacle held up, among those that pass the test. Says whether there was
// one. (renewal.cpp)
bool tell_obstacles(Explainer& explainer, EventId since, const Event& by,
                    const std::function<bool(const Event&)>& test);

// Each of these tells the chain of one kind of violation, and names what failed.

// `later` got the lock while `earlier` had it. (overlap.cpp)
Mechanism tell_overlap(Explainer& explainer, const Section& earlier, const Section& later);
// Why the lease was not renewed between its timer's last `start` and its `expiry`. (renewal.cpp)
Mechanism tell_missed_renewal(Explainer& explainer, const Event& start, const Event& expiry);
// Why the server took the client's connection for closed, after the claim was `added`. (renewal.cpp)
Mechanism tell_closed_connection(Explainer& explainer, NodeId client, const Event& added, const Event& end);
// (data.cpp)
Mechanism tell_late_write(Explainer& explainer, const Section& earlier, const Event& write,
                          const Section& later);
// What happened to the servers, so that they had lost the `undone` event by the time of the `write`.
void tell_undoing(Explainer& explainer, const Event& undone, const Event& write);
Explanation explain_overlap(Explainer& explainer);
Explanation explain_lost_update(Explainer& explainer);
// (jobs.cpp)
void tell_effects(Explainer& explainer, const Section& section);
Explanation explain_job(Explainer& explainer);
// (stall/)
Explanation explain_stall(Explainer& explainer);
// (invariant.cpp)
Explanation explain_invariant(Explainer& explainer);
// (lost_lock.cpp)
Explanation explain_lost_lock(Explainer& explainer);

}  // namespace locksim::explaining
