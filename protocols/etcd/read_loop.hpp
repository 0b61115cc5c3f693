#pragma once

#include <variant>
#include <vector>

#include "protocols/etcd/messages.hpp"
#include "protocols/raft/raft.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// linearizableReadLoop: one ReadIndex at a time, for all the reads that had arrived when it began.
class ReadLoop {
 public:
  struct ClientRead {
    sim::ConnectionId connection{};
    Range range;
  };
  // From 3.5, a leader whose Raft loop has stalled makes sure that it leads before it renews or revokes.
  struct RenewalCheck {
    sim::ConnectionId connection{};
    std::uint64_t stream = 0;
  };
  struct RevokeCheck {
    std::vector<LeaseId> leases;
  };
  using Read = std::variant<ClientRead, RenewalCheck, RevokeCheck>;
  struct Finished {
    Read read;
    Error error = Error::none;
  };

  explicit ReadLoop(Duration timeout) : timeout_(timeout) {}

  void start(sim::Context& context) { request_ = context.random()() >> 1U; }
  void add(sim::Context& context, raft::Raft& raft, Read read);

  void on_read_state(sim::Context& context, const raft::ReadState& state);
  void on_applied(sim::Context& context, raft::Raft& raft, raft::Index applied) {
    if (index_ && *index_ <= applied) finish(context, raft, Error::none);
  }
  void on_leader_changed(sim::Context& context, raft::Raft& raft);
  void on_first_commit(sim::Context& context, raft::Raft& raft);
  bool on_timer(sim::Context& context, raft::Raft& raft, sim::View tag);

  // For the server to take and serve.
  std::vector<Finished>& finished() { return finished_; }

 private:
  bool awaits_index() const { return !batch_.empty() && !index_; }
  void begin(sim::Context& context, raft::Raft& raft);
  void ask(sim::Context& context, raft::Raft& raft);
  void finish(sim::Context& context, raft::Raft& raft, Error error);

  Duration timeout_;
  std::vector<Read> batch_, waiting_;
  std::vector<Finished> finished_;
  std::uint64_t request_ = 0;
  std::optional<raft::Index> index_;
  MonotonicTime deadline_;
  sim::TimerId timer_{};
};

}  // namespace locksim::etcd
