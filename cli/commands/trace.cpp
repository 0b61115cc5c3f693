#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "analysis/debug/trace/query.hpp"
#include "cli/options.hpp"
#include "cli/terminal.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr Flag trace_file_flag{
    .name = "FILE", .help = "A trace, from `run --trace`; - is standard input.", .required = true};
constexpr Flag other_trace_flag{.name = "OTHER", .help = "A second trace, to compare with the first."};
constexpr Flag node_flag{.name = "--node",
                         .value = "NAME,...",
                         .help = "Events at, to or from these nodes, and faults on them.",
                         .repeats = true};
constexpr Flag kind_flag{
    .name = "--kind",
    .value = "KIND,...",
    .help = "Kinds of event (fact, send, deliver, timer) or of content (Granted, MsgApp).",
    .repeats = true};
constexpr Flag from_flag{.name = "--from", .value = "TIME", .help = "Such as 2.5s. The boot comes before 0."};
constexpr Flag until_flag{.name = "--until", .value = "TIME", .help = "Both ends are included."};

std::vector<std::string> chosen_names(const Arguments& arguments, const Flag& flag) {
  std::vector<std::string> names;
  for (const std::string& list : arguments.texts(flag)) {
    for (const std::string_view name : split_list(list)) names.emplace_back(unquoted(name));
  }
  return names;
}

std::optional<TrueTime> chosen_time(const Arguments& arguments, const Flag& flag) {
  if (!arguments.has(flag)) return std::nullopt;
  try {
    return TrueTime(parse_duration(arguments.text(flag)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag.name, error.what()));
  }
}

std::ifstream open_trace(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path);
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return file;
}

std::string event_line(const TraceEvent& event) {
  return fmt::format("{:>14.6f} s {:>8} {:<10} {}\n", seconds(event.at), fmt::format("#{}", event.id),
                     event.cause == 0 ? "" : fmt::format("<- #{}", event.cause), printable(event.text));
}

void compare_traces(const Arguments& arguments, TraceReader& reader, const TraceFilter& filter) {
  std::ifstream file = open_trace(arguments.text(other_trace_flag));
  TraceReader other(file, arguments.text(other_trace_flag), filter);
  // What a filter leaves out still takes up ids.
  const bool filtered = !filter.nodes.empty() || !filter.kinds.empty() || filter.from;
  const TraceDifference difference = first_difference(reader, other, filtered);
  const bool differ = difference.first || difference.second;
  if (arguments.has(flags::json)) {
    const auto json = [](const std::optional<TraceEvent>& event) {
      return event ? Json::parse(event->json) : Json();
    };
    print(Json{{"differ", differ},
               {"alike", difference.alike},
               {"first", json(difference.first)},
               {"second", json(difference.second)}}
              .dump(2) +
          '\n');
    return;
  }
  if (!differ) {
    print(fmt::format("The traces do not differ in their {}.\n", counted(difference.alike, "event")));
    return;
  }
  print(fmt::format("The traces differ after {}.\n", counted(difference.alike, "event")));
  if (difference.last_alike) print("Both:\n" + event_line(*difference.last_alike));
  const bool same_words = difference.first && difference.second &&
                          event_line(*difference.first) == event_line(*difference.second);
  for (const auto& [flag, event] :
       {std::pair(trace_file_flag, difference.first), std::pair(other_trace_flag, difference.second)}) {
    print(printable(arguments.text(flag)) + ":\n");
    print(!event ? "  ends here\n" : same_words ? "  " + printable(event->json) + '\n' : event_line(*event));
  }
}

Exit query_trace(const Arguments& arguments) {
  const TraceFilter filter{chosen_names(arguments, node_flag), chosen_names(arguments, kind_flag),
                           chosen_time(arguments, from_flag), chosen_time(arguments, until_flag)};
  if (filter.from && filter.until && *filter.from > *filter.until)
    throw InputError("--from is later than --until");
  std::ifstream file = open_trace(arguments.text(trace_file_flag));
  TraceReader reader(file, arguments.text(trace_file_flag), filter);
  if (arguments.has(other_trace_flag)) {
    compare_traces(arguments, reader, filter);
    if (!file.eof()) return Exit::done;
  }
  while (const std::optional<TraceEvent> event = reader.next()) {
    print(arguments.has(flags::json) ? event->json + '\n' : event_line(*event));
  }
  for (const std::string& note : reader.unknown_names()) warn(note);
  return Exit::done;
}

}  // namespace

Command trace_command() {
  return {
      .name = "trace",
      .summary = "Filter a trace, or compare two to their first differing event.",
      .details =
          "Each line gives an event's time, its id and its cause's id. With --json the events stay JSON "
          "Lines. "
          "Filters apply to a comparison too.",
      .example =
          "locksim trace run.jsonl --node c1 --from 2s --until 12s --kind fact\n"
          "locksim trace before.jsonl after.jsonl",
      .flags = {trace_file_flag, other_trace_flag, node_flag, kind_flag, from_flag, until_flag, flags::json},
      .run = query_trace};
}

}  // namespace locksim::cli
