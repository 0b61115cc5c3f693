#pragma once

// A lock whose clients expire each other. They compare and swap one record on s1, through the gateway s2. A
// waiter takes the record over once it has seen no change for a TTL, by its own clock.

#include <array>
#include <map>

#include "protocols/facts.hpp"
#include "protocols/protocol.hpp"

namespace locksim::vigil {

using protocols::Outcome;
using sim::ConnectionId;
using sim::Context;

inline constexpr NodeId store = sim::node_id(0), gateway = sim::node_id(1);

struct Record {
  NodeId holder = NodeId::none;
  LeaseId lease = 0;
  std::int64_t version = 0;
  NodeId asker = NodeId::none;
};
struct Get : Record {
  static constexpr std::string_view kind = "Get";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
};
struct Swap : Record {
  static constexpr std::string_view kind = "Swap";
  static constexpr sim::Traffic traffic = sim::Traffic::renewal;
};
struct Current : Record {
  static constexpr std::string_view kind = "Current";
};
struct Poll {
  static constexpr std::string_view kind = "Poll";
};

class Store : public sim::Copyable<Store> {
 public:
  void on_start(Context& context) override {
    context.listen(0);
    context.emit(facts::Serving{});
    context.emit(facts::LeaderElected{.term = 1});
  }
  void on_message(Context& context, ConnectionId connection, NodeId /*from*/, sim::View message) override {
    const auto* swap = message.get_if<Swap>();
    record_.asker = swap != nullptr ? swap->asker : message.get_if<Get>()->asker;
    if (swap != nullptr && swap->version == record_.version) {
      using Why = facts::ClaimRemoved::Why;
      if (swap->lease != record_.lease && record_.holder != NodeId::none) {
        context.emit(
            facts::ClaimRemoved{.client = record_.holder,
                                .lease = record_.lease,
                                .why = swap->holder == NodeId::none ? Why::released : Why::lease_ended,
                                .by = swap->asker});
      }
      if (swap->lease != record_.lease && swap->holder != NodeId::none)
        context.emit(facts::ClaimAdded{.client = swap->holder, .lease = swap->lease});
      record_ = {swap->holder, swap->lease, swap->version + 1, swap->asker};
    }
    context.send(connection, Current{record_});
  }

 private:
  Record record_;
};

class Gateway : public sim::Copyable<Gateway> {
 public:
  void on_start(Context& context) override {
    context.listen(0);
    context.emit(facts::Serving{});
  }
  void on_message(Context& context, ConnectionId connection, NodeId from, sim::View message) override {
    if (const auto* reply = message.get_if<Current>()) return context.send(clients_[reply->asker], *reply);
    clients_[from] = connection;
    if (store_ == ConnectionId::none) store_ = context.connect(store, 0);
    context.send(store_, sim::Payload(message));
  }

 private:
  ConnectionId store_ = ConnectionId::none;
  std::map<NodeId, ConnectionId> clients_;
};

class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  explicit Client(Duration ttl) : ttl_(ttl) {}

  void on_start(Context& context) override {
    identity_ = context.random()();
    context.set_ticker(2s, 2s, Poll{});
    report(Outcome::Kind::ready);
  }
  void acquire(Context& context, const protocols::Request& /*request*/) override {
    wants_ = true;
    on_timer(context, {});
  }
  void on_timer(Context& context, sim::View /*tag*/) override {
    if (holds_) return swap(context, context.self(), identity_);
    if (wants_) send(context, Get{{.asker = context.self()}});
  }
  void on_message(Context& context, ConnectionId /*connection*/, NodeId /*from*/,
                  sim::View message) override {
    const Record before = std::exchange(seen_, *message.get_if<Current>());
    if (seen_.lease == identity_) {
      const MonotonicTime deadline = context.monotonic() + ttl_ * 4 / 5;
      if (holds_) context.emit(facts::DeadlineMoved{identity_, deadline});
      if (!std::exchange(wants_, false)) return;
      holds_ = true;
      return report(Outcome::Kind::acquired, LockId{}, Mode::write, {{}, identity_, deadline});
    }
    if (std::exchange(holds_, false)) report(Outcome::Kind::lost, LockId{});
    if (!wants_) return;
    if (seen_.holder != NodeId::none) {
      if (seen_.version != before.version) {
        using Why = facts::LeaseRenewed::Why;
        changed_ = context.monotonic();
        context.emit(facts::LeaseRenewed{"tenure", seen_.holder,
                                         seen_.lease == before.lease ? Why::renewed : Why::granted,
                                         seen_.lease, ttl_});
      }
      if (context.monotonic() < changed_ + ttl_) return;
      context.emit(facts::LeaseExpired{"tenure", seen_.holder, seen_.lease});
    }
    swap(context, context.self(), identity_);
  }
  void on_closed(Context& /*context*/, ConnectionId /*connection*/, sim::CloseReason /*reason*/) override {
    connection_ = ConnectionId::none;
  }
  void abandon(Context& /*context*/, LockId /*lock*/, bool /*clean_up*/) override { wants_ = false; }
  void release(Context& context, LockId lock, Mode mode) override {
    if (std::exchange(holds_, false)) swap(context, NodeId::none, 0);
    report(Outcome::Kind::released, lock, mode);
  }
  bool holds(const Context& /*context*/, LockId /*lock*/, Mode /*mode*/) const override { return holds_; }
  void background_write(Context& /*context*/) override {}

 private:
  void swap(Context& context, NodeId holder, LeaseId lease) {
    send(context, Swap{{holder, lease, seen_.version, context.self()}});
  }
  void send(Context& context, sim::Payload message) {
    if (connection_ == ConnectionId::none) {
      connection_ = context.connect(gateway, 0);
      context.emit(facts::Attached{gateway});
    }
    context.send(connection_, std::move(message));
  }

  Duration ttl_;
  LeaseId identity_ = 0;
  ConnectionId connection_ = ConnectionId::none;
  Record seen_;
  MonotonicTime changed_;
  bool wants_ = false, holds_ = false;
};

class Service : public protocols::Service {
 public:
  int observers() const override { return 1; }
  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    if (id == store) return std::make_unique<Store>();
    return std::make_unique<Gateway>();
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Client>(options.ttl);
  }
  protocols::Features features() const override { return {.renewal = true}; }
  protocols::Periods periods(Duration /*ttl*/) const override { return {.renewal = 2s}; }
  void declare(protocols::Semantics& semantics) const override {
    semantics.queue = false;
    semantics.gateways = true;
    semantics.expiry = protocols::Semantics::Expiry::rivals;
    semantics.words = {.lease = "tenure", .claim = "record", .validity = "deadline", .observer = "gateway"};
  }
};

inline std::shared_ptr<const protocols::Service> configure(const Table& /*table*/,
                                                           const protocols::Cluster& /*cluster*/) {
  return std::make_shared<Service>();
}

inline constexpr protocols::Protocol protocol{"vigil", "Vigil", protocols::Structure::consensus,
                                              1,       {},      configure};

}  // namespace locksim::vigil
