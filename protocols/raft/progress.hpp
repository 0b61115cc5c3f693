#pragma once

#include <vector>

#include "protocols/raft/types.hpp"

namespace locksim::raft {

// What a leader knows of one member's log.
struct Progress {
  enum class State : std::uint8_t {
    probe,      // One append at a time, until the logs are found to match.
    replicate,  // Appends are pipelined.
    snapshot,   // Nothing is sent until the snapshot has arrived or failed.
  };

  bool paused(std::size_t max_inflight) const {
    return state == State::replicate ? inflight.size() >= max_inflight
                                     : state == State::snapshot || probe_sent;
  }

  void become_probe();
  void become_replicate();
  void become_snapshot(Index index);

  // An append that ends at `last` is on its way.
  void sent(Index last);
  // Both say whether the answer was news, rather than one that later answers have overtaken.
  bool acknowledged(Index index);
  bool rejected(Index index, Index hint);

  Index match = 0;
  Index next = 1;
  State state = State::probe;
  bool probe_sent = false;
  bool recently_active = false;
  Index pending_snapshot = 0;
  std::uint64_t read = 0;       // The latest read whose heartbeat it has answered.
  std::vector<Index> inflight;  // The last index of each unanswered append.

 private:
  void enter(State new_state, Index new_next);
};

}  // namespace locksim::raft
