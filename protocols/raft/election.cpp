// Elections (section 5.2), with PreVote (thesis 9.6) and CheckQuorum (thesis 6.2).

#include <algorithm>

#include "protocols/raft/raft.hpp"

namespace locksim::raft {

void Raft::campaign() {
  if (std::holds_alternative<Leader>(role_)) return;
  // A member that is cut off stands again and again. That is news only the first time.
  if (const auto* candidate = std::get_if<Candidate>(&role_); candidate == nullptr) {
    notice(Notice::Kind::campaigning,
           leader_ == NodeId::none ? "it knows of no leader" : "the leader is silent");
  } else if (!candidate->pre && candidate->refused.any()) {
    notice(Notice::Kind::campaigning, "the last vote was split");
  }
  elapsed_ticks_ = 0;
  if (config_.pre_vote) {
    stand<true>();
  } else {
    stand<false>();
  }
}

template <bool Pre>
void Raft::stand(bool transfer) {
  const Term term = hard_.term + 1;
  role_ = Candidate{Pre, {}, {}};
  if constexpr (Pre) {
    leader_ = NodeId::none;
    changed_ = true;
  } else {
    reset(term);
    hard_.vote = config_.self;
  }
  if (config_.quorum > 1) {
    for_each_peer([&](NodeId peer) { send(peer, VoteRequest<Pre>{term, log_.last(), transfer}); });
  }
  count_vote<Pre>(config_.self, true);
}

template <bool Pre>
void Raft::handle(NodeId from, const VoteRequest<Pre>& message) {
  // Thesis 4.2.3: a member that has lately heard from its leader does not help to depose it.
  const bool loyal =
      config_.check_quorum && leader_ != NodeId::none && elapsed_ticks_ < config_.election_ticks;
  if (message.term > hard_.term && loyal && !message.transfer) return;
  if (!Pre && !is_current(message.term)) return;

  const bool undecided = hard_.vote == NodeId::none && leader_ == NodeId::none;
  const bool free =
      message.term > hard_.term || (message.term == hard_.term && (hard_.vote == from || undecided));
  const bool up_to_date = !(message.last < log_.last());
  const bool granted = free && up_to_date;
  send(from, VoteResponse<Pre>{granted ? message.term : hard_.term, granted});
  if (granted && !Pre) {
    elapsed_ticks_ = 0;
    hard_.vote = from;
    changed_ = true;
  }
}

template <bool Pre>
void Raft::handle(NodeId from, const VoteResponse<Pre>& message) {
  // A granted pre-vote bears a term that has not begun.
  const bool future = Pre && message.granted && message.term > hard_.term;
  if (future || is_current(message.term)) count_vote<Pre>(from, message.granted);
}

template <bool Pre>
void Raft::count_vote(NodeId from, bool granted) {
  auto* candidate = std::get_if<Candidate>(&role_);
  const std::size_t voter = sim::index(from);
  if (candidate == nullptr || candidate->pre != Pre) return;
  if (candidate->granted[voter] || candidate->refused[voter]) return;
  (granted ? candidate->granted : candidate->refused).set(voter);

  if (candidate->granted.count() >= config_.quorum) {
    if constexpr (Pre) {
      stand<false>();
    } else {
      become_leader();
    }
  } else if (candidate->refused.count() > config_.members - config_.quorum) {
    become_follower(hard_.term, "");
  }
}

void Raft::transfer_leadership(NodeId to) {
  auto* leader = std::get_if<Leader>(&role_);
  if (leader == nullptr || to == config_.self || to == leader->transferee) return;
  elapsed_ticks_ = 0;
  leader->transferee = to;
  Progress& progress = leader->progress[sim::index(to)];
  if (progress.match == log_.last().index) {
    send(to, MsgTimeoutNow{hard_.term});
  } else {
    send_append(to, progress, true);
  }
}

bool Raft::transferring() const {
  const auto* leader = std::get_if<Leader>(&role_);
  return leader != nullptr && leader->transferee != NodeId::none;
}

// There is no pre-vote, since it is known that no partition is healing.
void Raft::handle(NodeId /*from*/, const MsgTimeoutNow& message) {
  if (!is_current(message.term) || !std::holds_alternative<Follower>(role_) || snapshot_) return;
  notice(Notice::Kind::campaigning, "the leader hands over to it");
  stand<false>(true);
}

void Raft::become_leader() {
  reset(hard_.term);
  notice(Notice::Kind::elected);
  role_ = Leader{};
  auto& leader = std::get<Leader>(role_);
  leader.progress.resize(config_.members);
  for (Progress& progress : leader.progress) progress.next = log_.last().index + 1;
  // Section 8: only by committing an entry of its own does it learn which earlier ones are committed.
  append(leader, Command{});
  set_leader(config_.self);
}

void Raft::check_quorum(Leader& leader) {
  elapsed_ticks_ = 0;
  leader.transferee = NodeId::none;
  leader.progress[sim::index(config_.self)].recently_active = true;
  std::size_t active = 0;
  for (Progress& progress : leader.progress) active += std::exchange(progress.recently_active, false) ? 1 : 0;
  if (config_.check_quorum && active < config_.quorum) become_follower(hard_.term, "it hears from no quorum");
}

template void Raft::handle(NodeId, const MsgVote&);
template void Raft::handle(NodeId, const MsgPreVote&);
template void Raft::handle(NodeId, const MsgVoteResp&);
template void Raft::handle(NodeId, const MsgPreVoteResp&);

}  // namespace locksim::raft
