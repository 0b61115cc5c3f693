// Linearizable reads without the log (thesis 6.4): the leader notes its commit index, and a round of
// heartbeats shows that it still led at that moment.

#include <algorithm>

#include "protocols/raft/raft.hpp"

namespace locksim::raft {

void Raft::handle(const MsgReadIndex& message) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr) {
    if (leader_ != NodeId::none && message.forwarded_in < hard_.term) {
      send(leader_, MsgReadIndex{hard_.term, message.origin, message.request});
    }
    return;
  }
  if (log_.term(hard_.commit) != hard_.term) {
    leader->early_reads.push_back(message);
    return;
  }
  leader->reads.push_back({message, ++leader->reads_begun, hard_.commit});
  leader->progress[sim::index(config_.self)].read = leader->reads_begun;
  confirm_reads(*leader);
  if (!leader->reads.empty()) broadcast_heartbeat(*leader);
}

void Raft::confirm_reads(Leader& leader) {
  auto read = leader.reads.begin();
  for (; read != leader.reads.end(); ++read) {
    const auto answers =
        std::count_if(leader.progress.begin(), leader.progress.end(),
                      [&](const Progress& progress) { return progress.read >= read->number; });
    if (static_cast<std::size_t>(answers) < config_.quorum) break;
    const MsgReadIndexResp response{hard_.term, read->request.request, read->index};
    if (read->request.origin == config_.self) {
      reads_.push_back({response.request, response.index});
      changed_ = true;
    } else {
      send(read->request.origin, response);
    }
  }
  leader.reads.erase(leader.reads.begin(), read);
}

void Raft::handle(NodeId /*from*/, const MsgReadIndexResp& message) {
  if (!is_current(message.term) || !std::holds_alternative<Follower>(role_)) return;
  reads_.push_back({message.request, message.index});
  changed_ = true;
}

}  // namespace locksim::raft
