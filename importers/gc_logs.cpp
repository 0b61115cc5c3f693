// Stop-the-world pauses, from the logs of the JVM and of Go.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "analysis/report/text.hpp"
#include "importers/measurements.hpp"

namespace locksim::importers {
namespace {

// The time that a log's stamps cover, in seconds, over all the runs of the process.
class Span {
 public:
  void see(double stamp) {
    // Threads write a little out of order. A far earlier stamp is the uptime of a new process.
    if (!is_open_ || stamp < last_ / 2) {
      earlier_ += last_ - first_;
      first_ = last_ = stamp;
      is_open_ = true;
    }
    first_ = std::min(first_, stamp);
    last_ = std::max(last_, stamp);
  }

  Duration length() const { return duration_of(earlier_ + last_ - first_, 1s).value_or(max_duration); }

 private:
  bool is_open_ = false;
  double first_ = 0, last_ = 0, earlier_ = 0;
};

// "2021-03-02T08:00:03.100+0100", as seconds from 1970.
std::optional<double> date_at(std::string_view text) {
  if (text.size() < 19 || text[4] != '-' || text[7] != '-' || text[10] != 'T') return std::nullopt;
  const auto two = [&text](std::size_t at) {
    return static_cast<unsigned>(number_in(text.substr(at, 2)).value_or(0));
  };
  const std::chrono::year_month_day day(std::chrono::year(static_cast<int>(100 * two(0) + two(2))),
                                        std::chrono::month(two(5)), std::chrono::day(two(8)));
  const double time = 3600.0 * two(11) + 60.0 * two(14);
  text.remove_prefix(17);
  const std::optional<double> second = take_number(text);
  if (!day.ok() || !second) return std::nullopt;
  const bool has_zone = text.size() >= 5 && (text[0] == '+' || text[0] == '-');
  const double zone =
      has_zone ? (text[0] == '-' ? -60.0 : 60.0) * (60 * two(1) + two(text[3] == ':' ? 4 : 3)) : 0;
  return 86'400.0 * static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count()) + time +
         *second - zone;
}

// "1.030s", "1030ms" or "1030000000ns", in seconds.
std::optional<double> uptime_in(std::string_view text) {
  const std::optional<double> number = take_number(text);
  if (!number || (text != "s" && text != "ms" && text != "ns")) return std::nullopt;
  return *number / (text == "s" ? 1 : text == "ms" ? 1e3 : 1e9);
}

class JvmLog {
 public:
  explicit JvmLog(Input& input) : input_(input) {}

  Measured read() {
    while (const std::optional<std::string_view> line = input_.next_line()) {
      read_stamps(*line);
      read_safepoint(*line);
      if (has(*line, "] GC(") || line->starts_with("GC(")) {
        read_unified(after(*line, "GC("));
      } else if (!is_class_row(*line)) {
        read_brackets(*line);
      }
      if (const auto stall = trailing_duration(after(*line, "Allocation Stall ("), "ms", 1ms))
        stalls_.add(*stall);
    }
    keep_pending();
    return result();
  }

 private:
  struct Pause {
    double id = 0;
    Duration length{};
    std::optional<double> end;
    std::size_t line = 0;
  };

  // JDK 8 begins a line with "DATE: UPTIME: ", and unified logging with "[DATE][UPTIME]". Each is optional.
  void read_stamps(std::string_view line) {
    std::optional<double> date = date_at(line), uptime;
    std::string_view rest = date ? after(line, " ") : line;
    if (const auto number = take_number(rest); rest.starts_with(": ") && !is_class_row(line)) uptime = number;
    for (rest = line.substr(std::min(line.find('['), line.size())); !uptime && take(rest, "[");
         rest = after(rest, "]")) {
      uptime = uptime_in(rest.substr(0, rest.find(']')));
      if (!date) date = date_at(rest);
    }
    if (date) dates_.see(*date);
    if (uptime) uptimes_.see(*uptime);
    now_ = uptime ? uptime : date;
  }

  void read_safepoint(std::string_view line) {
    std::optional<Duration> total = leading_duration(after(line, "threads were stopped: "), " seconds", 1s);
    if (!total) total = leading_duration(after(after(line, "Safepoint \""), "Total: "), " ns", 1ns);
    if (total) safepoints_.add(input_.line(), *total);
  }

  // "7) Pause Young (Normal) 210M->33M(2048M) 18.250ms". Generational ZGC has "Y: " before the name.
  void read_unified(std::string_view text) {
    is_gc_log_ = true;
    const std::optional<double> id = take_number(text);
    if (!id || !take(text, ") ")) return;
    if (text.size() > 3 && text[1] == ':') text.remove_prefix(3);
    const std::optional<Duration> length = trailing_duration(text, "ms", 1ms);
    if (!text.starts_with("Pause ") || !length) return;
    // A collection that starts another ends after it, and its time includes the other's.
    if (pending_ && *id < pending_->id && *length >= pending_->length) {
      constexpr double stamp_error = 0.002;
      const bool spans_it = now_ && pending_->end && *now_ >= *pending_->end &&
                            *now_ - seconds(*length) + stamp_error < *pending_->end;
      if (spans_it || (*id + 1 == pending_->id && text.starts_with("Pause Young"))) pending_.reset();
    }
    keep_pending();
    pending_ = Pause{*id, *length, now_, input_.line()};
  }

  void keep_pending() {
    if (!pending_) return;
    pauses_.add(pending_->line, pending_->length);
    pending_.reset();
  }

  static bool opens_pause(std::string_view text) {
    if (text.starts_with("Full GC") || text.starts_with("Pause ")) return true;
    return take(text, "GC") && !text.starts_with(" concurrent-") && !text.starts_with(" Worker") &&
           !text.starts_with(" ref-proc");
  }

  // Up to JDK 8 a pause is "[GC ..., 0.03 secs]". It may span lines, and hold its phases, other threads'
  // records and even another pause, each in brackets.
  void read_brackets(std::string_view line) {
    bool is_first = true;
    for (std::size_t at = 0; (at = line.find_first_of("[]", at)) != std::string_view::npos; ++at) {
      const std::string_view rest = line.substr(at + 1);
      if (line[at] == ']') {
        if (depth_ == 0) continue;
        --depth_;
        if (depth_ == 0) close_pause(line.substr(0, at));
      } else if (rest.starts_with("0x")) {
        // A range of addresses, which may be half open.
        at = std::min(line.find_first_of(")]", at), line.size() - 1);
      } else if (opens_pause(rest)) {
        // Only a remark waits for a young collection. Any other open record was cut off.
        if (depth_ > 0 && is_first && !std::exchange(is_remark_, false)) {
          ++unfinished_;
          depth_ = 0;
        }
        if (depth_++ == 0) in_milliseconds_ = rest.starts_with("Pause ");
        is_gc_log_ = true;
      } else if (depth_ > 0) {
        is_remark_ = is_remark_ || rest.starts_with("YG occupancy");
        ++depth_;
      }
      is_first = false;
    }
  }

  // "1:   5012   913344  [C", in a class histogram.
  static bool is_class_row(std::string_view line) {
    return line.substr(std::min(line.find_first_not_of("0123456789"), line.size())).starts_with(":  ");
  }

  void close_pause(std::string_view record) {
    is_remark_ = false;
    const auto length =
        in_milliseconds_ ? trailing_duration(record, " ms", 1ms) : trailing_duration(record, " secs", 1s);
    if (length) {
      pauses_.add(input_.line(), *length);
    } else if (!in_milliseconds_) {
      ++unfinished_;
    }
  }

  Measured result() {
    const bool has_safepoints = safepoints_.values.count() > 0;
    Measured found = has_safepoints ? safepoints_ : pauses_;
    if (found.values.count() == 0) {
      input_.refuse(is_gc_log_
                        ? "it has no pause with its length, and concurrent phases stop nobody; log "
                          "with -Xlog:gc*,safepoint"
                        : "it is not a JVM's GC log, or an empty one: no line has a pause or a safepoint");
    }
    found.basis = has_safepoints ? "safepoints" : "GC pauses";
    found.span = uptimes_.length() > 0s ? uptimes_.length() : dates_.length();
    if (!has_safepoints) {
      found.warnings.emplace_back(
          "it has no safepoint totals, and the longest stop is often no collection. Log with "
          "-Xlog:gc*,safepoint, or on JDK 8 with -XX:+PrintGCApplicationStoppedTime.");
      if (const int lost = unfinished_ + (depth_ > 0 ? 1 : 0); lost > 0)
        found.warnings.push_back(counted(lost, "pause is", "pauses are") +
                                 " cut off or garbled, and left out.");
    } else if (pauses_.values.longest() > found.values.longest()) {
      found.warnings.push_back(
          fmt::format("a GC pause of {} is in none of its safepoint totals, and is left out.",
                      rounded_text(pauses_.values.longest())));
    }
    if (stalls_.count() > 0) {
      found.warnings.push_back(
          fmt::format("ZGC held up single threads for as long as {}, in {}. They are left out, but can delay "
                      "a renewal as a pause does.",
                      rounded_text(stalls_.longest()), counted(stalls_.count(), "allocation stall")));
    }
    return found;
  }

  Input& input_;
  Measured pauses_, safepoints_;
  Tally stalls_;
  Span uptimes_, dates_;
  std::optional<double> now_;
  std::optional<Pause> pending_;  // The next pause may turn out to include it.
  int depth_ = 0, unfinished_ = 0;
  bool is_gc_log_ = false, is_remark_ = false, in_milliseconds_ = false;
};

}  // namespace

Measured read_jvm_gc(Input& input, const Series& /*series*/) { return JvmLog(input).read(); }

// "gc 2 @3.870s 1%: 0.12+340+0.08 ms clock, ...". The world stops for the first term and for the last.
Measured read_go_gc(Input& input, const Series& /*series*/) {
  Measured found{.basis = "GC pauses"};
  Span span;
  std::uint64_t garbled = 0;
  while (const std::optional<std::string_view> line = input.next_line()) {
    const std::size_t end = line->find(" ms clock");
    if (end == std::string_view::npos) continue;
    const std::string_view start = line->substr(0, end);
    const std::vector<std::string_view> terms = words_of(after(start, "%: "), "+");
    const auto first = terms.size() < 3 ? std::nullopt : duration_of(number_in(terms.front()), 1ms);
    const auto last = terms.size() < 3 ? std::nullopt : duration_of(number_in(terms.back()), 1ms);
    if (!first || !last) {
      ++garbled;
      continue;
    }
    found.add(input.line(), *first);
    found.add(input.line(), *last);
    if (const auto stamp = leading_duration(after(start, " @"), "s", 1s)) span.see(seconds(*stamp));
  }
  if (found.values.count() == 0)
    input.refuse(
        "it is not Go's GC trace: no line has \"ms clock\" times; run with GODEBUG=gctrace=1, and keep "
        "standard error");
  found.span = span.length();
  if (garbled > 0)
    found.warnings.push_back(counted(garbled, "cycle is", "cycles are") + " garbled, and left out.");
  return found;
}

}  // namespace locksim::importers
