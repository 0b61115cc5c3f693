#include "protocols/raft/raft.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace locksim::raft {
namespace {

// Forwarded proposals that a member without a leader keeps: etcd's maxPendingProposals.
constexpr std::size_t max_waiting_proposals = 4096;

}  // namespace

std::string_view name(Role role) {
  constexpr std::array names{"follower", "pre-candidate", "candidate", "leader"};
  return names[static_cast<std::size_t>(role)];
}

Raft::Raft(const Config& config, sim::Random random, const HardState& hard, Log log)
    : config_(config),
      random_(random),
      hard_(hard),
      log_(std::move(log)),
      saved_(hard),
      first_unsaved_(log_.last().index + 1) {
  LOCKSIM_ASSERT(config.members <= max_members && config.quorum >= 1 && config.quorum <= config.members);
  LOCKSIM_ASSERT(hard.commit >= log_.compacted().index && hard.commit <= log_.last().index);
  reset(hard.term);
  changed_ = false;
}

Role Raft::role() const {
  if (const auto* candidate = std::get_if<Candidate>(&role_)) {
    return candidate->pre ? Role::pre_candidate : Role::candidate;
  }
  return std::holds_alternative<Leader>(role_) ? Role::leader : Role::follower;
}

void Raft::tick() {
  ++elapsed_ticks_;
  if (auto* leader = std::get_if<Leader>(&role_)) {
    if (elapsed_ticks_ >= config_.election_ticks) check_quorum(*leader);
    if (leader_ == config_.self) broadcast_heartbeat(*leader);
  } else if (elapsed_ticks_ >= timeout_ticks_ && !snapshot_) {
    campaign();
  }
}

bool Raft::step(NodeId from, sim::View message) {
  const auto handle_from = [&](const auto& known) { handle(from, known); };
  return message.visit<MsgAppResp, MsgHeartbeat, MsgHeartbeatResp>(handle_from) ||
         message.visit<MsgApp, MsgAppBatch>(
             [&](const auto& app) { handle(from, app.header, app.entries()); }) ||
         message.visit<MsgProp, MsgReadIndex>([&](const auto& request) { handle(request); }) ||
         message.visit<MsgReadIndexResp, MsgVote, MsgVoteResp, MsgPreVote, MsgPreVoteResp, MsgSnap,
                       MsgTimeoutNow>(handle_from);
}

void Raft::handle(const MsgProp& message) {
  if (auto* leader = std::get_if<Leader>(&role_)) {
    if (leader->transferee == NodeId::none) append(*leader, message.command);
  } else if (leader_ == NodeId::none) {
    const bool own = message.forwarded_in == 0;
    if (own || waiting_proposals_.size() < max_waiting_proposals) waiting_proposals_.push_back(message);
  } else if (message.forwarded_in < hard_.term) {
    // A term has one leader, so the test fails only where quorums do not intersect and it could go in
    // circles.
    send(leader_, MsgProp{hard_.term, message.command});
  }
}

void Raft::withdraw(const Command& command) {
  const auto found =
      std::find_if(waiting_proposals_.begin(), waiting_proposals_.end(),
                   [&](const MsgProp& one) { return one.forwarded_in == 0 && one.command == command; });
  if (found != waiting_proposals_.end()) waiting_proposals_.erase(found);
}

void Raft::take_ready(Ready& ready) {
  ready.messages.clear();
  ready.messages.swap(outbox_);
  ready.reads.clear();
  ready.notices.clear();
  ready.snapshot.reset();
  ready.hard = hard_;
  ready.leader = leader_;
  ready.first_unsaved = first_unsaved_;
  ready.must_sync = false;
  if (!std::exchange(changed_, false)) return;

  ready.reads.swap(reads_);
  ready.notices.swap(notices_);
  ready.snapshot.swap(snapshot_);
  // A commit index alone is not worth a sync: it can be learnt again.
  const bool promised = hard_.term != saved_.term || hard_.vote != saved_.vote;
  ready.must_sync = promised || first_unsaved_ <= log_.last().index || ready.snapshot;
  saved_ = hard_;
  first_unsaved_ = log_.last().index + 1;
}

void Raft::notice(Notice::Kind kind, const char* why, Index dropped) {
  notices_.push_back({kind, why, hard_.term, log_.last(), dropped});
  changed_ = true;
}

// Every change of term or role but one (to pre-candidate) draws a new election timeout.
void Raft::reset(Term term) {
  if (term != hard_.term) hard_ = {term, NodeId::none, hard_.commit};
  leader_ = NodeId::none;
  elapsed_ticks_ = 0;
  timeout_ticks_ = static_cast<int>(random_.between(config_.election_ticks, 2 * config_.election_ticks - 1));
  changed_ = true;
}

void Raft::become_follower(Term term, const char* why) {
  if (std::holds_alternative<Leader>(role_)) notice(Notice::Kind::stepped_down, why);
  role_ = Follower{};
  reset(term);
}

// Section 5.1: a later term makes a follower of anyone, and a message from an earlier one is void.
bool Raft::is_current(Term term) {
  if (term > hard_.term) become_follower(term, "it hears of a later term");
  return term == hard_.term;
}

Raft::Leader* Raft::leading_in(Term term) {
  if (term != hard_.term && !is_current(term)) return nullptr;
  return std::get_if<Leader>(&role_);
}

void Raft::set_leader(NodeId leader) {
  leader_ = leader;
  changed_ = true;
  for (; !waiting_proposals_.empty(); waiting_proposals_.pop_front()) handle(waiting_proposals_.front());
}

}  // namespace locksim::raft
