#pragma once

#include <optional>
#include <vector>

#include "scenarios/run/facts.hpp"
#include "sim/record.hpp"

namespace locksim {

// Who holds each lock according to the service, which need not be who believes that it does.
class ServiceView {
 public:
  using Claim = facts::ClaimAdded;

  explicit ServiceView(const Plan& plan);

  // Says whether any lock's owners may have changed.
  bool on_record(const sim::Record& record);

  // Those first in line on the latest leader; without leaders, those whose claim stands on a quorum.
  std::vector<Claim> owners(LockId lock) const;
  // The latest leader's claims, in order. They stand as it left them while it restarts and replays its log.
  const std::vector<Claim>& queue(LockId lock) const;
  // One server's claims, in order. A server that is down keeps those that it had, until it starts again.
  const std::vector<Claim>& claims(NodeId server, LockId lock) const;
  // When any server first had the client's latest claim.
  sim::EventId last_queued(NodeId client) const { return newest_[sim::index(client)].event; }
  // The one elected in the highest term, even if it has since stopped leading.
  NodeId latest_leader() const { return latest_leader_; }
  bool leads(NodeId server) const { return servers_[sim::index(server)].leads; }
  std::size_t most_claims() const { return most_claims_; }

 private:
  struct Server {
    std::vector<std::vector<Claim>> locks;
    std::size_t claims = 0;
    bool leads = false;
    std::int64_t term = 0;

    const std::vector<Claim>& on(LockId lock) const;
  };

  struct Newest {
    std::int64_t order = 0;
    sim::EventId event = sim::EventId::none;
  };

  void add(Server& server, const Claim& claim);
  static void remove(Server& server, const facts::ClaimRemoved& claim);
  static void clear(Server& server);

  const Plan* plan_;
  std::vector<Server> servers_;
  std::vector<Newest> newest_;  // By node.
  NodeId latest_leader_ = NodeId::none;
  std::optional<Server> before_restart_;  // Of the latest leader.
  std::size_t most_claims_ = 0;
};

}  // namespace locksim
