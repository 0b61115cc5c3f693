#pragma once

#include <map>
#include <vector>

#include "protocols/postgres/messages.hpp"

namespace locksim::postgres {

// The lock manager's table. It is in shared memory alone, so neither the log nor a standby knows of it.
// A lock belongs to a backend, and a backend never conflicts with itself.
class LockTable {
 public:
  using Why = facts::ClaimRemoved::Why;

  struct Entry {
    ConnectionId connection = ConnectionId::none;
    LeaseId backend = 0;
    NodeId client = NodeId::none;
    Mode mode = Mode::write;
    std::int64_t order = 0;
    bool granted = false;
  };

  // FOR SHARE on a row joins its other readers, whoever waits. An advisory lock keeps to the queue.
  explicit LockTable(bool readers_overtake) : readers_overtake_(readers_overtake) {}

  // Says whether the lock is granted. If not it is queued, unless the statement only tries.
  bool request(Context& context, ConnectionId connection, LeaseId backend, const Lock& statement);
  // Gives up one hold. False if the backend has none.
  bool unlock(Context& context, ConnectionId connection, const Unlock& statement);
  void stop_waiting(Context& context, ConnectionId connection);
  void release_all(Context& context, ConnectionId connection, Why why);
  // Whether the backend waits in a ring. One that is due only to the order of a queue is opened instead.
  bool deadlocked(Context& context, ConnectionId connection);

  // The backends whose waits have ended in a grant since the last call.
  std::vector<ConnectionId> take_woken() { return std::exchange(woken_, {}); }
  // The locks that the backend holds or waits for.
  std::size_t count(ConnectionId connection) const;
  // For whom it does so, each once.
  std::vector<NodeId> clients(ConnectionId connection) const;
  void describe(Fields& out) const;

 private:
  // The holders come first.
  using Queue = std::vector<Entry>;
  struct Wait {
    LockId lock{};
    Queue::const_iterator entry;
  };

  static bool clash(const Entry& a, const Entry& b) {
    return a.connection != b.connection && conflict(a.mode, b.mode);
  }
  static bool held_against(const Queue& queue, const Entry& wanted);
  void add(Context& context, LockId lock, Entry entry, bool before_waiters);
  void remove(Context& context, LockId lock, Queue::const_iterator entry, Why why, NodeId by = NodeId::none);
  void wake(LockId lock);
  std::optional<Wait> wait_of(ConnectionId connection) const;
  std::vector<ConnectionId> ring_through(ConnectionId start, bool by_queue_order) const;

  bool readers_overtake_;
  std::map<LockId, Queue> queues_;
  std::map<ConnectionId, std::vector<LockId>> locks_of_;  // Once for each entry, the latest last.
  std::vector<ConnectionId> woken_;
  std::int64_t last_order_ = 0;
};

}  // namespace locksim::postgres
