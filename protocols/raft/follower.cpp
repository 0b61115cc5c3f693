// The follower's half of log replication (section 5.3) and of snapshots (section 7).

#include <algorithm>

#include "protocols/raft/raft.hpp"

namespace locksim::raft {

// Says whether `from` is to be obeyed as the leader of `term`.
bool Raft::follow(NodeId from, Term term) {
  if (term != hard_.term || from != leader_) {
    if (!is_current(term)) {
      // Its own vote requests are being ignored, so only this answer can tell the old leader of the new term.
      if (config_.check_quorum || config_.pre_vote) send(from, MsgAppResp{hard_.term, 0, false, {}});
      return false;
    }
    if (std::holds_alternative<Leader>(role_)) return false;  // A rival: the quorums do not intersect.
    if (std::holds_alternative<Candidate>(role_)) become_follower(term, "");
    set_leader(from);
  }
  elapsed_ticks_ = 0;
  return true;
}

void Raft::commit_to(Index index) {
  if (index <= hard_.commit) return;
  if (index > log_.last().index) {
    panic_ = "commit_beyond_log";
    return;
  }
  hard_.commit = index;
  changed_ = true;
}

void Raft::handle(NodeId from, const AppendHeader& header, std::span<const Entry> entries) {
  if (!follow(from, header.term)) return;
  Index index = header.previous.index;
  if (index < hard_.commit) {
    send(from, MsgAppResp{hard_.term, hard_.commit, false, {}});
    return;
  }
  if (!log_.contains(header.previous)) {
    Position hint{0, log_.last().index};
    if (config_.skip_terms) {
      hint.index = log_.last_not_after({header.previous.term, std::min(index, hint.index)});
      hint.term = log_.term(hint.index);
    }
    send(from, MsgAppResp{hard_.term, index, true, hint});
    return;
  }

  for (const Entry& entry : entries) {
    ++index;
    if (index <= log_.last().index) {
      // A late copy of an old append must not cut off what has come since.
      if (log_.term(index) == entry.term) continue;
      notice(Notice::Kind::truncated, "", log_.last().index - index + 1);
      log_.truncate(index);
      first_unsaved_ = std::min(first_unsaved_, index);
    }
    log_.append(entry);
    changed_ = true;
  }
  commit_to(std::min(header.commit, index));
  send(from, MsgAppResp{hard_.term, index, false, {}});
}

void Raft::handle(NodeId from, const MsgHeartbeat& message) {
  if (!follow(from, message.term)) return;
  commit_to(message.commit);
  everywhere_ = message.everywhere;
  send(from, MsgHeartbeatResp{hard_.term, message.read});
}

void Raft::handle(NodeId from, const MsgSnap& message) {
  if (message.term < hard_.term || !follow(from, message.term)) return;
  const Position last = message.snapshot.last;
  if (last.index > hard_.commit && !log_.contains(last)) {
    log_ = Log(last);
    first_unsaved_ = last.index + 1;
    snapshot_ = message.snapshot;
  }
  commit_to(last.index);
  send(from, MsgAppResp{hard_.term, hard_.commit, false, {}});
}

}  // namespace locksim::raft
