// 1. The client sends Take, and sends it again every lockd.retry until it is granted.
// 2. The server grants a lock that is free or whose lease has run out. Nothing renews a lease.
// 3. The client sends Give.
// A restart makes the server forget its leases, unless it then refuses everyone for lockd.grace.
#include "lockd.hpp"

#include <array>
#include <map>

#include "protocols/facts.hpp"

namespace lockd {
namespace {

using namespace locksim;
using protocols::Outcome;
using sim::ConnectionId;
using sim::Context;

constexpr Setting retry{"lockd.retry", Setting::Type::duration, "100ms", "1ms..", "The wait between tries."};
constexpr Setting grace{"lockd.grace", Setting::Type::duration, "0s", "",
                        "How long a server that starts grants nothing, so that forgotten leases run out."};
constexpr std::array settings{&retry, &grace};

constexpr NodeId server_id = sim::node_id(0);
constexpr sim::Port port = 0;

struct Claim {
  LockId lock{};
  LeaseId lease = 0;
  Duration ttl{};
  MonotonicTime asked;  // By the client's clock.
  void describe(sim::Fields& out) const { out.add("lock", lock).add("lease", lease); }
};

struct Take : Claim {
  static constexpr std::string_view kind = "Take";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
};
struct Give : Claim {
  static constexpr std::string_view kind = "Give";
  static constexpr sim::Traffic traffic = sim::Traffic::request;
};
struct Taken : Claim {
  static constexpr std::string_view kind = "Taken";
};
struct Busy : Claim {
  static constexpr std::string_view kind = "Busy";
};
struct Wait {
  static constexpr std::string_view kind = "Wait";
};

class Server : public sim::Copyable<Server> {
 public:
  explicit Server(Duration grace_period) : grace_(grace_period) {}

  void on_start(Context& context) override { context.set_timer(grace_, Wait{}); }

  void on_timer(Context& context, sim::View /*tag*/) override {
    context.listen(port);
    context.state(facts::Serving{});
  }

  void on_message(Context& context, ConnectionId connection, NodeId from, sim::View message) override {
    if (const auto* take = message.get_if<Take>()) {
      context.send(connection, grant(context, from, *take) ? sim::Payload(Taken{*take}) : Busy{*take});
    } else if (const auto* give = message.get_if<Give>(); give != nullptr && owns(from, *give)) {
      remove(context, give->lock, facts::ClaimRemoved::Why::released);
    }
  }

 private:
  struct Lease {
    NodeId client;
    LeaseId id;
    MonotonicTime end;
  };

  bool owns(NodeId client, const Claim& claim) const {
    const auto found = leases_.find(claim.lock);
    return found != leases_.end() && found->second.client == client && found->second.id == claim.lease;
  }

  // The facts that it states are all that the checkers and explanations know of it.
  bool grant(Context& context, NodeId client, const Claim& claim) {
    if (const auto old = leases_.find(claim.lock);
        old != leases_.end() && old->second.end <= context.monotonic()) {
      context.state(facts::LeaseExpired{.client = old->second.client, .lease = old->second.id});
      remove(context, claim.lock, facts::ClaimRemoved::Why::lease_ended);
    }
    const bool is_free = !leases_.contains(claim.lock);
    if (!is_free && !owns(client, claim)) return false;
    leases_[claim.lock] = {client, claim.lease, context.monotonic() + claim.ttl};
    context.state(facts::LeaseRenewed{
        .client = client, .why = facts::LeaseRenewed::Why::granted, .lease = claim.lease, .ttl = claim.ttl});
    if (is_free) context.state(facts::ClaimAdded{.lock = claim.lock, .client = client, .lease = claim.lease});
    return true;
  }

  void remove(Context& context, LockId lock, facts::ClaimRemoved::Why why) {
    const Lease lease = leases_.extract(lock).mapped();
    context.state(facts::ClaimRemoved{.lock = lock, .client = lease.client, .lease = lease.id, .why = why});
  }

  Duration grace_;
  std::map<LockId, Lease> leases_;
};

class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  Client(Duration ttl, Duration retry_period) : ttl_(ttl), retry_(retry_period) {}

  void on_start(Context& /*context*/) override { report(Outcome::Kind::ready); }

  void acquire(Context& context, const protocols::Request& request) override {
    wanted_ = Claim{request.lock, context.random()(), ttl_, {}};
    try_only_ = request.try_only;
    ask(context);
    timer_ = context.set_ticker(retry_, retry_, Wait{});
  }

  void on_timer(Context& context, sim::View /*tag*/) override { ask(context); }

  void on_message(Context& context, ConnectionId /*connection*/, NodeId /*from*/,
                  sim::View message) override {
    if (const auto* taken = message.get_if<Taken>(); is_wanted(taken)) {
      stop_asking(context);
      held_[taken->lock] = *taken;
      report(Outcome::Kind::acquired, taken->lock, Mode::write, {{}, taken->lease, taken->asked + ttl_});
    } else if (const auto* busy = message.get_if<Busy>(); is_wanted(busy) && try_only_) {
      abandon(context, busy->lock, true);
      report(Outcome::Kind::busy, busy->lock);
    }
  }

  void on_closed(Context& /*context*/, ConnectionId connection, sim::CloseReason /*reason*/) override {
    if (connection != connection_) return;
    connection_ = ConnectionId::none;
    if (wanted_) report(Outcome::Kind::unavailable, wanted_->lock);
  }

  void abandon(Context& context, LockId /*lock*/, bool clean_up) override {
    if (wanted_ && clean_up) send(context, Give{*wanted_});
    stop_asking(context);
  }

  void release(Context& context, LockId lock, Mode mode) override {
    if (const auto claim = held_.extract(lock)) send(context, Give{claim.mapped()});
    report(Outcome::Kind::released, lock, mode);
  }

  bool holds(const Context& context, LockId lock, Mode /*mode*/) const override {
    const auto found = held_.find(lock);
    return found != held_.end() && context.monotonic() < found->second.asked + ttl_;
  }

  void background_write(Context& /*context*/) override {}

 private:
  bool is_wanted(const Claim* claim) const {
    return claim != nullptr && wanted_ && claim->lease == wanted_->lease;
  }

  void ask(Context& context) {
    wanted_->asked = context.monotonic();
    context.state(facts::Asked{.lock = wanted_->lock});
    send(context, Take{*wanted_});
  }

  void stop_asking(Context& context) {
    wanted_.reset();
    context.cancel(timer_);
  }

  void send(Context& context, sim::Payload message) {
    if (connection_ == ConnectionId::none) connection_ = context.connect(server_id, port);
    context.send(connection_, std::move(message));
  }

  Duration ttl_, retry_;
  ConnectionId connection_ = ConnectionId::none;
  sim::TimerId timer_ = sim::TimerId::none;
  std::optional<Claim> wanted_;
  bool try_only_ = false;
  std::map<LockId, Claim> held_;
};

class Service : public protocols::Service {
 public:
  explicit Service(const Table& table) : retry_(table.duration(retry)), grace_(table.duration(grace)) {}

  std::unique_ptr<sim::Process> make_server(NodeId /*id*/) const override {
    return std::make_unique<Server>(grace_);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Client>(options.ttl, retry_);
  }
  protocols::Features features() const override { return {}; }
  protocols::Periods periods(Duration /*ttl*/) const override { return {}; }

 private:
  Duration retry_, grace_;
};

std::shared_ptr<const protocols::Service> configure(const Table& table, const protocols::Cluster& cluster) {
  if (cluster.servers != 1) throw InputError("cluster.servers: lockd has one server");
  return std::make_shared<Service>(table);
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol lockd{"lockd", "lockd",  protocols::Structure::independent,
                                             1,       settings, configure};
  return lockd;
}

}  // namespace lockd
