#pragma once

#include <deque>
#include <map>
#include <set>

#include "protocols/zookeeper/data_tree.hpp"
#include "sim/id_map.hpp"
#include "sim/process.hpp"

namespace locksim::zookeeper {

// One server's clients: their connections, their requests in order, and their watches.
// Reads are answered from the server's own tree, however stale, but wait behind the session's earlier writes.
class FrontEnd {
 public:
  // Takes over the session from any earlier connection to this server.
  void attach(sim::Context& context, ConnectionId connection, NodeId client, SessionId session);
  // Says whether it was a client's connection.
  bool on_closed(ConnectionId connection);
  void close_all(sim::Context& context);
  void on_revalidated(sim::Context& context, const Revalidate& answer);

  // The caller passes those that `await_leader` on to the leader. False if the connection is not the
  // session's.
  bool submit(sim::Context& context, const DataTree& tree, ConnectionId connection, const Request& request,
              bool await_leader);
  // The leader queues a write that a learner forwards like its own clients', though it answers nobody. If the
  // session moves here, its reads wait for that write.
  void on_forwarded(const Request& request);
  void set_watches(sim::Context& context, const DataTree& tree, ConnectionId connection,
                   const SetWatches& request);
  // Watches fire before any reply can show the change.
  void on_applied(sim::Context& context, const DataTree& tree, const Request& txn,
                  const DataTree::Changes& changes);
  void on_synced(sim::Context& context, const DataTree& tree, const Synced& answer);

  void describe(Fields& out) const;

 private:
  struct Queued {
    Request request;
    ConnectionId connection = ConnectionId::none;
    bool await_leader = false;
  };
  // It outlives its connection for as long as it has requests queued.
  struct Attachment {
    NodeId client = NodeId::none;
    ConnectionId connection = ConnectionId::none;
    std::deque<Queued> queue;
    std::vector<Path> watches;
  };
  using Attachments = sim::IdMap<SessionId, Attachment>;

  void complete(sim::Context& context, const DataTree& tree, const Request& result);
  void answer(sim::Context& context, const DataTree& tree, Attachment& attachment, const Request& request);
  void watch(SessionId session, Attachment& attachment, const Path& path);
  void trigger(sim::Context& context, const WatchEvent& event);
  void disconnect(sim::Context& context, SessionId session, Attachment& attachment);
  void forget_connection(SessionId session, Attachment& attachment);
  void forget_if_idle(Attachments::iterator attachment);

  Attachments attachments_;
  std::map<ConnectionId, SessionId> sessions_;
  std::set<std::pair<Path, SessionId>> watches_;
};

}  // namespace locksim::zookeeper
