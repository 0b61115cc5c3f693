#include "analysis/debug/trace/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>

#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Json = nlohmann::ordered_json;

TraceEvent parse_event(const std::string& line) {
  const Json json = Json::parse(line);
  const double at = std::clamp(json.at("at_s").get<double>(), -seconds(max_duration), seconds(max_duration));
  TraceEvent event{.id = json.at("id").get<std::uint64_t>(),
                   .cause = json.at("cause").is_null() ? 0 : json.at("cause").get<std::uint64_t>(),
                   .at = TrueTime(std::chrono::round<Duration>(std::chrono::duration<double>(at))),
                   .kind = json.at("kind").get<std::string>(),
                   .type = json.value("type", ""),
                   .text = json.at("text").get<std::string>(),
                   .nodes = json.value("targets", std::vector<std::string>()),
                   .json = json.dump()};
  for (const char* key : {"node", "peer"}) {
    if (json.contains(key) && !json[key].is_null()) event.nodes.push_back(json[key].get<std::string>());
  }
  return event;
}

void note_unknown(std::vector<std::string>& notes, std::string_view what, const std::string& typed,
                  const std::set<std::string>& seen) {
  const std::vector<std::string_view> known(seen.begin(), seen.end());
  const std::string_view near = nearest(typed, known);
  notes.push_back(fmt::format("no event has the {} {}{}", what, in_quotes(typed),
                              near.empty() ? "" : fmt::format("; did you mean {}?", near)));
}

}  // namespace

bool TraceFilter::passes(const TraceEvent& event) const {
  const auto is_kind = [&](const std::string& kind) {
    return lower_case(kind) == event.kind || lower_case(kind) == lower_case(event.type);
  };
  return event.at >= from.value_or(event.at) && event.at <= until.value_or(event.at) &&
         (nodes.empty() || std::ranges::find_first_of(nodes, event.nodes) != nodes.end()) &&
         (kinds.empty() || std::ranges::any_of(kinds, is_kind));
}

TraceReader::TraceReader(std::istream& input, std::string name, TraceFilter filter)
    : input_(&input), name_(std::move(name)), filter_(std::move(filter)) {}

std::optional<TraceEvent> TraceReader::next() {
  for (std::string line; std::getline(*input_, line);) {
    ++line_;
    if (trimmed(line).empty()) continue;
    TraceEvent event;
    try {
      event = parse_event(line);
    } catch (const Json::exception&) {
      const bool wide = line.find('\0') != std::string::npos;
      throw InputError(fmt::format("{}:{}: this is not an event{}; `locksim run --trace FILE` writes a trace",
                                   name_, line_, wide ? ", or the file is not UTF-8" : ""));
    }
    nodes_.insert(event.nodes.begin(), event.nodes.end());
    kinds_.insert({event.kind, event.type});
    if (filter_.passes(event)) return event;
  }
  if (input_->bad()) throw InputError(fmt::format("cannot read {}", name_));
  return std::nullopt;
}

std::vector<std::string> TraceReader::unknown_names() const {
  std::vector<std::string> notes;
  for (const std::string& node : filter_.nodes) {
    if (!nodes_.contains(node)) note_unknown(notes, "node", node, nodes_);
  }
  for (const std::string& kind : filter_.kinds) {
    const auto same = [&](const std::string& seen) { return lower_case(seen) == lower_case(kind); };
    if (std::ranges::none_of(kinds_, same)) note_unknown(notes, "kind", kind, kinds_);
  }
  return notes;
}

TraceDifference first_difference(TraceReader& first, TraceReader& second, bool by_content) {
  const auto alike = [by_content](const TraceEvent& a, const TraceEvent& b) {
    if (a.json == b.json || !by_content) return a.json == b.json;
    std::array contents{Json::parse(a.json), Json::parse(b.json)};
    for (Json& content : contents) {
      for (const char* key : {"id", "cause", "connection"}) content.erase(key);
    }
    return contents[0] == contents[1];
  };
  TraceDifference difference;
  for (;; ++difference.alike) {
    difference.first = first.next();
    difference.second = second.next();
    if (!difference.first || !difference.second || !alike(*difference.first, *difference.second))
      return difference;
    difference.last_alike = std::move(difference.first);
  }
}

}  // namespace locksim
