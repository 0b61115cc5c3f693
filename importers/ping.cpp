// Round trips, from the ping of Linux, BusyBox, macOS or Windows.

#include <algorithm>

#include "analysis/report/text.hpp"
#include "importers/measurements.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

// "time=1.40 ms" or "time<1ms". Windows translates the word, so only the sign and the unit are looked for.
std::optional<Duration> round_trip_in(std::string_view line) {
  const std::string lower = lower_case(line);
  if (!has(lower, "ttl=") && !has(lower, "seq=") && !has(lower, "reply from")) return std::nullopt;
  for (std::size_t at = 0; (at = line.find_first_of("=<", at)) != std::string_view::npos;) {
    std::string_view rest = line.substr(++at);
    const std::optional<double> number = take_number(rest);
    if (number && (rest.starts_with("ms") || rest.starts_with(" ms"))) return duration_of(number, 1ms);
  }
  return std::nullopt;
}

// "5 packets transmitted, ..."; or "Sent = 4, Received = 4, Lost = 0" in any language.
std::optional<double> sent_in(std::string_view line) {
  if (const std::size_t end = line.find(" packets transmitted"); end != std::string_view::npos) {
    const std::string_view start = line.substr(0, end);
    return number_in(start.substr(start.rfind(' ') + 1));
  }
  std::string_view rest = after(line, " = ");
  const std::optional<double> sent = take_number(rest);
  return rest.starts_with(", ") && has(after(rest, " = "), " = ") ? sent : std::nullopt;
}

// Counts the requests of a run that was stopped before its summary.
class Requests {
 public:
  void see(std::string_view line, bool is_reply) {
    std::string_view rest = has(line, "seq=") ? after(line, "seq=") : after(line, "icmp_seq ");
    const std::optional<double> number = take_number(rest);
    if (!number || *number > UINT16_MAX) {
      if (is_reply || has(line, "timed out") || has(line, "unreachable")) ++count_;
      return;
    }
    // The number has 16 bits, and a late reply steps back.
    const auto sequence = static_cast<std::uint16_t>(*number);
    const int step = numbered_ ? static_cast<std::int16_t>(sequence - last_) : 1;
    if (step <= 0) return;
    count_ += step;
    last_ = sequence;
    numbered_ = true;
  }

  std::int64_t count() const { return count_; }

 private:
  std::uint16_t last_ = 0;
  bool numbered_ = false;
  std::int64_t count_ = 0;
};

}  // namespace

Measured read_ping(Input& input, const Series& /*series*/) {
  Measured found{.basis = "round trips"};
  Requests run;
  std::uint64_t duplicates = 0;
  bool is_coarse = false;
  while (const std::optional<std::string_view> line = input.next_line()) {
    const std::optional<Duration> round_trip = round_trip_in(*line);
    const std::optional<double> sent = sent_in(*line);
    if (sent || line->starts_with("PING ")) {
      found.sent += sent && *sent < 1e12 ? static_cast<std::int64_t>(*sent) : run.count();
      run = {};
    } else if (has(*line, "(DUP!)")) {
      ++duplicates;
    } else {
      run.see(*line, round_trip.has_value());
      if (round_trip) found.add(input.line(), *round_trip);
      is_coarse = is_coarse || (round_trip && has(*line, "<1"));
    }
  }
  found.sent = std::max(found.sent + run.count(), found.values.count());
  if (found.values.count() == 0) {
    input.refuse(found.sent > 0 ? "it has no reply with a time: either nothing answered, or ping ran with -q"
                                : "it is not ping's output: no line has a reply with a time");
  }
  if (duplicates > 0)
    found.warnings.push_back(counted(duplicates, "duplicate reply is", "duplicate replies are") +
                             " left out.");
  if (is_coarse) found.warnings.emplace_back("a round trip of \"<1ms\" is taken as 1 ms.");
  return found;
}

}  // namespace locksim::importers
