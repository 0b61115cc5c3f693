#include "analysis/study/sweep/saved.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "analysis/metrics/fields.hpp"
#include "analysis/study/envelope.hpp"
#include "sim/error.hpp"

namespace locksim::sweep {
namespace {

using Json = nlohmann::ordered_json;

constexpr Envelope envelope{
    "locksim sweep", "sweep",
    "a shard or a checkpoint, which `locksim sweep --shard` and a stopped sweep write", saved_format};
// Older files lack these fields.
constexpr std::array<std::string_view, 6> later_fields{"unsettled",   "lost_locks", "duplicate_jobs",
                                                       "missed_jobs", "due_jobs",   "uncounted_runs"};

// One list of fields for each struct serves both directions. `T` is const when writing.
template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

template <Is<Tally> T>
void fields(T& tally, auto&& field) {
  field("runs", tally.runs);
  field("seed", tally.seed);
}

template <Is<RatioSums> T>
void fields(T& sums, auto&& field) {
  field("runs", sums.runs);
  field("top", sums.top);
  field("bottom", sums.bottom);
  field("largest_top", sums.largest_top);
  field("top_squares", sums.top_squares);
  field("bottom_squares", sums.bottom_squares);
  field("products", sums.products);
}

template <Is<Metrics> T>
void fields(T& metrics, auto&& field) {
  for (const auto& each : metric_fields::summed) field(each.name, metrics.*each.member);
  for (const auto& each : metric_fields::largest_counts) field(each.name, metrics.*each.member);
  for (const auto& each : metric_fields::longest_times) field(each.name, metrics.*each.member);
  for (const auto& each : metric_fields::pooled) field(each.name, metrics.*each.member);
}

template <Is<Summary::Outcome> T>
void fields(T& outcome, auto&& field) {
  field("applies", outcome.applies);
  field("violated", outcome.violated);
  field("held", outcome.held);
  field("causes", outcome.causes);
  field("unsettled", outcome.unsettled);
}

template <Is<Summary::Note> T>
void fields(T& note, auto&& field) {
  field("text", note.text);
  field("runs", note.runs);
}

template <Is<Summary> T>
void fields(T& summary, auto&& field) {
  field("runs", summary.runs);
  field("without_grant", summary.without_grant);
  for (const Property property : finding_kinds) field(name(property), summary.outcome(property));
  field("fired", summary.fired);
  field("notes", summary.notes);
  field("metrics", summary.metrics);
  for (std::size_t i = 0; i < rate_names.size(); ++i) field(rate_names[i], summary.rates[i]);
  field("unsettled", summary.unsettled);
}

template <Is<Value> T>
void fields(T& value, auto&& field) {
  field("text", value.text);
  field("number", value.number);
  field("hash", value.hash);
}

template <Is<Axis> T>
void fields(T& axis, auto&& field) {
  field("key", axis.key);
  field("is_time", axis.is_time);
  field("values", axis.values);
}

template <Is<Row> T>
void fields(T& row, auto&& field) {
  field("protocol", row.protocol);
  field("values", row.values);
  field("settings", row.settings);
  field("problem", row.problem);
  field("problem_seed", row.problem_seed);
  field("ttl_s", row.ttl_s);
  field("effective_ttl_s", row.effective_ttl_s);
  field("faults", row.fault_labels);
  field("summary", row.summary);
}

template <Is<Sweep> T>
void fields(T& sweep, auto&& field) {
  field("shard", sweep.shard.number);
  field("shards", sweep.shard.count);
  field("source", sweep.origin.name);
  field("overrides", sweep.origin.overrides);
  field("title", sweep.origin.title);
  field("lesson", sweep.origin.lesson);
  field("scenario", sweep.design.scenario);
  field("protocols", sweep.design.protocols);
  field("varied", sweep.design.axes);
  field("first_seed", sweep.design.seeds.first);
  field("seeds", sweep.design.seeds.count);
  field("precision", sweep.design.precision);
  field("max_events", sweep.design.limits.events_per_run);
  field("rows", sweep.rows);
}

using Causes = decltype(Summary::Outcome::causes);

template <class T>
constexpr bool is_plain = std::is_same_v<T, std::string> || std::is_arithmetic_v<T>;

template <class T>
Json write(const T& value) {
  Json json;
  if constexpr (std::is_same_v<T, RatioSums::Wide>) {
    json = Json::array({static_cast<std::uint64_t>(value >> 64U), static_cast<std::uint64_t>(value)});
  } else if constexpr (is_plain<T>) {
    json = value;
  } else if constexpr (std::is_same_v<T, Duration>) {
    json = value.count();
  } else if constexpr (std::is_same_v<T, Histogram>) {
    json["min"] = write(value.min().value_or(0s));
    json["max"] = write(value.max().value_or(0s));
    json["buckets"] = value.buckets();
  } else if constexpr (std::is_same_v<T, Causes>) {
    json = Json::object();
    for (const auto& [cause, tally] : value) json[cause] = write(tally);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) json = *value;
  } else if constexpr (requires { value.begin(); }) {
    json = Json::array();
    for (const auto& item : value) json.push_back(write(item));
  } else {
    fields(value, [&](std::string_view key, const auto& field) { json[std::string(key)] = write(field); });
  }
  return json;
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, RatioSums::Wide>) {
    value = T{json.at(0).get<std::uint64_t>()} << 64U | json.at(1).get<std::uint64_t>();
  } else if constexpr (is_plain<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    value = Duration(json.get<std::int64_t>());
  } else if constexpr (std::is_same_v<T, Histogram>) {
    value =
        Histogram(json.at("buckets").get<Histogram::Buckets>(), Duration(json.at("min").get<std::int64_t>()),
                  Duration(json.at("max").get<std::int64_t>()));
  } else if constexpr (std::is_same_v<T, Causes>) {
    for (const auto& item : json.items()) read(item.value(), value[item.key()]);
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) read(json, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    for (const Json& item : json) read(item, value.emplace_back());
  } else {
    fields(value, [&](std::string_view key, auto& field) {
      if (json.contains(key) || std::ranges::count(later_fields, key) == 0)
        read(json.at(std::string(key)), field);
    });
  }
}

}  // namespace

std::string save(const Sweep& sweep) { return envelope.seal(sweep.design.model, write(sweep)); }

Sweep load(std::string_view text, std::string_view source) {
  Sweep sweep;
  envelope.open(text, source, [&sweep](int model, const Json& content) {
    sweep.design.model = model;
    read(content, sweep);
  });
  for (Row& row : sweep.rows) {
    if (row.summary.runs == 0) continue;
    if (!row.summary.losses.applies && row.summary.metrics.uncounted_runs == 0) {
      row.summary.metrics.uncounted_runs = row.summary.runs;
      row.summary.notes.push_back(
          {"The release that made these runs did not count lost locks, so there is no figure for them.",
           row.summary.runs});
    }
    const std::string of_model_1 = "Model 1 made these runs, and counted those that ended too soon as held.";
    if (sweep.design.model <= 1 &&
        std::ranges::count(row.summary.notes, of_model_1, &Summary::Note::text) == 0)
      row.summary.notes.push_back({of_model_1, row.summary.runs});
  }
  return sweep;
}

}  // namespace locksim::sweep
