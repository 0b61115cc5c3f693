#pragma once

#include <map>
#include <vector>

#include "protocols/etcd/channel.hpp"
#include "protocols/kubernetes/messages.hpp"
#include "protocols/operations.hpp"

namespace locksim::kubernetes {

// kube-apiserver, as far as Leases go. A get is a linearizable read of etcd, and an update is a transaction
// on the key's revision. It expires nothing, and does not care who writes.
class ApiServer final : public sim::Copyable<ApiServer> {
 public:
  // `member` is its only endpoint, if `etcd` says that it has one.
  ApiServer(const etcd::Config& etcd, NodeId member);

  void on_start(sim::Context& context) override { channel_.start(context); }
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  void on_timer(sim::Context& context, sim::View tag) override;
  void on_accepted(sim::Context& context, sim::ConnectionId connection, NodeId from, sim::Port port) override;
  void on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) override;
  void on_signal(sim::Context& context, sim::View signal) override {
    protocols::defer_order(context, signal);
  }
  void describe(Fields& out) const override;

 private:
  enum class Verb : std::uint8_t { get, update, renew };
  struct Pending {
    Verb verb = Verb::get;
    Call request;
    sim::ConnectionId connection{};
    NodeId client = NodeId::none;
    MonotonicTime deadline;
    sim::TimerId timer{};
  };

  void serve(sim::Context& context, sim::ConnectionId connection, NodeId client, sim::View message);
  void forward(sim::Context& context, Pending pending, Duration delay = 0s);
  std::optional<Pending> take(sim::Context& context, CallId call);
  void on_etcd(sim::Context& context, sim::View message);
  void on_failure(sim::Context& context, CallId call);
  static void answer(sim::Context& context, const Pending& pending, Status status, const Record& record = {});
  void obey(sim::Context& context, const protocols::Order& order);
  void drain(sim::Context& context);

  etcd::Channel channel_;
  std::size_t members_;
  std::map<CallId, Pending> pending_;  // By the call to etcd.
  std::vector<sim::ConnectionId> clients_;
  bool serving_ = false, stopping_ = false;
};

}  // namespace locksim::kubernetes
