#pragma once

#include <deque>
#include <vector>

#include "protocols/etcd/store.hpp"
#include "protocols/raft/raft.hpp"
#include "sim/process.hpp"

namespace locksim::etcd {

// The commands that this server has given to Raft and waits to see applied. Nothing is proposed twice: one
// that is lost runs into the request timeout, and so may one that commits later.
class Proposals {
 public:
  // Whom to answer. The server's own proposals have nobody.
  struct Caller {
    sim::ConnectionId connection{};
    CallId call{};
    NodeId client = NodeId::none;
  };
  struct Pending {
    Command command;
    Caller caller;
    MonotonicTime deadline;
    bool answered = false;
  };

  explicit Proposals(Duration timeout) : timeout_(timeout) {}

  // Request ids must differ from those of other servers, and of this one's earlier lives.
  void start(sim::Context& context) { first_request_ = context.random()() >> 1U; }
  void propose(sim::Context& context, raft::Raft& raft, Command command, const Caller& caller);
  // The caller, if this server still waits for the command.
  std::optional<Caller> applied(const Command& command);

  static bool is_timer(sim::View tag);
  std::vector<Pending> time_out(sim::Context& context, raft::Raft& raft);

 private:
  void forget_answered();

  Duration timeout_;
  std::uint64_t first_request_ = 0;  // Of the front of the queue; the others follow in order.
  std::deque<Pending> pending_;
  bool timer_set_ = false;
};

}  // namespace locksim::etcd
