#pragma once

// All that a page or an export shows of one run. They draw this, and know nothing of the protocols.

#include <optional>
#include <string>
#include <vector>

#include "analysis/debug/explain/explanation.hpp"
#include "analysis/report/page/ink.hpp"
#include "analysis/report/page/pool.hpp"
#include "analysis/result.hpp"

namespace locksim::page {

using sim::EventId;

struct Interval {
  TrueTime from, to;
};

struct Span {
  Ink ink = Ink::belief;
  NodeId node = NodeId::none;
  TrueTime from, to;
  // Longest first. The first that fits is drawn.
  std::vector<std::string> labels;
  EventId event = EventId::none;  // What began it.
  LockId lock = LockId::none;
  NodeId peer = NodeId::none;  // The other end of a bridge.
  bool open = false;           // It lasts beyond `to`, where the recording ends.
};

struct Mark {
  Ink ink = Ink::note;
  NodeId node = NodeId::none;
  TrueTime at;
  std::vector<std::string> labels;
  EventId event = EventId::none;
  LockId lock = LockId::none;  // On the resource, whose counter it is about.
};

// How much an event matters to someone who steps through a run.
enum class Rank : std::uint8_t { folded, ordinary, key };

struct Event {
  TrueTime at;
  EventId cause = EventId::none;
  NodeId node = NodeId::none;
  NodeId peer = NodeId::none;
  std::int32_t text = 0;
  std::int32_t payload = 0;  // The name of its message, fact or timer, among the texts.
  sim::RecordKind kind = sim::RecordKind::fact;
  Rank rank = Rank::ordinary;
};

// A stalled message was held up by a partition or a pause, and may have arrived in the end.
enum class Fate : std::uint8_t { delivered, stalled, lost };

struct Message {
  EventId send = EventId::none;
  EventId end = EventId::none;  // Its delivery or loss, if that was recorded.
  Fate fate = Fate::delivered;
};

struct EventLog {
  EventId first = EventId::none;
  std::vector<Event> events;      // Their ids follow on from `first`.
  std::vector<Message> messages;  // In the order of sending.
  Pool texts;

  // -1 if it was not recorded.
  std::int64_t place(EventId id) const {
    const std::uint64_t offset = static_cast<std::uint64_t>(id) - static_cast<std::uint64_t>(first);
    return id >= first && offset < events.size() ? static_cast<std::int64_t>(offset) : -1;
  }
  EventId id(std::size_t place) const { return EventId{static_cast<std::uint64_t>(first) + place}; }
  const Event& operator[](EventId id) const { return events.at(static_cast<std::size_t>(place(id))); }
};

// From the event `since` on, a node's clocks run at `rate` through the readings that they have at `at`.
struct ClockSample {
  EventId since = EventId::none;
  TrueTime at;
  WallTime wall;
  MonotonicTime monotonic;
  Duration wall_error{}, monotonic_error{};
  double rate = 1;
};

struct History {
  NodeId node = NodeId::none;
  std::vector<ClockSample> clocks;
  // Each state, and the event from which it holds. A state is -1 while the process is down.
  std::vector<std::pair<EventId, std::int32_t>> states;
  EventId until = EventId::none;  // From this event on, there was no room to keep them.
};

// States share their tables, and tables their rows. All three are JSON, as page/src/data.ts declares them.
struct StateLog {
  std::vector<History> histories;  // By lane.
  Pool states, tables, rows;
};

struct Picture {
  const Plan* plan = nullptr;
  Result result;
  std::optional<Explanation> explanation;  // Of the first violation.
  std::string headline;
  std::vector<ExplanationLine> story;
  std::vector<std::string> notices;  // What it leaves out.

  Interval window;  // What was recorded.
  bool cut = false;
  Interval focus;  // The part to show first.
  TrueTime moment;

  std::vector<NodeId> lanes;  // From the top down. Spans, marks and events may be on other nodes too.
  std::vector<Span> spans;    // In order of their starts.
  std::vector<Mark> marks;
  EventLog log;
  StateLog state;
  std::vector<Explanation> later_explanations;  // Of a few more of the violations in the window.
  std::vector<LockId> counters;                 // The locks whose counter is drawn.

  // Whether anything on the lanes is drawn with it.
  bool uses(Ink ink) const;
};

struct PictureOptions {
  // A longer run is cut around its first violation, or around `focus`.
  std::uint64_t most_events = 200'000;
  std::size_t most_clients = 60;
  std::optional<Interval> focus;
  bool states = true;
  sim::Limits limits;
  // Each explanation plays the run again, so a long run gets fewer.
  std::size_t most_explained = 12;
  std::size_t most_state_bytes = 12'000'000;
};

// Plays the run, twice and once more for each violation that it explains: what to keep depends on how it
// ends. The plan must outlive the picture.
Picture make_picture(const Plan& plan, std::uint64_t seed, const PictureOptions& options = {});

}  // namespace locksim::page
