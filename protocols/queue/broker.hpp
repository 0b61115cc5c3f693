#pragma once

// The broker that leads is the group's coordinator.
//
//   1. It keeps a timer for each member, which a heartbeat restarts. When one runs out it removes the member,
//      and the member's partitions have no owner.
//   2. It assigns a partition without an owner to the member that has polled it longest, in a new epoch.
//   3. It answers the owner's poll with the committed offset, so whatever was not committed is delivered
//      again. Another member's poll waits until the owner has consumed everything, or has gone.
//   4. It refuses a commit under an epoch that is over.
//
// A member with work of its own cannot be served by another. For it, the owner is asked to yield.

#include <map>
#include <vector>

#include "protocols/facts.hpp"
#include "protocols/queue/replica.hpp"

namespace locksim::queue {

class Broker : public sim::Copyable<Broker> {
 public:
  Broker(NodeId self, int brokers, int quorum) : brokers_(brokers), replica_(self, brokers, quorum) {}

  void on_start(sim::Context& context) override { replica_.start(context); }
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_synced(sim::Context& context, sim::View tag) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void describe(Fields& out) const override { replica_.describe(out); }

 private:
  // Neither of these is replicated. Consumers tell a new coordinator again what they want.
  struct Session {
    sim::ConnectionId connection{};
    sim::TimerId timer{};
    bool ending = false;  // Its removal has been proposed.
  };
  struct Demand {
    std::vector<Poll> polls;         // Oldest first.
    bool in_work = false;            // The owner has had a message, and has not said that it is through.
    bool changing = false;           // An assignment or a yield has been proposed.
    sim::ConnectionId revoked_on{};  // Where the owner has been asked to yield.
  };
  struct Caller {
    sim::ConnectionId connection{};
    NodeId client = NodeId::none;
  };

  void advance(sim::Context& context);
  void follow_role(sim::Context& context);
  void on_applied(sim::Context& context, const Replica::Applied& applied);
  void renew(sim::Context& context, MemberId member, facts::LeaseRenewed::Why why);
  void remove(sim::Context& context, MemberId member);
  void serve_all(sim::Context& context);
  void serve(sim::Context& context, LockId partition);
  void answer(sim::Context& context, const Poll& poll, PollReply::Answer answer);

  void handle(sim::Context& context, Caller caller, const Heartbeat& heartbeat);
  void handle(sim::Context& context, Caller caller, const Poll& poll);
  void handle(sim::Context& context, Caller caller, const Commit& commit);
  void handle(sim::Context& context, Caller caller, const Idle& idle);
  void handle(sim::Context& context, Caller caller, const Yield& yield);
  void handle(sim::Context& context, Caller caller, const LeaveGroup& leave);
  void handle(sim::Context& context, Caller caller, const Produce& produce);

  const Group& group() const { return replica_.group(); }

  int brokers_;
  Replica replica_;
  bool coordinates_ = false;
  std::map<MemberId, Session> sessions_;
  std::map<LockId, Demand> demands_;
  std::vector<Caller> committers_;  // Of the commits that have been proposed, in order.
};

}  // namespace locksim::queue
