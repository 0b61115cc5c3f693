#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/checkers/service_view.hpp"
#include "analysis/result.hpp"

namespace locksim::explaining {

using sim::EventId;
using sim::RecordKind;

inline constexpr auto end_of_run = static_cast<EventId>(UINT64_MAX);

// A node's clocks at one moment, and how far each has run ahead of true time.
struct Clocks {
  WallTime wall;
  MonotonicTime monotonic;
  Duration wall_error{}, monotonic_error{};
};

// A record that outlives its call. Of a payload that is not a fact, only the type is kept.
struct Event : sim::Record {
  struct Stated {
    sim::Payload fact;
    Clocks clocks;                    // Of the node that stated it.
    std::map<NodeId, Clocks> rivals;  // At a grant: those of the violation's clients.
  };
  std::shared_ptr<const Stated> stated;

  template <class Fact>
  const Fact& as() const {
    return *payload.get_if<Fact>();
  }
};

struct Fault : facts::Firing {
  EventId began = EventId::none, ended = EventId::none;

  bool hits(NodeId node) const { return std::ranges::binary_search(targets, node); }
  // Whether it is in force at some moment from `first` to `last`.
  bool during(TrueTime first, TrueTime last) const {
    return at <= last && (takes_length(kind) ? until.value_or(TrueTime::max()) : at) >= first;
  }
};

// What a run leaves for an explanation: every event up to the violation, and the aftermath of those involved.
struct Recording {
  std::vector<Event> events;
  std::vector<Fault> faults;
  // As of the violation.
  ServiceView service;
  std::vector<Clocks> server_clocks;
  EventId moment = EventId::none;   // The violation's event; for a stall, the last one within its bound.
  std::uint64_t lost_updates = 0;   // In the whole run.
  Clocks waiter_clocks;             // Of a stall's waiter, as of the violation.
  std::vector<Fault> later_faults;  // Those on the violation's clients that began after it.
};

Recording record_run(const Plan& plan, std::uint64_t seed, const Violation& violation,
                     const sim::Limits& limits);

// The events, joined by two kinds of edge: from a cause to its effect, and from each of a node's events to
// its next.
class CausalGraph {
 public:
  explicit CausalGraph(std::span<const Event> events);
  ~CausalGraph();

  // Null if it was not kept.
  const Event* find(EventId id) const;
  // Those after `after` and before `before`.
  std::span<const Event> between(EventId after, EventId before) const;

  // The events that it caused directly.
  std::vector<const Event*> effects(const Event& event) const;
  // Its cause, that one's cause and so on, latest first, back to `earliest`.
  std::vector<const Event*> causes(const Event& event, EventId earliest) const;
  // Every event that can have influenced it, by either kind of edge, in order.
  std::vector<const Event*> past(const Event& event) const;

  // The facts of one type between two events that pass `test(event, fact)`.
  template <class Fact, class Test>
  std::vector<const Event*> all(EventId after, EventId before, const Test& test) const {
    std::vector<const Event*> found;
    for (const Event& event : between(after, before)) {
      if (event.payload.is<Fact>() && test(event, event.as<Fact>())) found.push_back(&event);
    }
    return found;
  }
  template <class Fact, class Test>
  const Event* first(EventId after, EventId before, const Test& test) const {
    const std::vector<const Event*> found = all<Fact>(after, before, test);
    return found.empty() ? nullptr : found.front();
  }
  template <class Fact, class Test>
  const Event* last(EventId before, const Test& test) const {
    const std::vector<const Event*> found = all<Fact>(EventId::none, before, test);
    return found.empty() ? nullptr : found.back();
  }

 private:
  struct Edges;

  std::size_t vertex(const Event& event) const { return static_cast<std::size_t>(&event - events_.data()); }

  std::span<const Event> events_;
  std::unique_ptr<const Edges> edges_;
};

constexpr EventId next(EventId id) { return static_cast<EventId>(static_cast<std::uint64_t>(id) + 1); }

}  // namespace locksim::explaining
