#include "protocols/zookeeper/herd_recipe.hpp"

namespace locksim::zookeeper {

void HerdRecipe::resume(const Tools& tools) {
  // A delete that is still under way could hit the new node.
  if (xid_ != 0 || tools.cleaner.working_on(node_.path)) return;
  if (std::holds_alternative<Create>(step_)) {
    node_.owner = tools.handle.session();
    xid_ = tools.ask(Op::create, node_.path);
  } else if (std::holds_alternative<Watch>(step_)) {
    xid_ = tools.handle.submit(tools.context, Op::get_data, node_.path);
  }
}

Progress HerdRecipe::on_reply(const Tools& tools, const Reply& reply) {
  if (reply.xid != xid_) return Progress::pending;
  xid_ = 0;
  const bool ok = reply.error == Error::ok;
  if (std::holds_alternative<Create>(step_)) {
    if (ok) return win(reply);
    if (try_only_ && !unsure_) return Progress::busy;
    tools.context.emit(facts::AttemptFailed{node_.path.lock, "the node exists"});
    step_ = Watch{};
    return Progress::pending;
  }
  // Only the answer says whose node it watches.
  tools.context.emit(facts::Asked{node_.path.lock, facts::Asked::Operation::watch, reply.data});
  if (ok && unsure_ && reply.stat.ephemeral_owner == tools.handle.session()) {
    tools.context.emit(NodeFound{node_.path});
    return win(reply);
  }
  unsure_ = false;
  if (!ok) {
    step_ = Create{};
    return Progress::pending;
  }
  step_ = Wait{};
  return try_only_ ? Progress::busy : Progress::pending;
}

void HerdRecipe::on_watch(const Tools& tools, const Path& path) {
  if (!std::holds_alternative<Wait>(step_) || path != node_.path) return;
  tools.context.emit(facts::Woken{path.lock});
  step_ = Create{};
}

void HerdRecipe::on_disconnected(const Tools& tools, bool session_ended) {
  if (std::holds_alternative<Create>(step_) && xid_ != 0) {
    tools.context.emit(facts::AttemptFailed{node_.path.lock, "the connection was lost during its create"});
    unsure_ = tools.config.protected_create;
  } else if (std::holds_alternative<Wait>(step_) && wakes_waiter(tools.config, session_ended)) {
    step_ = Create{};
  }
  xid_ = 0;
}

void HerdRecipe::clean_up(const Tools& tools) const {
  if (unsure_ || (std::holds_alternative<Create>(step_) && xid_ != 0)) {
    tools.cleaner.remove_if_created(node_.path, node_.owner, xid_);
  }
}

void HerdRecipe::describe(Fields& out) const {
  constexpr std::array steps{"create", "set a watch", "wait"};
  node_.path.describe(out);
  out.add("step", steps[step_.index()]);
}

Progress HerdRecipe::win(const Reply& reply) {
  node_.owner = reply.stat.ephemeral_owner;
  node_.token = reply.stat.czxid;
  return Progress::acquired;
}

}  // namespace locksim::zookeeper
