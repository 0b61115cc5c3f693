// Writes the `Run` that page/src/data.ts declares.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/debug/explain/mechanism.hpp"
#include "analysis/report/page/layout.hpp"
#include "analysis/report/page/page.hpp"
#include "analysis/report/page/trail.hpp"
#include "analysis/report/result_json.hpp"
#include "analysis/story/narration.hpp"
#include "scenarios/run/run.hpp"

namespace locksim::page {
namespace {

using Json = nlohmann::ordered_json;

std::int64_t number(NodeId node) { return node == NodeId::none ? -1 : static_cast<std::int64_t>(node); }
Json interval_json(Interval interval) { return {seconds(interval.from), seconds(interval.to)}; }

template <class Items, class Convert>
Json list_of(const Items& items, const Convert& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json line_json(const Picture& picture, const ExplanationLine& line) {
  return {{"text", line.text}, {"at", seconds(line.at)}, {"event", picture.log.place(line.event)}};
}

std::string lesson_of(const Picture& picture, const Explanation& explanation) {
  return explanation.finding + ' ' + assumption_text(*picture.plan, find_mechanism(explanation.mechanism));
}

Json story_json(const Picture& picture) {
  Json sections = Json::array();
  const auto add = [&](std::string_view heading, const std::vector<std::string>& texts) {
    if (texts.empty() || texts.front().empty()) return;
    const auto line = [](const std::string& text) {
      return Json{{"text", text}, {"at", nullptr}, {"event", -1}};
    };
    sections.push_back({{"heading", heading}, {"lines", list_of(texts, line)}});
  };
  const auto moment = [&](const ExplanationLine& line) { return line_json(picture, line); };
  sections.push_back({{"heading", picture.explanation ? "How it came about" : "Key moments"},
                      {"lines", list_of(picture.story, moment)}});
  if (picture.explanation) {
    add("The damage", {picture.explanation->damage});
    add("What went wrong", {lesson_of(picture, *picture.explanation)});
  }
  constexpr std::size_t most_losses = 12;
  std::vector<std::string> losses(std::min(picture.result.losses.size(), most_losses));
  for (std::size_t i = 0; i < losses.size(); ++i)
    losses[i] = headline_text(*picture.plan, picture.result.losses[i]);
  if (const std::uint64_t all = picture.result.metrics.lost_locks; all > losses.size())
    losses.push_back(fmt::format("The run has {} more.", all - losses.size()));
  add("Lost locks", losses);
  std::vector<std::string> open;
  for (const std::string& why : picture.result.ending.why) {
    const std::string sentence = "The run ends too soon: " + why + '.';
    if (!why.empty() && std::ranges::count(open, sentence) == 0) open.push_back(sentence);
  }
  add("What is left open", open);
  add("Notes", picture.result.notes);
  return sections;
}

Json trail_json(const Picture& picture, const Explanation& explanation) {
  constexpr std::array roles{"violation", "link", "missing", "fault"};
  const auto step_json = [&](const Step& step) {
    Json json = line_json(picture, step);
    json["role"] = roles.at(static_cast<std::size_t>(step.role));
    json["node"] = number(step.node);
    json["since"] = seconds(step.role == Step::Role::missing ? *step.unrenewed_since : step.at);
    return json;
  };
  return {{"property", name(explanation.violation.property)},
          {"at", seconds(explanation.violation.at)},
          {"event", picture.log.place(explanation.violation.event)},
          {"steps", list_of(trail_of(*picture.plan, explanation), step_json)},
          {"lesson", lesson_of(picture, explanation)}};
}

Json trails_json(const Picture& picture) {
  Json trails = Json::array();
  if (picture.explanation) trails.push_back(trail_json(picture, *picture.explanation));
  for (const Explanation& later : picture.later_explanations) trails.push_back(trail_json(picture, later));
  return trails;
}

Json styles_json(const Picture& picture) {
  constexpr std::array shapes{"band", "bar", "arrow", "mark"};
  Json styles = Json::array();
  for (std::size_t ink = 0; ink < ink_styles.size(); ++ink) {
    const InkStyle& look = ink_styles[ink];
    styles.push_back({{"name", look.name},
                      {"shape", shapes.at(static_cast<std::size_t>(look.shape))},
                      {"ink", look.label_class},
                      {"meaning", picture.uses(static_cast<Ink>(ink)) ? look.meaning : ""},
                      {"priority", look.priority},
                      {"glyph", look.glyph}});
  }
  return styles;
}

Json layout_json(const Plan& plan, const Layout& layout) {
  const auto lane_json = [](const Lane& lane) {
    return Json{{"node", number(lane.node)}, {"role", lane.role},  {"top", lane.top},
                {"height", lane.height},     {"line", lane.line},  {"edge", lane.edge},
                {"above", lane.above},       {"below", lane.below}};
  };
  return {
      {"height", layout.height},
      {"lanes", list_of(layout.lanes, lane_json)},
      {"spans", list_of(layout.spans, [](const PlacedSpan& span) { return Json{span.top, span.height}; })},
      {"marks",
       list_of(layout.marks, [](const PlacedMark& mark) { return Json{mark.y, mark.above, mark.below}; })},
      {"counters", list_of(layout.counters, [&](const CounterRow& row) {
         return Json{{"lock", plan.name(row.lock)}, {"line", row.line}};
       })}};
}

void add_diagram(Json& run, const Picture& picture) {
  const Layout layout = lay_out(picture, Density::full);
  run["names"] = list_of(picture.plan->nodes, [](const NodePlan& node) { return node.name; });
  run["styles"] = styles_json(picture);
  run["layouts"] = {{"full", layout_json(*picture.plan, layout)},
                    {"compact", layout_json(*picture.plan, lay_out(picture, Density::compact))}};
  run["spans"] = list_of(layout.spans, [&](const PlacedSpan& placed) {
    const Span& span = *placed.span;
    return Json{{"style", style(span.ink).name},
                {"node", number(span.node)},
                {"from", seconds(span.from)},
                {"to", seconds(span.to)},
                {"open", span.open},
                {"labels", span.labels},
                {"lock", span.lock == LockId::none ? "" : picture.plan->name(span.lock)},
                {"event", picture.log.place(span.event)}};
  });
  run["marks"] = list_of(layout.marks, [&](const PlacedMark& placed) {
    const Mark& mark = *placed.mark;
    return Json{{"style", style(mark.ink).name},
                {"node", number(mark.node)},
                {"at", seconds(mark.at)},
                {"labels", mark.labels},
                {"event", picture.log.place(mark.event)}};
  });
  run["troubles"] = list_of(layout.troubles, [](const Trouble& trouble) {
    return Json{{"node", number(trouble.node)},
                {"from", seconds(trouble.from)},
                {"to", seconds(trouble.to)},
                {"room", interval_json(trouble.room)},
                {"labels", trouble.labels}};
  });
}

// An object that outgrows its room copies all that it has, and the columns of a run are long.
Json& make_room(Json& object) {
  object.get_ref<Json::object_t&>().reserve(64);
  return object;
}

void add_log(Json& run, const EventLog& log) {
  Json& events = make_room(run["events"] = Json::object());
  events["firstId"] = log.first;
  events["at"] = list_of(log.events, [](const Event& event) { return seconds(event.at); });
  events["node"] = list_of(log.events, [](const Event& event) { return number(event.node); });
  events["cause"] = list_of(log.events, [&](const Event& event) { return log.place(event.cause); });
  events["text"] = list_of(log.events, [](const Event& event) { return event.text; });
  events["rank"] = list_of(log.events, [](const Event& event) { return event.rank; });
  Json& messages = make_room(run["messages"] = Json::object());
  messages["send"] = list_of(log.messages, [&](const Message& each) { return log.place(each.send); });
  messages["end"] = list_of(log.messages, [&](const Message& each) { return log.place(each.end); });
  messages["to"] = list_of(log.messages, [&](const Message& each) { return number(log[each.send].peer); });
  messages["fate"] = list_of(log.messages, [](const Message& each) { return each.fate; });
  messages["kind"] = list_of(log.messages, [&](const Message& each) { return log[each.send].payload; });
  run["texts"] = log.texts.texts();
}

void add_states(Json& run, const Picture& picture) {
  const auto clocks_json = [&](const ClockSample& clocks) {
    return Json{{"since", picture.log.place(clocks.since)},
                {"at", seconds(clocks.at)},
                {"wall", seconds(clocks.wall.time_since_epoch())},
                {"monotonic", seconds(clocks.monotonic.time_since_epoch())},
                {"wallError", seconds(clocks.wall_error)},
                {"monotonicError", seconds(clocks.monotonic_error)},
                {"rate", clocks.rate}};
  };
  run["histories"] = list_of(picture.state.histories, [&](const History& history) {
    return Json{
        {"node", number(history.node)},
        {"clocks", list_of(history.clocks, clocks_json)},
        {"since", list_of(history.states, [&](const auto& each) { return picture.log.place(each.first); })},
        {"until", history.until == EventId::none ? Json() : Json(picture.log.place(history.until))},
        {"state", list_of(history.states, [](const auto& each) { return each.second; })}};
  });
  const auto parsed = [](const std::string& text) { return Json::parse(text); };
  run["states"] = list_of(picture.state.states.texts(), parsed);
  run["tables"] = list_of(picture.state.tables.texts(), parsed);
  run["rows"] = list_of(picture.state.rows.texts(), parsed);
}

}  // namespace

Json run_json(const Picture& picture, std::string_view label, std::string_view command) {
  const Result& result = picture.result;
  const auto verdict = [&](Property property) {
    return Json{{"property", name(property)},
                {"verdict", result.unsettled(property) ? "unsettled" : name(result.verdict(property))}};
  };
  Json run{{"label", label},
           {"seed", result.seed},
           {"digest", digest_text(result.digest)},
           {"model", model_version},
           {"command", command},
           {"headline", picture.headline},
           {"verdicts", list_of(properties, verdict)},
           {"exercised", result.exercised()},
           {"cut", picture.cut},
           {"notices", picture.notices},
           {"story", story_json(picture)},
           {"trails", trails_json(picture)},
           {"violations", result.violations.size()},
           {"window", interval_json(picture.window)},
           {"focus", interval_json(picture.focus)},
           {"moment", seconds(picture.moment)}};
  make_room(run);
  add_diagram(run, picture);
  add_log(run, picture.log);
  add_states(run, picture);
  return run;
}

}  // namespace locksim::page
