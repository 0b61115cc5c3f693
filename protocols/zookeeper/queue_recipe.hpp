#pragma once

// One acquire by the queue recipe, for a mutex, a read-write lock or Curator's LeaderLatch.
//   1. Create an ephemeral sequential child of the lock's parent, with a GUID in its name.
//      a. If the parent is missing, create it and try again.
//      b. If the answer is lost, look for the GUID among the children before creating another,
//      c. and read the node that turns up, for its czxid and owner.
//   2. List the children. With no conflicting node ahead of its own, the client has the lock.
//   3. Otherwise set a watch on the node that it waits for. If that is gone already, go to 2.
//   4. When the watch fires, go to 2: that node may only have been another waiter.
//   5. Optionally, before taking the lock, check that its node belongs to its present session.
// A latch that has stepped down still has its node, and begins at 2.

#include <optional>
#include <variant>

#include "protocols/zookeeper/recipe.hpp"

namespace locksim::zookeeper {

class QueueRecipe {
 public:
  // `write_node` is given for a downgrade.
  QueueRecipe(const Tools& tools, const protocols::Request& request, std::optional<OwnNode> write_node);
  // For a latch that has stepped down.
  QueueRecipe(const protocols::Request& request, const OwnNode& node)
      : request_(request), node_(node), step_(List{}) {}

  // Sends the present step's request, unless it is on its way. Only while connected.
  void resume(const Tools& tools);
  Progress on_reply(const Tools& tools, const Reply& reply);
  void on_watch(const Tools& tools, const Path& path);
  void on_disconnected(const Tools& tools, bool session_ended);
  void clean_up(const Tools& tools) const;

  bool awaits_reply() const { return xid_ != 0; }
  bool awaits_watch() const { return at<Wait>(); }
  const OwnNode& node() const { return node_; }
  void describe(Fields& out) const;

 private:
  struct Create {};
  struct CheckParent {};
  struct CreateParent {};
  struct FindGuid {};
  struct ReadFound {};
  struct List {};
  struct Watch {
    Path blocker;
    NodeId client;
  };
  struct Wait {
    Path blocker;
  };
  struct CheckOwner {};
  using Step =
      std::variant<Create, CheckParent, CreateParent, FindGuid, ReadFound, List, Watch, Wait, CheckOwner>;

  template <class T>
  bool at() const {
    return std::holds_alternative<T>(step_);
  }
  void begin(const Tools& tools);
  void start_over(const Tools& tools, const char* why);
  void on_created(const Tools& tools, const Reply& reply);
  void adopt(const Tools& tools, const Reply& reply);
  bool still_ours(const Tools& tools, const Reply& reply);
  Progress on_listed(const Tools& tools, const Children& children);
  std::optional<Watch> blocker(const Config& config, const Children& children) const;
  std::optional<Watch> blocker(const Config& config, const Children& queue,
                               Children::const_iterator own) const;

  protocols::Request request_;
  std::optional<OwnNode> write_node_;
  OwnNode node_;
  Step step_;
  Xid xid_ = 0;  // Of the request in flight.
};

}  // namespace locksim::zookeeper
