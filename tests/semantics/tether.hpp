#pragma once

// A lock with no deadline, which lasts as long as its client's connection. Waiters queue on the primary, s1.
// The standby, s2, takes over with no locks when its connection to the primary is reset.

#include <array>
#include <vector>

#include "protocols/facts.hpp"
#include "protocols/protocol.hpp"

namespace locksim::tether {

using protocols::Outcome;
using sim::ConnectionId;
using sim::Context;

inline constexpr Setting silence{"tether.silence", Setting::Type::duration, "2h", "",
                                 "The server closes a connection that has been silent this long."};
inline constexpr std::array settings{&silence};

struct Lock {
  static constexpr std::string_view kind = "Lock";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
  LeaseId lease = 0;
};
struct Unlock {
  static constexpr std::string_view kind = "Unlock";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
};
struct Locked {
  static constexpr std::string_view kind = "Locked";
};
struct Ping {
  static constexpr std::string_view kind = "Ping";
};

class Server : public sim::Copyable<Server> {
 public:
  explicit Server(Duration limit) : limit_(limit) {}

  void on_start(Context& context) override {
    context.emit(facts::Serving{});
    if (context.self() == sim::node_id(0)) return lead(context);
    context.set_timer(1ms, Lock{});
  }
  void on_timer(Context& context, sim::View tag) override {
    if (tag.is<Lock>()) {
      primary_ = context.connect(sim::node_id(0), 0);
      return;
    }
    for (Entry entry : std::vector(queue_)) {
      if (context.monotonic() - entry.heard < limit_) continue;
      context.emit(facts::LeaseExpired{"connection", entry.client, entry.lease});
      remove(context, entry.connection, facts::ClaimRemoved::Why::lease_ended);
      context.close(entry.connection);
    }
  }
  void on_message(Context& context, ConnectionId connection, NodeId from, sim::View message) override {
    if (const auto* lock = message.get_if<Lock>()) {
      queue_.push_back({connection, from, lock->lease, ++order_, {}});
      context.emit(facts::ClaimAdded{.client = from, .lease = lock->lease, .order = order_});
      if (queue_.size() == 1) context.send(connection, Locked{});
    }
    if (message.is<Unlock>()) remove(context, connection, facts::ClaimRemoved::Why::released);
    for (Entry& entry : queue_) {
      if (entry.connection == connection) entry.heard = context.monotonic();
    }
  }
  void on_closed(Context& context, ConnectionId connection, sim::CloseReason reason) override {
    if (connection != primary_) return remove(context, connection, facts::ClaimRemoved::Why::lease_ended);
    if (reason == sim::CloseReason::reset) return lead(context);
    context.set_timer(100ms, Lock{});
  }

 private:
  struct Entry {
    ConnectionId connection;
    NodeId client;
    LeaseId lease;
    std::int64_t order;
    MonotonicTime heard;
  };

  static void lead(Context& context) {
    context.listen(0);
    context.set_ticker(1s, 1s, Ping{});
    context.emit(facts::LeaderElected{"timeline", static_cast<std::int64_t>(sim::index(context.self())) + 1});
  }
  void remove(Context& context, ConnectionId connection, facts::ClaimRemoved::Why why) {
    const auto found = std::ranges::find(queue_, connection, &Entry::connection);
    if (found == queue_.end()) return;
    context.emit(facts::ClaimRemoved{
        .client = found->client, .lease = found->lease, .order = found->order, .why = why});
    const bool held = found == queue_.begin();
    queue_.erase(found);
    if (held && !queue_.empty()) context.send(queue_.front().connection, Locked{});
  }

  Duration limit_;
  ConnectionId primary_ = ConnectionId::none;
  std::vector<Entry> queue_;
  std::int64_t order_ = 0;
};

class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  void on_start(Context& context) override {
    context.set_ticker(1s, 1s, Ping{});
    report(Outcome::Kind::ready);
  }
  void acquire(Context& context, const protocols::Request& /*request*/) override {
    wants_ = true;
    ask(context);
  }
  void on_timer(Context& context, sim::View /*tag*/) override {
    if (wants_ && connection_ == ConnectionId::none) return ask(context);
    context.send(connection_, Ping{});
  }
  void on_message(Context& /*context*/, ConnectionId /*connection*/, NodeId /*from*/,
                  sim::View /*message*/) override {
    wants_ = false;
    holds_ = true;
    report(Outcome::Kind::acquired, LockId{}, Mode::write, {.lease = lease_});
  }
  void on_closed(Context& /*context*/, ConnectionId /*connection*/, sim::CloseReason reason) override {
    connection_ = ConnectionId::none;
    if (reason == sim::CloseReason::refused) server_ = 1 - server_;
    if (std::exchange(holds_, false)) report(Outcome::Kind::lost, LockId{});
  }
  void abandon(Context& context, LockId /*lock*/, bool /*clean_up*/) override {
    wants_ = false;
    context.close(connection_);
  }
  void release(Context& context, LockId lock, Mode mode) override {
    if (std::exchange(holds_, false)) context.send(connection_, Unlock{});
    report(Outcome::Kind::released, lock, mode);
  }
  bool holds(const Context& /*context*/, LockId /*lock*/, Mode /*mode*/) const override { return holds_; }
  void background_write(Context& /*context*/) override {}

 private:
  void ask(Context& context) {
    if (connection_ == ConnectionId::none) {
      connection_ = context.connect(sim::node_id(server_), 0);
      lease_ = context.random()();
    }
    context.send(connection_, Lock{lease_});
  }

  ConnectionId connection_ = ConnectionId::none;
  int server_ = 0;
  LeaseId lease_ = 0;
  bool wants_ = false, holds_ = false;
};

class Service : public protocols::Service {
 public:
  explicit Service(Duration limit) : limit_(limit) {}

  std::unique_ptr<sim::Process> make_server(NodeId /*id*/) const override {
    return std::make_unique<Server>(limit_);
  }
  std::unique_ptr<protocols::LockClient> make_client(
      const protocols::ClientOptions& /*options*/) const override {
    return std::make_unique<Client>();
  }
  protocols::Features features() const override { return {}; }
  protocols::Periods periods(Duration /*ttl*/) const override { return {.server = 1s}; }
  void declare(protocols::Semantics& semantics) const override {
    semantics.sessions = semantics.queue = true;
    semantics.expiry = protocols::Semantics::Expiry::connection;
    semantics.words = {.lease = "connection", .claim = "latch"};
    semantics.remedies = {{.set = {{&silence, "5s"}}, .against = {"vanished_holder", "open_connection"}}};
  }

 private:
  Duration limit_;
};

inline std::shared_ptr<const protocols::Service> configure(const Table& table,
                                                           const protocols::Cluster& /*cluster*/) {
  return std::make_shared<Service>(table.duration(silence));
}

inline constexpr protocols::Protocol protocol{"tether", "Tether", protocols::Structure::primary,
                                              2,        settings, configure};

}  // namespace locksim::tether
