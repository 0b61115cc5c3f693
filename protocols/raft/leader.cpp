// The leader's half of log replication (section 5.3).

#include <algorithm>

#include "protocols/raft/raft.hpp"

namespace locksim::raft {

void Raft::append(Leader& leader, const Command& command) {
  log_.append({hard_.term, command});
  changed_ = true;
  // It counts itself before its own sync. That is safe because a commit shows only in a later Ready, or in
  // one that commits_unsaved().
  leader.progress[sim::index(config_.self)].match = log_.last().index;
  if (config_.quorum == 1) advance_commit(leader);
  broadcast_append(leader);
}

bool Raft::advance_commit(Leader& leader) {
  Index reached = hard_.commit;
  for (const Progress& candidate : leader.progress) {
    if (candidate.match <= reached) continue;
    const auto copies = std::count_if(leader.progress.begin(), leader.progress.end(),
                                      [&](const Progress& other) { return other.match >= candidate.match; });
    if (static_cast<std::size_t>(copies) >= config_.quorum) reached = candidate.match;
  }
  if (reached == hard_.commit) return false;
  // Section 5.4.2: counting copies commits only an entry of the leader's own term.
  if (log_.term(reached) != hard_.term) return false;
  commit_to(reached);
  if (!leader.early_reads.empty()) {
    for (const MsgReadIndex& read : std::exchange(leader.early_reads, {})) handle(read);
  }
  return true;
}

bool Raft::send_append(NodeId to, Progress& progress, bool even_if_empty) {
  const Index previous = progress.next - 1;
  const Index count = std::min(log_.last().index - previous, config_.max_batch);
  if ((count <= 0 && !even_if_empty) || progress.paused(config_.max_inflight)) return false;

  if (previous < log_.compacted().index) {
    if (!even_if_empty || !progress.recently_active) return false;
    progress.become_snapshot(log_.compacted().index);
    send(to, MsgSnap{hard_.term, {log_.compacted(), nullptr}});
    return true;
  }

  const AppendHeader header{hard_.term, {log_.term(previous), previous}, hard_.commit};
  if (count <= 1) {
    send(to, MsgApp{header, count == 1 ? log_.at(previous + 1) : Entry{}});
  } else {
    auto batch = std::make_shared<std::vector<Entry>>();
    batch->reserve(static_cast<std::size_t>(count));
    for (Index index = previous + 1; index <= previous + count; ++index) batch->push_back(log_.at(index));
    send(to, MsgAppBatch{header, std::move(batch)});
  }
  if (count > 0) progress.sent(previous + count);
  return true;
}

void Raft::broadcast_append(Leader& leader) {
  for_each_peer([&](NodeId peer) { send_append(peer, leader.progress[sim::index(peer)], true); });
}

void Raft::broadcast_heartbeat(Leader& leader) {
  const std::uint64_t read = leader.reads.empty() ? 0 : leader.reads_begun;
  everywhere_ = hard_.commit;
  for (const Progress& progress : leader.progress) everywhere_ = std::min(everywhere_, progress.match);
  for_each_peer([&](NodeId peer) {
    // A heartbeat checks no log, so it may commit only what the follower is known to share.
    const Index commit = std::min(leader.progress[sim::index(peer)].match, hard_.commit);
    send(peer, MsgHeartbeat{hard_.term, commit, read, everywhere_});
  });
}

void Raft::handle(NodeId from, const MsgAppResp& message) {
  Leader* leader = leading_in(message.term);
  if (leader == nullptr) return;
  Progress& progress = leader->progress[sim::index(from)];
  progress.recently_active = true;

  if (message.rejected) {
    const Index hint = message.hint.term > 0 ? log_.last_not_after(message.hint) : message.hint.index;
    if (progress.rejected(message.index, hint)) send_append(from, progress, true);
    return;
  }
  const bool was_paused = progress.paused(config_.max_inflight);
  if (!progress.acknowledged(message.index)) return;
  if (advance_commit(*leader)) {
    broadcast_append(*leader);
  } else if (was_paused) {
    send_append(from, progress, true);  // It has missed the latest commit index.
  }
  while (send_append(from, progress, false)) {
  }
  if (from == leader->transferee && progress.match == log_.last().index)
    send(from, MsgTimeoutNow{hard_.term});
}

void Raft::handle(NodeId from, const MsgHeartbeatResp& message) {
  Leader* leader = leading_in(message.term);
  if (leader == nullptr) return;
  Progress& progress = leader->progress[sim::index(from)];
  progress.recently_active = true;
  // Appends may have been lost, so each heartbeat makes room for one more.
  progress.probe_sent = false;
  if (progress.inflight.size() >= config_.max_inflight) progress.inflight.erase(progress.inflight.begin());
  if (progress.match < log_.last().index) send_append(from, progress, true);

  if (message.read > progress.read) {
    progress.read = message.read;
    confirm_reads(*leader);
  }
}

void Raft::report_unreachable(NodeId member) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) return;
  Progress& progress = leader->progress[sim::index(member)];
  if (progress.state == Progress::State::replicate) progress.become_probe();
}

void Raft::report_snapshot(NodeId member, bool arrived) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) return;
  Progress& progress = leader->progress[sim::index(member)];
  if (progress.state != Progress::State::snapshot) return;
  if (!arrived) progress.pending_snapshot = 0;
  progress.become_probe();
  progress.probe_sent = true;  // Until it answers the snapshot or a heartbeat.
}

}  // namespace locksim::raft
