#include "protocols/zookeeper/server.hpp"

#include <utility>

#include "protocols/operations.hpp"
#include "protocols/zookeeper/facts.hpp"
#include "protocols/zookeeper/front_end.hpp"
#include "protocols/zookeeper/primary.hpp"

namespace locksim::zookeeper {
namespace {

constexpr unsigned server_id_bits = 7;

zab::Config peer_config(const Config& config, NodeId id) {
  zab::Config result = config.ensemble;
  result.self = id;
  return result;
}

facts::ClaimAdded claim(const Znode& node, bool recovered) {
  return {node.path.lock, node.client, node.stat.ephemeral_owner, node.place, node.path.mode, recovered};
}

void state_change(sim::Context& context, const Request& txn, const Znode& node, bool recovered) {
  using Why = facts::ClaimRemoved::Why;
  if (txn.op == Op::create) return context.emit(claim(node, recovered));
  if (txn.op == Op::set_data) {
    return context.emit(facts::ClaimUpdated{node.path.lock, node.client, node.count, node.version});
  }
  facts::ClaimRemoved removed{node.path.lock, node.client,    node.stat.ephemeral_owner,
                              node.place,     node.path.mode, Why::lease_ended};
  if (txn.op == Op::remove) {
    removed.why = txn.client == node.client ? Why::released : Why::deleted_by_another;
    if (txn.client == NodeId::none) removed.why = Why::deleted_by_operator;
    removed.by = txn.client;
  }
  context.emit(removed);
}

struct State {
  const Config* config;
  zab::Peer peer;
  DataTree tree;
  DataTree::Changes changes{};
  FrontEnd front_end{};
  std::optional<Primary> primary{};
  std::vector<SessionId> touched{};  // On a learner, since the leader's last PING.
  std::uint64_t last_session_number = 0;
};

// The server at work on one event. It joins its clients, its tree and the leader's duties to Zab.
class Turn final : public zab::SimulatedHost {
 public:
  Turn(sim::Context& context, State& state) : SimulatedHost(context), s_(state) {}

  void on_connect(ConnectionId connection, NodeId client, const ConnectRequest& request) {
    if (!s_.peer.serving()) return close(connection);
    if (request.last_zxid_seen > s_.tree.last_zxid()) {
      context().emit(ClientRefused{client, request.last_zxid_seen, s_.tree.last_zxid()});
      return close(connection);
    }
    const SessionId session = request.session != 0 ? request.session : next_session_id();
    s_.front_end.attach(context(), connection, client, session);
    if (request.session == 0) {
      const auto timeout = static_cast<std::int32_t>(s_.config->negotiate(request.timeout) / 1ms);
      on_request(connection,
                 {.op = Op::create_session, .session = session, .client = client, .value = timeout});
    } else if (s_.primary) {
      const bool valid = s_.primary->revalidate(context(), ConnectionId::none, session);
      s_.front_end.on_revalidated(context(), {session, connection, valid});
    } else {
      s_.peer.send_to_leader(*this, Revalidate{session, connection, std::nullopt});
    }
  }

  void on_request(ConnectionId connection, const Request& request) {
    // The leader answers its own clients' sync as it would a read.
    const bool for_leader = is_write(request.op) || (request.op == Op::sync && !s_.primary);
    if (!s_.front_end.submit(context(), s_.tree, connection, request, for_leader)) return;
    if (s_.primary) {
      s_.primary->touch(context(), request.session);
      if (for_leader) s_.primary->write(*this, s_.peer, ConnectionId::none, request);
    } else {
      s_.touched.push_back(request.session);
      if (for_leader) s_.peer.send_to_leader(*this, Forwarded{request});
    }
  }

  void deliver(const zab::Entry& entry, bool recovered) override {
    const Request& txn = *entry.txn.view().get_if<Request>();
    s_.tree.apply(txn, entry.zxid, s_.changes);
    for (const Znode& node : s_.changes) state_change(context(), txn, node, recovered);
    s_.front_end.on_applied(context(), s_.tree, txn, s_.changes);
    if (s_.primary) s_.primary->on_committed(context(), entry.zxid);
  }

  zab::Image image() const override { return std::make_shared<const DataTree>(s_.tree); }
  std::size_t image_size() const override { return s_.tree.size(); }

  void restore(const zab::Image& image) override {
    if (s_.tree.last_zxid() != 0) context().emit(facts::ClaimsCleared{});
    s_.tree = image ? *static_cast<const DataTree*>(image.get())
                    : DataTree(s_.config->parent, s_.config->first_sequence);
    s_.tree.for_each_znode([this](const Znode& node) { context().emit(claim(node, true)); });
  }

  void start_serving(bool leading) override {
    if (leading) s_.primary.emplace(context(), *s_.config, s_.tree);
  }

  void stop_serving() override {
    if (s_.primary) s_.primary->stop(context());
    s_.primary.reset();
    s_.touched.clear();
    s_.front_end.close_all(context());
  }

  Duration leave_time() override { return s_.config->leave_time.draw(context().random()); }
  Duration vote_time() override { return s_.config->vote_time.draw(context().random()); }

  Duration lead_time() override {
    // The election that founds the ensemble is part of the boot, which no run measures.
    return s_.peer.log().accepted_epoch() == 0 ? 0s : s_.config->lead_time.draw(context().random());
  }

  sim::Payload answer_ping() override {
    if (s_.touched.empty()) return zab::Ping{};
    std::sort(s_.touched.begin(), s_.touched.end());
    Touches touches{{s_.touched.begin(), std::unique(s_.touched.begin(), s_.touched.end())}};
    s_.touched.clear();
    return touches;
  }

  void from_leader(sim::View message) override {
    if (const auto* synced = message.get_if<Synced>()) {
      s_.front_end.on_synced(context(), s_.tree, *synced);
    } else if (const auto* answer = message.get_if<Revalidate>()) {
      s_.front_end.on_revalidated(context(), *answer);
    }
  }

  void from_learner(ConnectionId link, sim::View message) override {
    Primary& primary = s_.primary.value();
    if (const auto* request = message.get_if<Forwarded>()) {
      if (request->op == Op::sync) {
        primary.sync(context(), s_.peer, link, *request);
      } else {
        s_.front_end.on_forwarded(*request);
        primary.write(*this, s_.peer, link, *request);
      }
    } else if (const auto* touches = message.get_if<Touches>()) {
      for (const SessionId session : touches->sessions) primary.touch(context(), session);
    } else if (const auto* question = message.get_if<Revalidate>()) {
      const bool valid = primary.revalidate(context(), link, question->session);
      send(link, Revalidate{question->session, question->connection, valid});
    }
  }

 private:
  // As in ZooKeeper, the clock and the server's id keep it unique across restarts with no help from the disk.
  SessionId next_session_id() {
    const auto clock = static_cast<std::uint64_t>(now().time_since_epoch() / 1us);
    s_.last_session_number = std::max(s_.last_session_number + 1, clock);
    return s_.last_session_number << server_id_bits | sim::index(context().self());
  }

  State& s_;
};

class Server : public sim::Copyable<Server> {
 public:
  Server(const Config& config, NodeId id)
      : state_{&config, zab::Peer(peer_config(config, id)), DataTree(config.parent, config.first_sequence)} {}

  void on_start(sim::Context& context) override {
    Turn turn(context, state_);
    context.listen(client_port);
    state_.peer.on_start(turn);
  }

  void on_message(sim::Context& context, ConnectionId connection, NodeId from, sim::View message) override {
    Turn turn(context, state_);
    if (sim::index(from) < state_.config->ensemble.peers()) {
      state_.peer.on_message(turn, connection, from, message);
    } else if (const Request* request = from_wire(message)) {
      turn.on_request(connection, *request);
    } else if (const auto* connect = message.get_if<ConnectRequest>()) {
      turn.on_connect(connection, from, *connect);
    } else if (const auto* watches = message.get_if<SetWatches>()) {
      state_.front_end.set_watches(context, state_.tree, connection, *watches);
    }
  }

  void on_timer(sim::Context& context, sim::View tag) override {
    Turn turn(context, state_);
    if (const auto* order = tag.get_if<protocols::Order>()) {
      if (state_.primary) state_.primary->delete_nodes(turn, state_.peer, order->subject);
      return;
    }
    if (state_.primary && state_.primary->on_timer(turn, state_.peer, tag)) return;
    state_.peer.on_timer(turn, tag);
  }

  void on_connected(sim::Context& context, ConnectionId connection) override {
    Turn turn(context, state_);
    state_.peer.on_connected(turn, connection);
  }

  void on_accepted(sim::Context& context, ConnectionId connection, NodeId from, sim::Port port) override {
    Turn turn(context, state_);
    state_.peer.on_accepted(turn, connection, from, port);
  }

  void on_closed(sim::Context& context, ConnectionId connection, sim::CloseReason /*reason*/) override {
    // A closed socket does not end a session.
    if (state_.front_end.on_closed(connection)) return;
    Turn turn(context, state_);
    state_.peer.on_closed(turn, connection);
  }

  void on_synced(sim::Context& context, sim::View tag) override {
    Turn turn(context, state_);
    state_.peer.on_synced(turn, tag);
  }

  void on_signal(sim::Context& context, sim::View signal) override {
    protocols::defer_order(context, signal);
  }

  void describe(Fields& out) const override {
    state_.peer.describe(out);
    state_.tree.describe(out);
    state_.front_end.describe(out);
    if (state_.primary) state_.primary->describe(out);
  }

 private:
  State state_;
};

}  // namespace

std::unique_ptr<sim::Process> make_server(const Config& config, NodeId id) {
  return std::make_unique<Server>(config, id);
}

}  // namespace locksim::zookeeper
