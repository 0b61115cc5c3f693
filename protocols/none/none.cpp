#include "protocols/none/none.hpp"

#include <set>

namespace locksim::none {
namespace {

using protocols::Outcome;

class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  void on_start(sim::Context& /*context*/) override { report(Outcome::Kind::ready); }
  void acquire(sim::Context& /*context*/, const protocols::Request& request) override {
    held_.emplace(request.lock, request.mode);
    report(Outcome::Kind::acquired, request.lock, request.mode);
  }
  void abandon(sim::Context& /*context*/, LockId /*lock*/, bool /*clean_up*/) override {}
  void release(sim::Context& /*context*/, LockId lock, Mode mode) override {
    held_.erase({lock, mode});
    report(Outcome::Kind::released, lock, mode);
  }
  bool holds(const sim::Context& /*context*/, LockId lock, Mode mode) const override {
    return held_.contains({lock, mode});
  }
  void background_write(sim::Context& /*context*/) override {}

 private:
  std::set<std::pair<LockId, Mode>> held_;
};

class NoService : public protocols::Service {
 public:
  std::unique_ptr<sim::Process> make_server(NodeId /*id*/) const override {
    throw Bug("none has no servers");
  }
  std::unique_ptr<protocols::LockClient> make_client(
      const protocols::ClientOptions& /*options*/) const override {
    return std::make_unique<Client>();
  }
  protocols::Features features() const override { return {.read_locks = true}; }
  protocols::Periods periods(Duration /*ttl*/) const override { return {}; }
};

std::shared_ptr<const protocols::Service> configure(const Table& /*settings*/,
                                                    const protocols::Cluster& /*cluster*/) {
  return std::make_shared<NoService>();
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol none{"none", "No lock", protocols::Structure::serverless,
                                            0,      {},        configure};
  return none;
}

}  // namespace locksim::none
