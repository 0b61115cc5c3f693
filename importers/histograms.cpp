// Latencies that a tool has already summed up: Prometheus, HdrHistogram and a dashboard's CSV.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/report/text.hpp"
#include "importers/measurements.hpp"
#include "values/quantity.hpp"
#include "values/samples.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

constexpr std::size_t most_series = 100'000;

std::optional<std::int64_t> count_in(std::string_view text) {
  const std::optional<double> number = number_in(text);
  if (!number || *number > 1e15 || *number != std::floor(*number)) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

using Labels = std::map<std::string, std::string, std::less<>>;

// name{label="value",...} and what follows.
struct MetricLine {
  std::string_view name;
  Labels labels;
  std::string_view rest;
};

std::optional<MetricLine> parse_metric(std::string_view text) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:";
  MetricLine line{text.substr(0, text.find_first_not_of(letters))};
  text = trimmed(text.substr(line.name.size()));
  if (take(text, "{")) {
    for (text = trimmed(text); !take(text, "}"); text = trimmed(text)) {
      std::string& value = line.labels[std::string(trimmed(text.substr(0, text.find('='))))];
      text = trimmed(after(text, "="));
      if (!take(text, "\"")) return std::nullopt;
      for (; !take(text, "\""); text.remove_prefix(1)) {
        take(text, "\\");
        if (text.empty()) return std::nullopt;
        value += text[0];
      }
      take(text, ",");
    }
  }
  line.rest = text;
  return line;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

class Scrape {
 public:
  Scrape(Input& input, const Series& series) : input_(input), unit_(series.unit) {
    std::optional<MetricLine> wanted = parse_metric(trimmed(series.metric));
    if (!wanted || !wanted->rest.empty()) input.refuse("--metric takes NAME, or NAME{label=\"value\"}");
    take_suffix(wanted->name, "_bucket");
    name_ = wanted->name;
    is_chosen_ = !name_.empty();
    labels_ = wanted->labels;
  }

  Measured read() {
    while (const std::optional<std::string_view> text = input_.next_line()) {
      if (std::optional<MetricLine> line = parse_metric(*text)) read_line(*line);
    }
    std::erase_if(all_, [](const auto& one) { return one.second.up_to.empty(); });
    if (all_.empty() || (!is_chosen_ && names_.size() > 1)) refuse_choice();
    const Duration unit = chosen_unit();
    found_.sum_s = 0;
    for (const auto& [labels, histogram] : all_) add(histogram, unit);
    if (found_.values.count() == 0) input_.refuse(name_ + " has not counted anything yet");
    if (all_.size() > 1) {
      found_.warnings.push_back(
          fmt::format("{} series of {} are added up. --metric '{}{{label=\"value\"}}' chooses among them.",
                      all_.size(), name_, name_));
    }
    if (beyond_ > 0) {
      found_.max_s = INFINITY;
      found_.warnings.push_back(
          fmt::format("{} above the last bucket, and taken at its bound. The real tail is longer, and nobody "
                      "knows by how much.",
                      counted(beyond_, "value is", "values are")));
    }
    if (has(name_, "round_trip"))
      found_.warnings.push_back(name_ + " is of round trips, and they are not halved.");
    return found_;
  }

 private:
  struct Histogram {
    std::map<double, std::int64_t> up_to;
    double sum = NAN;
  };

  // The counts only grow, so a later scrape in the same file replaces an earlier one.
  void read_line(MetricLine& line) {
    const auto le = line.labels.extract("le");
    const bool is_bucket = le && take_suffix(line.name, "_bucket");
    if (is_bucket && names_.size() < most_series) names_.emplace(line.name);
    if (is_bucket && name_.empty()) name_ = line.name;
    if (line.name == name_ && line.labels.contains("quantile")) is_summary_ = true;
    if ((!is_bucket && !take_suffix(line.name, "_sum")) || line.name != name_) return;
    if (!std::includes(line.labels.begin(), line.labels.end(), labels_.begin(), labels_.end())) return;
    const std::vector<std::string_view> words = words_of(line.rest);
    const std::string_view value = words.empty() ? "" : words[0];
    Histogram& histogram = all_[line.labels];
    if (!is_bucket) {
      histogram.sum = number_in(value).value_or(NAN);
      return;
    }
    const std::optional<double> bound =
        lower_case(le.mapped()).ends_with("inf") ? INFINITY : number_in(le.mapped());
    const std::optional<std::int64_t> count = count_in(value);
    if (!bound || !count)
      input_.refuse_line(
          "a bucket needs a bound of 0 or more and a whole count; give the counters, not their rate");
    if (histogram.up_to.insert_or_assign(*bound, *count).second && ++buckets_ > 10 * most_series)
      input_.refuse("it has more than the limit of 1,000,000 buckets; choose fewer with --metric");
    if (found_.first_line == 0) found_.first_line = input_.line();
    found_.last_line = input_.line();
  }

  [[noreturn]] void refuse_choice() const {
    if (is_summary_) input_.refuse(name_ + " is a summary, which keeps no tail; a histogram is needed");
    if (names_.empty())
      input_.refuse("it has no Prometheus histogram: no line is like NAME_bucket{le=\"0.5\"} 12");
    if (names_.contains(name_) && is_chosen_) input_.refuse("no series of " + name_ + " has those labels");
    std::vector<std::string_view> names(names_.begin(), names_.end());
    if (const std::string_view near = nearest(name_, names); is_chosen_ && !near.empty())
      input_.refuse(fmt::format("no histogram is named {}; did you mean {}?", name_, near));
    names.resize(std::min<std::size_t>(names.size(), 30));
    input_.refuse(fmt::format("{}it has {}; choose with --metric, such as {}",
                              is_chosen_ ? "no histogram is named " + name_ + ", but " : "",
                              counted(names_.size(), "histogram"), listed(names)));
  }

  Duration chosen_unit() const {
    std::optional<Duration> named = find_unit(name_.substr(name_.rfind('_') + 1));
    if (named > 1s) named.reset();
    if (named && unit_ && named != unit_) input_.refuse(name_ + " names a unit other than --unit");
    if (!named && !unit_) input_.refuse(name_ + " does not end in a unit of time; give it, as in --unit ms");
    return named ? *named : *unit_;
  }

  // Each value is taken at the upper bound of its bucket, which errs on the slow side.
  void add(const Histogram& histogram, Duration unit) {
    if (histogram.up_to.size() < 2 || !std::isinf(histogram.up_to.rbegin()->first))
      input_.refuse(name_ + " lacks buckets, so its tail is missing; the last is le=\"+Inf\"");
    std::int64_t below = 0;
    Duration value{};
    for (const auto& [bound, up_to] : histogram.up_to) {
      if (up_to < below)
        input_.refuse("the counts of " + name_ +
                      " fall from one bucket to the next, but each includes those before it");
      if (const std::optional<Duration> finite = duration_of(bound, unit)) {
        value = *finite;
      } else {
        beyond_ += up_to - below;
      }
      found_.values.add(value, up_to - below);
      below = up_to;
    }
    *found_.sum_s += histogram.sum * seconds(unit);
  }

  Input& input_;
  std::optional<Duration> unit_;
  std::string name_;
  Labels labels_;
  bool is_chosen_ = false, is_summary_ = false;
  std::set<std::string> names_;
  std::map<Labels, Histogram> all_;
  std::size_t buckets_ = 0;
  std::int64_t beyond_ = 0;
  Measured found_{.basis = "values, each at its bucket's upper bound"};
};

}  // namespace

Measured read_prometheus(Input& input, const Series& series) { return Scrape(input, series).read(); }

// Under "Value Percentile TotalCount", each row says how many values are no larger than its own.
Measured read_hgrm(Input& input, const Series& series) {
  Measured found{.basis = "values, each at its row's upper bound", .sum_s = NAN};
  std::string_view gaps;
  double percentile = 0;
  while (const std::optional<std::string_view> line = input.next_line()) {
    if (has(*line, "Percentile") && has(*line, "TotalCount")) {
      if (!gaps.empty()) {
        found.warnings.push_back(
            fmt::format("only its first table is read, and not the one at line {}.", input.line()));
        break;
      }
      if (!series.unit) input.refuse("the table does not say what unit it is in; give it, as in --unit ms");
      gaps = has(*line, ",") ? ",\"" : " \t";
    }
    if (gaps.empty()) continue;
    if (line->starts_with("#[Mean")) {
      std::string_view mean = trimmed(after(*line, "="));
      found.sum_s =
          take_number(mean).value_or(NAN) * seconds(*series.unit) * static_cast<double>(found.values.count());
    }
    const std::vector<std::string_view> words = words_of(*line, gaps);
    // wrk2 goes on with other figures.
    if (words.empty() || !number_in(words[0]) || percentile >= 1) continue;
    const std::optional<Duration> value = duration_of(number_in(words[0]), *series.unit);
    const std::optional<std::int64_t> up_to = words.size() < 3 ? std::nullopt : count_in(words[2]);
    if (!value || !up_to || *up_to < found.values.count())
      input.refuse_line(
          "a row has a value of at most a year, a percentile, and a total count that does not fall");
    found.add(input.line(), *value, *up_to - found.values.count());
    percentile = number_in(words[1]).value_or(0);
  }
  if (gaps.empty())
    input.refuse("it is not an HdrHistogram table: no line has the titles Value, Percentile and TotalCount");
  if (found.values.count() == 0) input.refuse("the table has no values");
  if (percentile != 1) input.refuse("the table does not end at the percentile 1.0, so its tail is missing");
  return found;
}

Measured read_csv(Input& input, const Series& series) {
  const SampleColumn column = read_sample_column(
      input.whole(), input.name(), {.column = series.column, .unit = series.unit, .importing = true});
  Measured found{.basis = "values"};
  for (const sim::WeightedSample& sample : column.samples) {
    if (sample.value < 0s) input.refuse("the column has a negative value");
    found.values.add(sample.value);
  }
  found.warnings.emplace_back(
      "a dashboard's values are often percentiles or means, and not single latencies. Then the usual "
      "value is wrong and the worst is missing; a histogram is better.");
  if (!column.passed_over.empty()) found.warnings.push_back(column.passed_over);
  return found;
}

}  // namespace locksim::importers
