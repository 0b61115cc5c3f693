#include "protocols/raft/progress.hpp"

#include <algorithm>

namespace locksim::raft {

void Progress::enter(State new_state, Index new_next) {
  state = new_state;
  next = new_next;
  probe_sent = false;
  pending_snapshot = 0;
  inflight.clear();
}

void Progress::become_probe() { enter(State::probe, std::max(match, pending_snapshot) + 1); }

void Progress::become_replicate() { enter(State::replicate, match + 1); }

void Progress::become_snapshot(Index index) {
  enter(State::snapshot, next);
  pending_snapshot = index;
}

void Progress::sent(Index last) {
  if (state == State::replicate) {
    next = last + 1;
    inflight.push_back(last);
  } else {
    probe_sent = true;
  }
}

bool Progress::acknowledged(Index index) {
  next = std::max(next, index + 1);
  if (index <= match) return false;
  match = index;
  probe_sent = false;
  if (state == State::replicate) {
    inflight.erase(inflight.begin(), std::upper_bound(inflight.begin(), inflight.end(), index));
  } else if (match >= pending_snapshot) {
    become_replicate();
  }
  return true;
}

bool Progress::rejected(Index index, Index hint) {
  if (state == State::replicate) {
    if (index <= match) return false;
    become_probe();
    return true;
  }
  if (index != next - 1) return false;
  next = std::max<Index>(std::min(index, hint + 1), 1);
  probe_sent = false;
  return true;
}

}  // namespace locksim::raft
