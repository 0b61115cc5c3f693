#pragma once

#include <functional>
#include <string_view>

#include "scenarios/planning/plan.hpp"
#include "sim/record.hpp"

namespace locksim {

// Writes a run as JSON Lines: every event from the boot on, each with the one that caused it.
class TraceWriter : public sim::Observer {
 public:
  // Gets one line at a time, with its newline.
  using Sink = std::function<void(std::string_view line)>;

  // The plan must outlive the writer.
  TraceWriter(const Plan& plan, Sink sink) : plan_(&plan), sink_(std::move(sink)) {}

  bool wants_detail() const override { return true; }
  void on_record(const sim::Record& record) override;

 private:
  const Plan* plan_;
  Sink sink_;
};

}  // namespace locksim
