#pragma once

#include <map>
#include <vector>

#include "protocols/facts.hpp"
#include "protocols/zookeeper/znode.hpp"
#include "sim/id_map.hpp"
#include "sim/process.hpp"

namespace locksim::zookeeper {

// SessionTrackerImpl: the deadlines, which only the leader has. Each is rounded up to the next tick of its
// monotonic clock, so that sessions expire in buckets.
class SessionTracker {
 public:
  struct Session {
    NodeId client = NodeId::none;
    Duration timeout{};
    MonotonicTime deadline;
    // The link that its writes must come by; none for the leader's own clients. Empty until first used.
    std::optional<ConnectionId> owner;
  };
  struct Expired {
    SessionId id = 0;
    NodeId client = NodeId::none;
  };

  explicit SessionTracker(Duration tick) : tick_(tick) {}

  void track(sim::Context& context, SessionId id, NodeId client, Duration timeout,
             facts::LeaseRenewed::Why why);
  // Null if the session has expired.
  Session* touch(sim::Context& context, SessionId id);
  Session* find(SessionId id);
  void forget(SessionId id) { sessions_.erase(id); }
  // Forgets the sessions that are due.
  std::vector<Expired> expire(MonotonicTime now);

  MonotonicTime next_tick(MonotonicTime time) const {
    return MonotonicTime((time.time_since_epoch() / tick_ + 1) * tick_);
  }
  void describe(Fields& out) const;

 private:
  void renew(sim::Context& context, SessionId id, Session& session, facts::LeaseRenewed::Why why);

  Duration tick_;
  sim::IdMap<SessionId, Session> sessions_;
  // A touch leaves the id in its old bucket too, where it is passed over.
  std::map<MonotonicTime, std::vector<SessionId>> buckets_;
};

}  // namespace locksim::zookeeper
