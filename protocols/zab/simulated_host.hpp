#pragma once

#include "protocols/zab/host.hpp"
#include "sim/process.hpp"

namespace locksim::zab {

// The machine half of a host, for a peer inside a simulated process.
class SimulatedHost : public Host {
 public:
  explicit SimulatedHost(sim::Context& context) : context_(&context) {}

  sim::Context& context() const { return *context_; }

  MonotonicTime now() const final { return context_->monotonic(); }
  sim::TimerId set_timer(Duration delay, sim::Tag tag) final {
    return context_->set_timer(delay, std::move(tag));
  }
  void cancel(sim::TimerId& timer) final { context_->cancel(timer); }
  void listen(sim::Port port) final { context_->listen(port); }
  void stop_listening(sim::Port port) final { context_->stop_listening(port); }
  ConnectionId connect(NodeId peer, sim::Port port) final { return context_->connect(peer, port); }
  void send(ConnectionId connection, sim::Payload message) final {
    context_->send(connection, std::move(message));
  }
  void close(ConnectionId& connection) final { context_->close(connection); }
  void append(sim::Payload record) final { context_->append(std::move(record)); }
  void append_checkpoint(sim::Payload record) final { context_->append_checkpoint(std::move(record)); }
  void sync(sim::Tag tag) final { context_->sync(std::move(tag)); }
  std::span<const sim::Payload> stored() const final { return context_->stored(); }
  void state(const Fact& fact) final {
    std::visit([this](const auto& each) { context_->emit(each); }, fact);
  }
  void exit() final { context_->exit(supervisor_delay); }

 private:
  static constexpr Duration supervisor_delay = 1s;

  sim::Context* context_;
};

}  // namespace locksim::zab
