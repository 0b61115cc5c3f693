// Writes the data that page/src/data.ts declares, and puts it in the page's shell.

#include "analysis/report/page/page.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "analysis/report/page/assets.hpp"
#include "analysis/report/page/escape.hpp"
#include "analysis/report/page/layout.hpp"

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

Json story_json(const Picture& picture) {
  Json sections = Json::array();
  const auto add = [&](std::string_view heading, const std::vector<std::string>& texts) {
    if (texts.empty() || texts.front().empty()) return;
    const auto line = [](const std::string& text) {
      return Json{{"text", text}, {"at", nullptr}, {"event", -1}};
    };
    sections.push_back({{"heading", heading}, {"lines", list_of(texts, line)}});
  };
  const auto moment = [&](const ExplanationLine& line) {
    return Json{{"text", line.text}, {"at", seconds(line.at)}, {"event", picture.log.place(line.event)}};
  };
  sections.push_back({{"heading", picture.explanation ? "How it came about" : "Key moments"},
                      {"lines", list_of(picture.story, moment)}});
  if (picture.explanation) {
    add("The damage", {picture.explanation->damage});
    add("The assumption that failed", {picture.explanation->assumption});
  }
  add("Notes", picture.result.notes);
  return sections;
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

Json layout_json(const Layout& layout) {
  const auto lane_json = [](const Lane& lane) {
    return Json{{"node", number(lane.node)}, {"role", lane.role},  {"top", lane.top},
                {"height", lane.height},     {"line", lane.line},  {"edge", lane.edge},
                {"above", lane.above},       {"below", lane.below}};
  };
  return {
      {"height", layout.height},
      {"lanes", list_of(layout.lanes, lane_json)},
      {"spans", list_of(layout.spans, [](const PlacedSpan& span) { return Json{span.top, span.height}; })}};
}

void add_diagram(Json& run, const Picture& picture) {
  const Layout layout = lay_out(picture, Density::full);
  run["names"] = list_of(picture.plan->nodes, [](const NodePlan& node) { return node.name; });
  run["styles"] = styles_json(picture);
  run["layouts"] = {{"full", layout_json(layout)},
                    {"compact", layout_json(lay_out(picture, Density::compact))}};
  run["spans"] = list_of(layout.spans, [&](const PlacedSpan& placed) {
    const Span& span = *placed.span;
    return Json{{"style", style(span.ink).name},
                {"node", number(span.node)},
                {"from", seconds(span.from)},
                {"to", seconds(span.to)},
                {"open", span.open},
                {"labels", span.labels},
                {"event", picture.log.place(span.event)}};
  });
  Json& marks = run["marks"] = Json::array();
  for (const Mark& mark : picture.marks) {
    if (layout.lane(mark.node) == nullptr) continue;
    marks.push_back({{"style", style(mark.ink).name},
                     {"node", number(mark.node)},
                     {"at", seconds(mark.at)},
                     {"labels", mark.labels},
                     {"event", picture.log.place(mark.event)}});
  }
}

void add_log(Json& run, const EventLog& log) {
  const auto& events = log.events;
  run["events"] = {{"firstId", log.first},
                   {"at", list_of(events, [](const Event& event) { return seconds(event.at); })},
                   {"node", list_of(events, [](const Event& event) { return number(event.node); })},
                   {"cause", list_of(events, [&](const Event& event) { return log.place(event.cause); })},
                   {"text", list_of(events, [](const Event& event) { return event.text; })},
                   {"rank", list_of(events, [](const Event& event) { return event.rank; })}};
  const auto& messages = log.messages;
  run["messages"] = {
      {"send", list_of(messages, [&](const Message& each) { return log.place(each.send); })},
      {"end", list_of(messages, [&](const Message& each) { return log.place(each.end); })},
      {"to", list_of(messages, [&](const Message& each) { return number(log[each.send].peer); })},
      {"fate", list_of(messages, [](const Message& each) { return each.fate; })},
      {"kind", list_of(messages, [&](const Message& each) { return log[each.send].payload; })}};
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
        {"state", list_of(history.states, [](const auto& each) { return each.second; })}};
  });
  const auto parsed = [](const std::string& text) { return Json::parse(text); };
  run["states"] = list_of(picture.state.states.texts(), parsed);
  run["tables"] = list_of(picture.state.tables.texts(), parsed);
  run["rows"] = list_of(picture.state.rows.texts(), parsed);
}

Json run_json(const Picture& picture, std::string_view label, std::string_view command) {
  const Result& result = picture.result;
  const auto verdict = [&](Property property) {
    return Json{{"property", name(property)}, {"verdict", name(result.verdict(property))}};
  };
  Json run{{"label", label},
           {"seed", result.seed},
           {"command", command},
           {"headline", picture.headline},
           {"verdicts", list_of(properties, verdict)},
           {"exercised", result.exercised()},
           {"cut", picture.cut},
           {"notices", picture.notices},
           {"story", story_json(picture)},
           {"window", interval_json(picture.window)},
           {"focus", interval_json(picture.focus)},
           {"moment", seconds(picture.moment)}};
  add_diagram(run, picture);
  add_log(run, picture.log);
  add_states(run, picture);
  return run;
}

std::string html(std::string_view kind, const Source& source, Json page) {
  page["kind"] = kind;
  page["source"] = {
      {"title", source.title}, {"lesson", source.lesson}, {"toml", source.toml}, {"command", source.command}};
  const std::string data = page.dump(-1, ' ', false, Json::error_handler_t::replace);
  return fmt::format(fmt::runtime(page_asset("shell")),
                     fmt::arg("title", markup_text(source.title.empty() ? "locksim" : source.title)),
                     fmt::arg("styles", fmt::format("{}{}", page_asset("diagram"), page_asset("page"))),
                     fmt::arg("patterns", page_asset("patterns")),
                     // Nothing in a scenario can then end the script element, or open a comment in it.
                     fmt::arg("data", boost::replace_all_copy(data, "<", "\\u003c")),
                     fmt::arg("d3", page_asset("d3.min")), fmt::arg("script", page_asset("script")));
}

}  // namespace

std::string run_page(const Source& source, const Picture& picture) {
  Json page;
  page["run"] = run_json(picture, picture.plan->protocol->title, source.command);
  return html("run", source, std::move(page));
}

std::string comparison_page(const Source& source, const std::vector<ComparedRun>& runs, const Json& summary,
                            const sim::Limits& limits) {
  PictureOptions options{.limits = limits};
  options.most_events = std::max<std::uint64_t>(options.most_events / runs.size(), 1000);
  Json page{{"study", summary}};
  page["runs"] = list_of(runs, [&](const ComparedRun& run) {
    return run_json(make_picture(*run.plan, run.seed, options), run.label, run.command);
  });
  return html("comparison", source, std::move(page));
}

std::string sweep_page(const Source& source, const Json& sweep) {
  return html("sweep", source, {{"study", sweep}});
}

}  // namespace locksim::page
