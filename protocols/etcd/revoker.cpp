#include "protocols/etcd/revoker.hpp"

#include "protocols/etcd/facts.hpp"

namespace locksim::etcd {
namespace {

struct LeaseScan {
  static constexpr std::string_view kind = "LeaseScan";
};
struct RevokeExpired {
  static constexpr std::string_view kind = "RevokeExpired";
};

}  // namespace

void Revoker::start(sim::Context& context) { context.set_timer(lease_scan_period, LeaseScan{}); }

bool Revoker::on_timer(sim::Context& context, Member& member, sim::View tag) {
  if (tag.is<LeaseScan>()) {
    start(context);
    // A leader that must confirm that it leads leaves them to the next pass.
    if (!member.must_confirm_leadership(context)) {
      for (const Command& checkpoint : member.lessor.find_due_checkpoints(context))
        member.proposals.propose(context, member.raft, checkpoint, {});
    }
    if (!found_.empty() || queue_.size() >= lease_revoke_rate) return true;
    found_ = member.lessor.find_expired(context);
    // Finding and revoking are separate events: news of another leader can come between them.
    if (!found_.empty()) context.set_timer(0s, RevokeExpired{});
    return true;
  }
  if (!tag.is<RevokeExpired>()) return false;
  std::vector<LeaseId> leases = std::exchange(found_, {});
  if (member.must_confirm_leadership(context)) {
    member.reads.add(context, member.raft, ReadLoop::RevokeCheck{std::move(leases)});
  } else {
    on_checked(context, member, leases, true);
  }
  return true;
}

void Revoker::on_checked(sim::Context& context, Member& member, const std::vector<LeaseId>& leases,
                         bool leads) {
  if (!leads) {
    context.emit(RevokesDropped{});
    return;
  }
  queue_.insert(queue_.end(), leases.begin(), leases.end());
  propose_more(context, member);
}

void Revoker::on_finished(sim::Context& context, Member& member) {
  if (--proposed_ == 0) forwarded_.clear();
  propose_more(context, member);
}

void Revoker::propose_more(sim::Context& context, Member& member) {
  for (; !queue_.empty() && proposed_ < max_pending_revokes; queue_.pop_front(), ++proposed_) {
    const LeaseId id = queue_.front();
    const auto lease = member.store.leases().find(id);
    if (member.raft.leader() != member.self && lease != member.store.leases().end() &&
        forwarded_.insert(id).second) {
      context.emit(RevokeForwarded{lease->second.client, id});
    }
    member.proposals.propose(context, member.raft, {.op = Command::Op::revoke, .lease = id}, {});
  }
}

}  // namespace locksim::etcd
