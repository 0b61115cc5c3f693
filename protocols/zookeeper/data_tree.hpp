#pragma once

#include <map>
#include <set>

#include "protocols/zookeeper/config.hpp"
#include "protocols/zookeeper/messages.hpp"
#include "sim/id_map.hpp"

namespace locksim::zookeeper {

// The replicated state: znodes, and sessions without their deadlines.
// Copies and listings share a lock's children until one side changes them.
class DataTree {
 public:
  struct Session {
    NodeId client = NodeId::none;
    Duration timeout{};
    std::vector<Path> ephemerals;
  };
  // A child as a transaction left it, or as it was before its deletion.
  using Changes = std::vector<Znode>;

  explicit DataTree(Parent parent, std::int32_t first_sequence = 0)
      : parent_(parent), first_sequence_(first_sequence) {}

  // PrepRequestProcessor: gives a write its sequence number or its error.
  void prepare(Request& request) const;
  // Takes any transaction in any state, since a what-if can make replicas differ.
  void apply(const Request& txn, Zxid zxid, Changes& changes);
  // For the leader's tree of proposals.
  void on_committed(Zxid zxid) { committed_ = zxid; }

  Zxid last_zxid() const { return last_zxid_; }
  bool has_parent(LockId lock) const { return parent_ == Parent::persistent || parents_.contains(lock); }
  // Whether the parent has given out its highest sequence number.
  bool has_overflowed(LockId lock) const;
  const Znode* find(const Path& path) const;
  // Null stands for none.
  std::shared_ptr<const Children> children(LockId lock) const;
  const std::map<SessionId, Session>& sessions() const { return sessions_.tree(); }
  // Containers that have had children and have none now.
  std::vector<LockId> empty_containers() const;
  std::size_t size() const { return parents_.size() + sessions_.size(); }

  template <class Visitor>
  void for_each_znode(const Visitor& visit) const {
    for (const auto& [lock, parent] : parents_) {
      for (const Znode& child : *parent.children) visit(child);
    }
  }
  void describe(Fields& out) const;

 private:
  struct ParentNode {
    std::int64_t creates = 0;
    std::int64_t counter = 0;  // As its latest change left it.
    Zxid changed = 0;
    std::shared_ptr<Children> children = std::make_shared<Children>();
    Children& edit();
  };

  ParentNode& parent_of(LockId lock);
  std::int64_t counter(const ParentNode& parent) const;
  Children& change_children(ParentNode& parent);
  void create(const Request& txn, Changes& changes);
  void remove(const Path& path, Changes& changes);
  void set_data(const Request& txn, Changes& changes);
  void close_session(SessionId id, Changes& changes);

  Parent parent_;
  std::int32_t first_sequence_;
  std::set<LockId> swept_;  // Those whose first parent has gone, if it did not count from 0.
  Zxid last_zxid_ = 0;
  Zxid committed_ = 0;
  sim::IdMap<LockId, ParentNode> parents_;
  sim::IdMap<SessionId, Session> sessions_;
};

}  // namespace locksim::zookeeper
