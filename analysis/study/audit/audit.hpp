#pragma once

// A design against a battery of attacks.

#include "analysis/debug/explain/explanation.hpp"
#include "analysis/debug/shrink/shrink.hpp"
#include "analysis/study/audit/requirement.hpp"
#include "analysis/study/risk/risk.hpp"

namespace locksim::audit {

// An attack breaks a property, or takes the lock from a healthy holder.
struct Finding {
  std::string attack;
  Property property = Property::mutual_exclusion;
  Duration shortest{};
  std::uint64_t harmless_below = 0;  // Runs.
  std::string sentence;              // With the file's own longest fault of the kind, if it has one.
  std::optional<Duration> longest_in_file;
  Failure replay;
  Explanation explanation;
  std::string file;  // For the caller to fill in, if it saves the replay.
};

// What a remedy does for one margin.
struct Shift {
  std::string attack;
  std::size_t harm = 0;
  Duration before{};
  std::optional<Duration> after;  // Absent if the harm is no longer found.
};

struct TriedRemedy {
  std::vector<std::string> changes;  // KEY=VALUE, as --set takes them.
  std::string refusal;
  std::vector<Shift> gains;
  std::vector<std::string> costs;
};

// The findings of one mechanism, as places in Row::findings.
struct Group {
  std::string_view mechanism;
  std::vector<std::size_t> findings;
};

// One protocol's audit.
struct Row {
  const protocols::Protocol* protocol = nullptr;
  std::string problem;          // Why there is nothing else.
  std::optional<Duration> ttl;  // Absent if its locks have none.
  Duration hold{};
  std::uint64_t phases = 0, runs = 0, events = 0;
  std::vector<Margins> attacks;
  // Both with the most harmful first.
  std::vector<Finding> findings;
  std::vector<Group> groups;
  std::vector<Finding> losses;  // The lost locks, the smallest margin first.
  std::vector<TriedRemedy> remedies;
  std::vector<Judged> requirements;
  std::optional<risk::Risk> risk;  // If the design has fault rates.
  std::vector<std::string> notes;
};

struct Options {
  Battery battery;
  std::vector<Requirement> requirements;
  std::optional<std::uint64_t> phases;  // By default, as many as a budget of simulated events allows.
  bool remedies = true, risk = true;
  sim::Limits limits;
  unsigned jobs = 0;
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

Row audit(const Scenario& design, const protocols::Protocol& protocol, const protocols::Registry& registry,
          const Options& options);

}  // namespace locksim::audit
