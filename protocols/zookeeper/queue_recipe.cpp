#include "protocols/zookeeper/queue_recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

namespace locksim::zookeeper {

QueueRecipe::QueueRecipe(const Tools& tools, const protocols::Request& request,
                         std::optional<OwnNode> write_node)
    : request_(request), write_node_(write_node) {
  begin(tools);
}

void QueueRecipe::resume(const Tools& tools) {
  if (xid_ != 0) return;
  const Path parent{request_.lock};
  if (at<Create>()) {
    xid_ = tools.ask(Op::create, node_.path);
  } else if (at<CheckParent>()) {
    xid_ = tools.ask(Op::exists, parent);
  } else if (at<CreateParent>()) {
    xid_ = tools.ask(Op::create_container, parent);
  } else if (at<FindGuid>() || at<List>()) {
    // The listing waits behind the sync on the server, so both can go at once.
    if (tools.config.sync_before_list) tools.ask(Op::sync, parent);
    xid_ = tools.ask(Op::get_children, parent);
  } else if (at<ReadFound>() || at<CheckOwner>()) {
    xid_ = tools.ask(Op::exists, node_.path);
  } else if (const auto* watch = std::get_if<Watch>(&step_)) {
    xid_ = tools.ask(Op::get_data, watch->blocker, watch->client);
  }
}

Progress QueueRecipe::on_reply(const Tools& tools, const Reply& reply) {
  if (reply.xid != xid_) return Progress::pending;
  xid_ = 0;
  const bool ok = reply.error == Error::ok;
  if (at<List>()) return on_listed(tools, reply.listing());
  if (at<CheckOwner>()) return still_ours(tools, reply) ? Progress::acquired : Progress::pending;
  if (at<Create>()) {
    on_created(tools, reply);
  } else if (const auto* watch = std::get_if<Watch>(&step_)) {
    step_ = ok ? Step(Wait{watch->blocker}) : List{};
  } else if (at<CheckParent>()) {
    step_ = ok ? Step(Create{}) : CreateParent{};
  } else if (at<CreateParent>()) {
    step_ = Create{};
  } else if (at<FindGuid>()) {
    // The listing is a local read. If the lost create has yet to commit, this misses it and leaves an orphan.
    const Znode* found = find_guid(reply.listing(), node_.path.guid);
    if (found != nullptr) node_.path = found->path;
    step_ = found != nullptr ? Step(ReadFound{}) : Create{};
  } else if (at<ReadFound>() && still_ours(tools, reply)) {
    tools.context.emit(NodeFound{node_.path});
    adopt(tools, reply);
  }
  return Progress::pending;
}

void QueueRecipe::on_watch(const Tools& tools, const Path& path) {
  const auto* wait = std::get_if<Wait>(&step_);
  if (wait == nullptr || wait->blocker != path) return;
  tools.context.emit(facts::Woken{request_.lock});
  step_ = List{};
}

void QueueRecipe::on_disconnected(const Tools& tools, bool session_ended) {
  if (at<Create>() && xid_ != 0) {
    tools.context.emit(facts::AttemptFailed{request_.lock, "the connection was lost during its create"});
    if (node_.path.guid != 0) step_ = FindGuid{};
  } else if (at<Wait>() && wakes_waiter(tools.config, session_ended)) {
    step_ = List{};
  }
  xid_ = 0;
}

void QueueRecipe::clean_up(const Tools& tools) const {
  if (at<CheckParent>() || at<CreateParent>() || (at<Create>() && xid_ == 0)) return;
  if (tools.config.library == Library::kazoo) {
    tools.cleaner.remove_once(node_.path, node_.owner, xid_, at<Create>());
  } else if (at<Create>() || at<FindGuid>()) {
    tools.cleaner.remove_if_created(node_.path, node_.owner, at<Create>() ? xid_ : 0);
  } else {
    tools.cleaner.remove(node_.path, node_.owner);
  }
}

void QueueRecipe::describe(Fields& out) const {
  constexpr std::array steps{"create",
                             "check the parent",
                             "create the parent",
                             "look for its GUID",
                             "read the node found",
                             "list the children",
                             "set a watch",
                             "wait",
                             "check the owner"};
  node_.path.describe(out);
  out.add("step", steps[step_.index()]);
  if (const auto* wait = std::get_if<Wait>(&step_)) out.add("waits_for", wait->blocker.name());
}

void QueueRecipe::begin(const Tools& tools) {
  node_ = {{request_.lock, Path::sequential, request_.mode}};
  if (tools.config.protected_create) node_.path.guid = tools.context.random()() | 1U;
  // A read node at the back of the queue would let a waiting writer in when the write node goes.
  if (write_node_ && tools.config.downgrade == Downgrade::in_place) {
    node_.path.sequence = write_node_->path.sequence;
  }
  step_ = Create{};
}

void QueueRecipe::start_over(const Tools& tools, const char* why) {
  tools.context.emit(facts::AttemptFailed{request_.lock, why});
  begin(tools);
}

void QueueRecipe::on_created(const Tools& tools, const Reply& reply) {
  if (reply.error == Error::ok) {
    adopt(tools, reply);
  } else if (reply.error == Error::node_exists) {
    step_ = ReadFound{};
  } else {
    step_ = CheckParent{};
  }
}

void QueueRecipe::adopt(const Tools& tools, const Reply& reply) {
  const Token token = tools.config.token == TokenKind::czxid ? reply.stat.czxid : reply.path.sequence;
  // A downgrade keeps its token, or it would fence off the writers that queued in the meantime.
  node_ = {reply.path, reply.stat.ephemeral_owner, write_node_ ? write_node_->token : token};
  step_ = List{};
}

bool QueueRecipe::still_ours(const Tools& tools, const Reply& reply) {
  if (reply.error != Error::ok) {
    start_over(tools, "its node is gone");
    return false;
  }
  if (reply.stat.ephemeral_owner == tools.handle.session()) return true;
  tools.cleaner.remove(node_.path, reply.stat.ephemeral_owner);
  start_over(tools, "its node belongs to an earlier session");
  return false;
}

Progress QueueRecipe::on_listed(const Tools& tools, const Children& children) {
  const bool listed = find(children, node_.path) != nullptr;
  if (!listed && tools.config.check_own_node) {
    start_over(tools, "its node is gone");
    return Progress::started_over;
  }
  if (const std::optional<Watch> ahead = write_node_ ? std::nullopt : blocker(tools.config, children)) {
    if (request_.try_only) return Progress::busy;
    step_ = *ahead;
  } else if (tools.config.check_owner) {
    step_ = CheckOwner{};
  } else {
    if (!listed || node_.owner != tools.handle.session()) {
      tools.context.emit(WonUnsoundly{request_.lock, listed ? "belongs to an abandoned session" : "is gone"});
    }
    return Progress::acquired;
  }
  return Progress::pending;
}

std::optional<QueueRecipe::Watch> QueueRecipe::blocker(const Config& config, const Children& children) const {
  if (children.empty() || (!children.front().path.out_of_order() && !children.back().path.out_of_order()))
    return blocker(config, children, lower_bound(children, node_.path));

  // The libraries compare numbers as text, which differs only after an overflow. Equal ones stay in the order
  // of the server's hash set, which the GUID decides. kazoo passes over any that is equal to its own.
  const auto rank = [](const Path& path) {
    return std::pair(fmt::format("{:010}", path.sequence), path.guid);
  };
  const auto rank_of = [&rank](const Znode& node) { return rank(node.path); };
  Children queue = children;
  std::ranges::stable_sort(queue, {}, rank_of);
  auto own = rank(node_.path);
  if (config.library == Library::kazoo) own.second = 0;
  return blocker(config, queue, std::ranges::lower_bound(queue, own, {}, rank_of));
}

std::optional<QueueRecipe::Watch> QueueRecipe::blocker(const Config& config, const Children& queue,
                                                       Children::const_iterator own) const {
  const auto first_conflict = [this](const auto& from, const auto& to) -> std::optional<Watch> {
    const auto found =
        std::find_if(from, to, [this](const Znode& node) { return conflict(node.path.mode, request_.mode); });
    if (found == to) return std::nullopt;
    return Watch{found->path, found->client};
  };
  const ReaderWatches watches = request_.mode == Mode::read ? config.reader_watches : ReaderWatches::nearest;
  if (watches == ReaderWatches::earliest) return first_conflict(queue.begin(), own);
  const auto end = watches == ReaderWatches::last ? queue.end() : own;
  return first_conflict(std::make_reverse_iterator(end), queue.rend());
}

}  // namespace locksim::zookeeper
