#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/report/export/exports.hpp"
#include "analysis/report/page/escape.hpp"

namespace locksim::page {
namespace {

// Microseconds, exact to the nanosecond.
std::string micros(Duration time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

std::string_view track_name(Ink ink) {
  switch (ink) {
    case Ink::waiting:
    case Ink::belief:
      return "as the client sees it";
    case Ink::service:
      return "as the service sees it";
    case Ink::leader:
      return "leadership";
    case Ink::key:
    case Ink::value:
      return "data";
    case Ink::bridge:
    case Ink::overlap:
    case Ink::stall:
      return "violations";
    default:
      return "faults";
  }
}

// Each node is a process. What belongs to no node goes to one more.
class Trace {
 public:
  explicit Trace(const Plan& plan) : plan_(&plan) {}

  // Slices on one track must nest, so those that overlap get tracks of their own.
  void slice(NodeId node, std::string_view track, std::string_view name, Interval time,
             std::string_view more = "") {
    add(node, track, time, name, fmt::format(R"("ph":"X","dur":{}{})", micros(time.to - time.from), more));
  }
  void instant(NodeId node, std::string_view track, std::string_view name, TrueTime at,
               std::string_view more = "") {
    add(node, track, {at, at}, name, fmt::format(R"("ph":"i","s":"t"{})", more));
  }
  std::string text() const {
    return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events_, ",\n"));
  }

 private:
  struct Track {
    std::size_t id;
    TrueTime busy_until;
  };

  void add(NodeId node, std::string_view track, Interval time, std::string_view name,
           std::string_view fields) {
    const std::size_t process = (node == NodeId::none ? plan_->nodes.size() : sim::index(node)) + 1;
    if (!tracks_.contains(node)) {
      give_name("process_name", process, 0, node == NodeId::none ? "the run" : plan_->name(node));
    }
    std::vector<Track>& tracks = tracks_[node][track];
    auto free = std::ranges::find_if(tracks, [&](const Track& each) { return each.busy_until <= time.from; });
    if (free == tracks.end()) {
      // Perfetto takes a thread that has a process's number for that process's main thread.
      free = tracks.insert(free, {plan_->nodes.size() + 2 + track_count_++, {}});
      give_name("thread_name", process, free->id, track);
    }
    free->busy_until = time.to;
    events_.push_back(fmt::format(R"({{"name":{},"cat":"locksim","pid":{},"tid":{},"ts":{},{}}})",
                                  json_text(name), process, free->id, micros(time.from.time_since_epoch()),
                                  fields));
  }

  void give_name(std::string_view what, std::size_t process, std::size_t thread, std::string_view name) {
    events_.push_back(fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                                  process, thread, json_text(name)));
  }

  const Plan* plan_;
  std::vector<std::string> events_;
  std::map<NodeId, std::map<std::string_view, std::vector<Track>>> tracks_;
  std::size_t track_count_ = 0;
};

void add_events(Trace& trace, const EventLog& log) {
  using sim::RecordKind;
  std::vector<bool> arrived(log.events.size());
  for (const Event& event : log.events) {
    const std::int64_t send = event.kind == RecordKind::deliver ? log.place(event.cause) : -1;
    if (send >= 0) arrived[static_cast<std::size_t>(send)] = true;
  }
  for (std::size_t place = 0; place < log.events.size(); ++place) {
    const Event& event = log.events[place];
    const auto id = static_cast<std::uint64_t>(log.id(place)),
               cause = static_cast<std::uint64_t>(event.cause);
    const std::string& text = log.texts[event.text];
    std::string more =
        fmt::format(R"(,"args":{{"event":{},"cause":{},"text":{}}})", id, cause, json_text(text));
    if (event.kind == RecordKind::send || event.kind == RecordKind::deliver) {
      // Arrows attach to slices only.
      if (arrived[place]) more += fmt::format(R"(,"bind_id":{},"flow_out":true)", id);
      if (event.kind == RecordKind::deliver && log.place(event.cause) >= 0) {
        more += fmt::format(R"(,"bind_id":{},"flow_in":true)", cause);
      }
      trace.slice(event.node, event.rank == Rank::folded ? "heartbeats" : "messages",
                  log.texts[event.payload], {event.at, event.at}, more);
    } else if (event.rank != Rank::folded) {
      trace.instant(event.node, "events", text, event.at, more);
    }
  }
}

}  // namespace

std::string perfetto_text(const Picture& picture) {
  Trace trace(*picture.plan);
  trace.slice(NodeId::none, "verdict", picture.headline, picture.window);
  for (const std::string& notice : picture.notices)
    trace.slice(NodeId::none, "notices", notice, picture.window);
  for (const Span& span : picture.spans) {
    if (span.ink == Ink::bridge) continue;
    trace.slice(span.node, track_name(span.ink),
                span.labels.empty() ? style(span.ink).meaning : span.labels.front(),
                {std::max(span.from, picture.window.from), span.to});
  }
  for (const Mark& mark : picture.marks) {
    if (mark.ink == Ink::violation) trace.instant(mark.node, "violations", mark.labels.front(), mark.at);
  }
  add_events(trace, picture.log);
  return trace.text();
}

}  // namespace locksim::page
