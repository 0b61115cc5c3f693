#pragma once

// Reads back what TraceWriter wrote.

#include <iosfwd>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/time.hpp"

namespace locksim {

struct TraceEvent {
  std::uint64_t id = 0, cause = 0;  // 0 for no cause.
  TrueTime at;
  std::string kind, type, text;
  std::vector<std::string> nodes;  // Its node and peer, or a fault's targets.
  std::string json;                // The whole line, in one spelling however the file has it.
};

// An event passes if it meets every part that is given.
struct TraceFilter {
  std::vector<std::string> nodes;
  std::vector<std::string> kinds;  // Of record ("deliver") or of payload ("MsgApp"), in any case.
  std::optional<TrueTime> from, until;

  bool passes(const TraceEvent& event) const;
};

class TraceReader {
 public:
  // `name` is for messages. The stream must outlive the reader.
  TraceReader(std::istream& input, std::string name, TraceFilter filter);

  // The next event that passes. Throws InputError, which names the line, on one that is not an event.
  std::optional<TraceEvent> next();
  // The filter's nodes and kinds that no event so far has had, each with the nearest name that one had.
  std::vector<std::string> unknown_names() const;

 private:
  std::istream* input_;
  std::string name_;
  TraceFilter filter_;
  std::uint64_t line_ = 0;
  std::set<std::string> nodes_, kinds_;
};

struct TraceDifference {
  std::uint64_t alike = 0;  // Events before it.
  std::optional<TraceEvent> last_alike;
  // One is absent if its trace ends first, and both if the traces do not differ.
  std::optional<TraceEvent> first, second;
};

// With `by_content`, events whose ids and connection numbers alone differ are alike.
TraceDifference first_difference(TraceReader& first, TraceReader& second, bool by_content);

}  // namespace locksim
