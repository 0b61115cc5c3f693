#pragma once

#include <vector>

#include "protocols/etcd/member.hpp"
#include "protocols/etcd/renewals.hpp"
#include "protocols/etcd/revoker.hpp"
#include "protocols/etcd/transport.hpp"
#include "protocols/etcd/wal.hpp"
#include "protocols/etcd/watches.hpp"
#include "protocols/operations.hpp"

namespace locksim::etcd {

// One etcd member. A single loop gives Raft its ticks, writes the log and sends Raft's messages. While it
// waits for the disk, Raft still takes messages in, but its time stands still and nothing comes out; leases
// run on.
class Server final : public sim::Copyable<Server> {
 public:
  Server(const Config& config, NodeId self);

  void on_start(sim::Context& context) override;
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_connected(sim::Context& context, sim::ConnectionId connection) override;
  void on_accepted(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::Port port) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void on_synced(sim::Context& context, sim::View tag) override;
  void on_signal(sim::Context& context, sim::View signal) override {
    protocols::defer_order(context, signal);
  }
  void describe(Fields& out) const override;

 private:
  // server.cpp
  void boot(sim::Context& context);
  void adjust_ticks(sim::Context& context, Duration waited);
  void tick(sim::Context& context);
  void serve(sim::Context& context, sim::ConnectionId connection, NodeId client, sim::View request);
  void serve_finished_reads(sim::Context& context);
  void answer(sim::Context& context, const Command& command, const Proposals::Caller& caller,
              Response response);

  // ready_loop.cpp
  void run(sim::Context& context);
  void begin_ready(sim::Context& context);
  void finish_ready(sim::Context& context);
  void announce(sim::Context& context);
  void update_leader(sim::Context& context);
  void send_messages(sim::Context& context);

  // apply.cpp
  void apply_committed(sim::Context& context);
  void apply(sim::Context& context, const raft::Entry& entry);
  void publish(sim::Context& context, const Store::Change& change);
  void load(sim::Context& context, Store store);
  void state_committed(sim::Context& context) const;

  // operations.cpp
  bool on_operator_timer(sim::Context& context, sim::View tag);
  void obey(sim::Context& context, const protocols::Order& order);
  void shut_down(sim::Context& context);
  NodeId hand_over(sim::Context& context);
  void delete_keys(sim::Context& context, NodeId client);
  bool needs_backend(sim::View message) const;
  void unblock_backend(sim::Context& context);

  Member member_;
  Transport transport_;
  Wal wal_;
  Watches watches_;
  Renewals renewals_;
  Revoker revoker_;

  raft::Ready ready_;
  bool syncing_ = false;
  bool tick_waiting_ = false;
  raft::Index snapshot_index_ = 0;
  std::vector<Store::Change> changes_;

  // It greets clients only once an entry of its own has committed, which shows that it has caught up.
  bool serving_ = false;
  std::vector<sim::ConnectionId> ungreeted_, clients_;
  bool booted_ = false, stopping_ = false;

  // While the backend is being defragmented nothing is applied, and whatever needs it waits.
  struct Blocked {
    sim::ConnectionId connection{};
    NodeId from = NodeId::none;
    sim::Payload message;
  };
  int defrags_ = 0;
  std::vector<Blocked> blocked_;
  bool snapshot_waiting_ = false;
};

}  // namespace locksim::etcd
