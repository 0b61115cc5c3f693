#include "protocols/zookeeper/front_end.hpp"

#include "protocols/shown_rows.hpp"

namespace locksim::zookeeper {

void FrontEnd::attach(sim::Context& context, ConnectionId connection, NodeId client, SessionId session) {
  Attachment& attachment = attachments_[session];
  disconnect(context, session, attachment);
  attachment.client = client;
  attachment.connection = connection;
  sessions_.emplace(connection, session);
}

bool FrontEnd::on_closed(ConnectionId connection) {
  const auto session = sessions_.find(connection);
  if (session == sessions_.end()) return false;
  const auto attachment = attachments_.find(session->second);
  forget_connection(attachment->first, attachment->second);
  forget_if_idle(attachment);
  return true;
}

void FrontEnd::close_all(sim::Context& context) {
  for (auto& [session, attachment] : attachments_) context.close(attachment.connection);
  *this = {};
}

void FrontEnd::on_revalidated(sim::Context& context, const Revalidate& answer) {
  const auto found = attachments_.find(answer.session);
  if (found == attachments_.end() || found->second.connection != answer.connection) return;
  context.send(answer.connection, ConnectResponse{*answer.valid ? answer.session : 0});
  if (*answer.valid) return;
  disconnect(context, answer.session, found->second);
  forget_if_idle(found);
}

bool FrontEnd::submit(sim::Context& context, const DataTree& tree, ConnectionId connection,
                      const Request& request, bool await_leader) {
  const auto found = attachments_.find(request.session);
  if (found == attachments_.end() || found->second.connection != connection) return false;
  Attachment& attachment = found->second;
  if (await_leader || !attachment.queue.empty()) {
    attachment.queue.push_back({request, connection, await_leader});
  } else {
    answer(context, tree, attachment, request);
  }
  return true;
}

void FrontEnd::on_forwarded(const Request& request) {
  attachments_[request.session].queue.push_back({request, ConnectionId::none, true});
}

void FrontEnd::set_watches(sim::Context& context, const DataTree& tree, ConnectionId connection,
                           const SetWatches& request) {
  const auto found = attachments_.find(request.session);
  if (found == attachments_.end() || found->second.connection != connection) return;
  for (const Path& path : request.paths) {
    const Znode* node = tree.find(path);
    if (node == nullptr || node->mzxid > request.relative_zxid) {
      context.send(connection, WatchEvent{path, node == nullptr});
    } else {
      watch(request.session, found->second, path);
    }
  }
}

void FrontEnd::on_applied(sim::Context& context, const DataTree& tree, const Request& txn,
                          const DataTree::Changes& changes) {
  if (txn.op != Op::create) {
    for (const Znode& node : changes) trigger(context, {node.path, txn.op != Op::set_data});
  }
  if (txn.op != Op::close_session) {
    complete(context, tree, txn);
  } else if (const auto found = attachments_.find(txn.session); found != attachments_.end()) {
    // The client is not told why. It finds out when it connects again.
    disconnect(context, txn.session, found->second);
    attachments_.erase(found);
  }
}

void FrontEnd::on_synced(sim::Context& context, const DataTree& tree, const Synced& answer) {
  complete(context, tree, {.op = Op::sync, .xid = answer.xid, .session = answer.session});
}

void FrontEnd::describe(Fields& out) const {
  out.add("connections", sessions_.size()).add("watch_count", watches_.size());
  std::size_t count = 0;
  for (const auto& [path, session] : watches_) {
    if (++count > shown_rows) break;
    Fields& row = out.row("watches");
    path.describe(row);
    row.add("client", attachments_.at(session).client);
  }
  count_the_rest(out, "watches", watches_.size());
}

void FrontEnd::complete(sim::Context& context, const DataTree& tree, const Request& result) {
  const auto found = attachments_.find(result.session);
  if (found == attachments_.end()) return;
  Attachment& attachment = found->second;
  std::deque<Queued>& queue = attachment.queue;
  // The session may have sent this one through another server.
  if (queue.empty() || queue.front().request.xid != result.xid) return;
  queue.front().request.error = result.error;
  if (is_write(result.op)) queue.front().request.path = result.path;
  do {
    if (attachment.connection != ConnectionId::none && queue.front().connection == attachment.connection) {
      answer(context, tree, attachment, queue.front().request);
    }
    queue.pop_front();
  } while (!queue.empty() && !queue.front().await_leader);
  forget_if_idle(found);
}

void FrontEnd::answer(sim::Context& context, const DataTree& tree, Attachment& attachment,
                      const Request& request) {
  if (request.op == Op::ping) return context.send(attachment.connection, PingReply{});
  if (request.error == Error::session_expired || request.error == Error::session_moved) {
    return disconnect(context, request.session, attachment);
  }
  if (request.op == Op::create_session) {
    return context.send(attachment.connection, ConnectResponse{request.session});
  }

  Reply reply{request.op, request.error, request.xid, tree.last_zxid(), request.path};
  const bool reads_node = request.op == Op::exists || request.op == Op::get_data;
  if (request.op == Op::get_children || (reads_node && request.path.sequence == Path::parent)) {
    if (!tree.has_parent(request.path.lock)) reply.error = Error::no_node;
    if (request.op == Op::get_children) reply.children = tree.children(request.path.lock);
  } else if (reads_node || (request.op == Op::create && request.error == Error::ok)) {
    if (const Znode* node = tree.find(request.path)) {
      reply.stat = node->stat;
      reply.data = node->client;
      if (request.op == Op::get_data) watch(request.session, attachment, request.path);
    } else {
      reply.error = Error::no_node;
    }
  }
  context.send(attachment.connection, std::move(reply));
}

void FrontEnd::watch(SessionId session, Attachment& attachment, const Path& path) {
  if (watches_.emplace(path, session).second) attachment.watches.push_back(path);
}

void FrontEnd::trigger(sim::Context& context, const WatchEvent& event) {
  auto each = watches_.lower_bound({event.path, 0});
  for (; each != watches_.end() && each->first == event.path; each = watches_.erase(each)) {
    Attachment& attachment = attachments_.at(each->second);
    std::erase(attachment.watches, event.path);
    context.send(attachment.connection, event);
  }
}

void FrontEnd::disconnect(sim::Context& context, SessionId session, Attachment& attachment) {
  ConnectionId connection = attachment.connection;
  forget_connection(session, attachment);
  context.close(connection);
}

// Watches belong to the connection, not to the session.
void FrontEnd::forget_connection(SessionId session, Attachment& attachment) {
  for (const Path& path : attachment.watches) watches_.erase({path, session});
  attachment.watches.clear();
  sessions_.erase(attachment.connection);
  attachment.connection = ConnectionId::none;
}

void FrontEnd::forget_if_idle(Attachments::iterator attachment) {
  if (attachment->second.connection == ConnectionId::none && attachment->second.queue.empty()) {
    attachments_.erase(attachment);
  }
}

}  // namespace locksim::zookeeper
