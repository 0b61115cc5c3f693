#include "protocols/etcd/proposals.hpp"

namespace locksim::etcd {
namespace {

struct RequestDeadline {
  static constexpr std::string_view kind = "RequestDeadline";
};

}  // namespace

void Proposals::propose(sim::Context& context, raft::Raft& raft, Command command, const Caller& caller) {
  command.request = first_request_ + pending_.size();
  pending_.push_back({command, caller, context.monotonic() + timeout_});
  if (!std::exchange(timer_set_, true)) context.set_timer(timeout_, RequestDeadline{});
  raft.propose(command.encode());
}

std::optional<Proposals::Caller> Proposals::applied(const Command& command) {
  const std::uint64_t place = command.request - first_request_;
  if (place >= pending_.size()) return std::nullopt;
  Pending& pending = pending_[static_cast<std::size_t>(place)];
  if (std::exchange(pending.answered, true)) return std::nullopt;
  const Caller caller = pending.caller;
  forget_answered();
  return caller;
}

bool Proposals::is_timer(sim::View tag) { return tag.is<RequestDeadline>(); }

std::vector<Proposals::Pending> Proposals::time_out(sim::Context& context, raft::Raft& raft) {
  const MonotonicTime now = context.monotonic();
  std::vector<Pending> late;
  while (!pending_.empty() && pending_.front().deadline <= now) {
    late.push_back(pending_.front());
    raft.withdraw(pending_.front().command.encode());
    pending_.front().answered = true;
    forget_answered();
  }
  timer_set_ = !pending_.empty();
  if (timer_set_) context.set_timer(pending_.front().deadline - now, RequestDeadline{});
  return late;
}

void Proposals::forget_answered() {
  for (; !pending_.empty() && pending_.front().answered; pending_.pop_front()) ++first_request_;
}

}  // namespace locksim::etcd
