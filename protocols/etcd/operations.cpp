// What an operator asks of a member: SIGTERM, move-leader, del, lease revoke and defrag.

#include <utility>
#include <vector>

#include "protocols/etcd/facts.hpp"
#include "protocols/etcd/server.hpp"

namespace locksim::etcd {
namespace {

using protocols::OrderRefused;

struct AwaitHandover {
  static constexpr std::string_view kind = "AwaitHandover";
  NodeId to = NodeId::none;
  MonotonicTime deadline;
};

}  // namespace

bool Server::on_operator_timer(sim::Context& context, sim::View tag) {
  if (const auto* order = tag.get_if<protocols::Order>()) {
    obey(context, *order);
    return true;
  }
  const auto* handover = tag.get_if<AwaitHandover>();
  if (handover == nullptr) return false;
  if (member_.leader == handover->to || context.monotonic() >= handover->deadline) {
    context.exit();
  } else {
    context.set_timer(member_.config.heartbeat, *handover);
  }
  return true;
}

void Server::obey(sim::Context& context, const protocols::Order& order) {
  using protocols::Operation;
  switch (order.operation) {
    case Operation::stop:
      return shut_down(context);
    case Operation::transfer_leader:
      if (order.subject != member_.self) return;
      if (!member_.leads()) return context.emit(OrderRefused{"it does not lead"});
      if (hand_over(context) == NodeId::none) context.emit(OrderRefused{"no peer is connected"});
      return;
    case Operation::delete_lock:
      if (member_.leads()) delete_keys(context, order.subject);
      return;
    case Operation::defrag:
      defrags_ += order.ends ? -1 : 1;
      if (defrags_ == 0 && order.ends) unblock_backend(context);
      return;
    case Operation::evict:
      return;
  }
}

// Clients go first, and leadership last.
void Server::shut_down(sim::Context& context) {
  if (std::exchange(stopping_, true)) return;
  if (!booted_) return context.exit();
  context.stop_listening(client_port);
  for (sim::ConnectionId connection : std::vector(clients_)) {
    on_closed(context, connection, sim::CloseReason::closed);
    context.close(connection);
  }
  const NodeId successor = member_.leads() ? hand_over(context) : NodeId::none;
  if (successor == NodeId::none) return context.exit();
  context.set_timer(member_.config.heartbeat,
                    AwaitHandover{successor, context.monotonic() + member_.config.request_timeout()});
}

NodeId Server::hand_over(sim::Context& context) {
  const NodeId successor = transport_.longest_connected();
  if (successor == NodeId::none) return successor;
  context.emit(HandingOver{successor});
  member_.raft.transfer_leadership(successor);
  return successor;
}

void Server::delete_keys(sim::Context& context, NodeId client) {
  if (member_.raft.transferring()) return context.emit(OrderRefused{text(Error::proposal_dropped)});
  const bool revokes = member_.config.deletion == Deletion::lease;
  for (const std::vector<Store::Key>& queue : member_.store.queues()) {
    for (const Store::Key& key : queue) {
      if (key.client != client) continue;
      if (revokes) context.emit(RevokeOrdered{client, key.name.lease});
      const Command command{.op = revokes ? Command::Op::remove_lease : Command::Op::remove,
                            .subject = static_cast<std::uint32_t>(key.name.lock),
                            .lease = key.name.lease};
      member_.proposals.propose(context, member_.raft, command, {});
    }
  }
  for (const auto& [lock, record] : member_.store.records()) {
    if (node_of(record.holder) != client) continue;
    const Command command{.op = Command::Op::delete_record, .subject = static_cast<std::uint32_t>(lock)};
    member_.proposals.propose(context, member_.raft, command, {});
  }
}

// Reads and watches need the backend, and so does the revision in the header of a keep-alive's reply. The
// leader answers a relayed keep-alive only once it has applied all that is committed. Writes go to Raft.
bool Server::needs_backend(sim::View message) const {
  if (defrags_ <= 0) return false;
  if (message.is<RenewRelay>()) return member_.store.applied().index < ready_.hard.commit;
  return message.visit<Range, WatchCreate, WatchCancel, LeaseKeepAlive>([](const auto&) {});
}

void Server::unblock_backend(sim::Context& context) {
  if (!booted_) return;
  if (std::exchange(snapshot_waiting_, false)) {
    finish_ready(context);
  } else if (!syncing_) {
    apply_committed(context);
  }
  for (const Blocked& call : std::exchange(blocked_, {}))
    serve(context, call.connection, call.from, call.message.view());
}

}  // namespace locksim::etcd
