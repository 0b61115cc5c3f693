#pragma once

// One acquire by the recipe that ZooKeeper's manual warns against.
//   1. Create one ephemeral node with a fixed name. Whoever succeeds has the lock.
//   2. Everyone else sets a watch on it. If it is gone already, go to 1. If it turns out to be the
//      client's own, from a create whose answer was lost, the client has the lock.
//   3. When the watch fires, go to 1, along with all the other waiters.

#include <variant>

#include "protocols/zookeeper/recipe.hpp"

namespace locksim::zookeeper {

// Its calls mean what QueueRecipe's do.
class HerdRecipe {
 public:
  explicit HerdRecipe(const protocols::Request& request)
      : try_only_(request.try_only), node_{{request.lock, Path::fixed}} {}

  void resume(const Tools& tools);
  Progress on_reply(const Tools& tools, const Reply& reply);
  void on_watch(const Tools& tools, const Path& path);
  void on_disconnected(const Tools& tools, bool session_ended);
  void clean_up(const Tools& tools) const;

  bool awaits_reply() const { return xid_ != 0; }
  bool awaits_watch() const { return std::holds_alternative<Wait>(step_); }
  const OwnNode& node() const { return node_; }
  void describe(Fields& out) const;

 private:
  struct Create {};
  struct Watch {};
  struct Wait {};

  Progress win(const Reply& reply);

  bool try_only_;
  OwnNode node_;
  std::variant<Create, Watch, Wait> step_;
  Xid xid_ = 0;
  bool unsure_ = false;  // A create's answer was lost.
};

}  // namespace locksim::zookeeper
