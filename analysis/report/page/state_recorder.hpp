#pragma once

#include <unordered_map>

#include "analysis/report/page/picture.hpp"

namespace locksim::page {

// Notes the clocks and the state of each node that has a lane, whenever they change.
class StateRecorder {
 public:
  StateRecorder(const Plan& plan, const std::vector<NodeId>& lanes, StateLog& log,
                std::size_t most_bytes = SIZE_MAX);

  // Before the first record that is kept.
  void begin(const sim::World& world);
  void on_record(const sim::Record& record);
  void on_handled(NodeId node);
  void finish();

 private:
  void sample_clocks(EventId since);
  void sample_state(NodeId node, EventId since, bool running = true);
  std::int32_t add_state(const sim::Fields& fields);
  std::int32_t add_row(const sim::Fields& fields);

  const Plan* plan_;
  StateLog* log_;
  const sim::World* world_ = nullptr;
  std::vector<History*> by_node_;
  std::size_t most_bytes_;
  // Nearly every row has been seen before, and hashing one is far quicker than formatting it.
  std::unordered_map<std::uint64_t, std::int32_t> rows_by_hash_;
  EventId handling_ = EventId::none;
  // A fault is stated before it acts, so its effect on the clocks is read at the next record.
  EventId last_fault_ = EventId::none;
};

}  // namespace locksim::page
