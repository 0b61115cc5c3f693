#include "protocols/etcd/read_loop.hpp"

#include <algorithm>

#include "protocols/etcd/constants.hpp"

namespace locksim::etcd {
namespace {

struct ReadIndexRetry {
  static constexpr std::string_view kind = "ReadIndexRetry";
};

}  // namespace

void ReadLoop::add(sim::Context& context, raft::Raft& raft, Read read) {
  waiting_.push_back(std::move(read));
  if (batch_.empty()) begin(context, raft);
}

void ReadLoop::on_read_state(sim::Context& context, const raft::ReadState& state) {
  if (!awaits_index() || state.request != request_) return;
  context.cancel(timer_);
  index_ = state.index;
}

void ReadLoop::on_leader_changed(sim::Context& context, raft::Raft& raft) {
  if (awaits_index()) finish(context, raft, Error::leader_changed);
}

void ReadLoop::on_first_commit(sim::Context& context, raft::Raft& raft) {
  if (awaits_index()) ask(context, raft);
}

bool ReadLoop::on_timer(sim::Context& context, raft::Raft& raft, sim::View tag) {
  if (!tag.is<ReadIndexRetry>()) return false;
  if (context.monotonic() >= deadline_) {
    finish(context, raft, Error::timeout);
  } else {
    ask(context, raft);
  }
  return true;
}

void ReadLoop::begin(sim::Context& context, raft::Raft& raft) {
  batch_.swap(waiting_);
  ++request_;
  deadline_ = context.monotonic() + timeout_;
  ask(context, raft);
}

void ReadLoop::ask(sim::Context& context, raft::Raft& raft) {
  raft.read_index(request_);
  context.cancel(timer_);
  const Duration wait = std::clamp<Duration>(deadline_ - context.monotonic(), 0s, read_index_retry_time);
  timer_ = context.set_timer(wait, ReadIndexRetry{});
}

void ReadLoop::finish(sim::Context& context, raft::Raft& raft, Error error) {
  context.cancel(timer_);
  index_.reset();
  for (Read& read : batch_) finished_.push_back({std::move(read), error});
  batch_.clear();
  if (!waiting_.empty()) begin(context, raft);
}

}  // namespace locksim::etcd
