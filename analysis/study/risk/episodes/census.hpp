#pragma once

#include <vector>

#include "analysis/study/risk/episodes/model.hpp"
#include "sim/record.hpp"

namespace locksim::risk {

// Notes what a run does within a window of time: the draws that it makes, and who holds a lock.
class Census : public sim::Observer {
 public:
  // A hold or an fsync that begins, or a packet that is sent to `peer`.
  struct Draw {
    TrueTime at;
    NodeId node = NodeId::none, peer = NodeId::none;
  };
  struct Holding {
    TrueTime since, until;
    NodeId client = NodeId::none;
  };

  // Plays the plan to the end of the window. Packets and fsyncs are seen only with `detail`.
  Census(const Plan& plan, std::uint64_t seed, const sim::Limits& limits, TrueTime since, TrueTime until,
         bool detail);

  // A packet that draws a latency twice stands twice.
  std::vector<Draw> draws_of(const Source& source) const;
  const std::vector<Holding>& holdings() const { return holdings_; }
  Duration longest_round() const { return longest_round_; }

 private:
  struct Node {
    std::optional<TrueTime> round_since, holds_since;
    TrueTime last_synced = TrueTime::min();
  };

  bool wants_detail() const override { return detail_; }
  void on_record(const sim::Record& record) override;
  void note(std::vector<Draw>& draws, Draw draw) const;
  void end_holding(NodeId client, TrueTime at);

  Plan plan_;  // A copy, since a census may outlive the plan that it was given.
  TrueTime since_, until_;
  bool detail_;
  std::vector<Node> nodes_;
  std::vector<std::pair<sim::EventId, TrueTime>> times_;  // Of the events within the window.
  std::vector<Draw> holds_, packets_, fsyncs_;
  std::vector<Holding> holdings_;
  Duration longest_round_{};
};

}  // namespace locksim::risk
