#include "analysis/checkers/stall_cause.hpp"

#include <algorithm>

#include "sim/world.hpp"

namespace locksim::checkers {
namespace {

using Claim = ServiceView::Claim;

class Diagnosis {
 public:
  Diagnosis(const Evidence& evidence, NodeId waiter)
      : plan_(evidence.plan),
        world_(evidence.world),
        ledger_(evidence.ledger),
        service_(evidence.service),
        now_(evidence.now),
        waiter_(waiter),
        wait_(*ledger_.node(waiter).held_up_by()),
        semantics_(plan_.semantics) {}

  // A hung holder blocks even a healthy service. Other holders would lose the lock to one, so it comes next.
  StallCause run() const {
    const std::optional<StallCause> holder = blame_claims();
    if (holder && holder->name == "hung_holder") return *holder;
    if (!quorum_exists())
      return {"no_quorum", {waiter_}, servers_where([this](NodeId s) { return !in_touch_with_quorum(s); })};
    if (!reaches_service(waiter_))
      return {"cut_off", {waiter_}, entries_where([this](NodeId s) { return !talks(waiter_, s); })};
    if (semantics_.leader && !has_leader()) return {"no_leader", {waiter_}};
    const bool in_a_call =
        holder && (holder->name == "missed_wake_up" ||
                   (holder->name == "orphan_node" && ledger_.node(holder->clients.back()).release));
    if (holder && !in_a_call) return *holder;
    const std::vector<NodeId> calling = holder ? holder->clients : std::vector{waiter_};
    if (const auto& refusers = ledger_.node(calling.back()).refused_by; !refusers.empty())
      return {"client_ahead", calling, refusers};
    if (semantics_.sessions) {
      // A client that sets no timeout waits on such a server for ever, though the others would answer.
      StallCause stuck{"silent_server", calling};
      stuck.servers = entries_where([&](NodeId s) { return silent(stuck.clients.back(), s); });
      if (!stuck.servers.empty()) return stuck;
    }
    if (holder) return *holder;
    if (wait_.asleep && claims_in_the_way().empty() && news_is_overdue())
      return {"missed_wake_up", {waiter_}};
    if (!semantics_.leader) {
      StallCause rivals{"contention", {waiter_}};
      for (const Ledger::Party& other : ledger_.lock(wait_.lock).waiters) {
        if (other.client != waiter_ && ledger_.node(other.client).running())
          rivals.clients.push_back(other.client);
      }
      if (rivals.clients.size() > 1) return rivals;
    }
    return {"slow_service", {waiter_}};
  }

 private:
  template <class Test>
  static std::vector<NodeId> nodes_where(std::size_t first, std::size_t end, const Test& test) {
    std::vector<NodeId> found;
    for (std::size_t i = first; i < end; ++i) {
      if (test(sim::node_id(i))) found.push_back(sim::node_id(i));
    }
    return found;
  }
  template <class Test>
  std::vector<NodeId> servers_where(const Test& test) const {
    return nodes_where(0, static_cast<std::size_t>(plan_.cluster.servers), test);
  }
  // Of the servers that a client may talk to.
  template <class Test>
  std::vector<NodeId> entries_where(const Test& test) const {
    const auto voters = static_cast<std::size_t>(plan_.cluster.servers);
    return nodes_where(semantics_.gateways ? voters : 0,
                       semantics_.gateways || semantics_.consensus ? plan_.server_count() : voters, test);
  }

  // With consensus, a server that does not serve yet can still vote.
  bool available(NodeId server) const {
    return ledger_.node(server).running() && (semantics_.leader || ledger_.node(server).serving);
  }
  bool talks(NodeId node, NodeId server) const {
    return available(server) && !world_.blocked(node, server) && !world_.blocked(server, node);
  }
  // A crashed server is not: its host refuses the connection.
  bool silent(NodeId client, NodeId server) const {
    if (!plan_.service->features().spreads_calls && server != ledger_.node(client).attached) return false;
    return ledger_.node(server).paused || world_.blocked(client, server) || world_.blocked(server, client);
  }
  std::size_t quorum() const {
    return semantics_.by_primary() ? 1 : static_cast<std::size_t>(plan_.cluster.quorum);
  }
  bool reaches_quorum(NodeId node) const {
    return servers_where([&](NodeId s) { return talks(node, s); }).size() >= quorum();
  }
  bool in_touch_with_quorum(NodeId server) const {
    return available(server) && (!semantics_.consensus || reaches_quorum(server));
  }
  bool quorum_exists() const {
    const std::size_t able = servers_where([this](NodeId s) { return in_touch_with_quorum(s); }).size();
    return able >= (semantics_.leader ? 1 : quorum());
  }
  bool has_leader() const {
    return !servers_where([this](NodeId s) { return service_.leads(s) && in_touch_with_quorum(s); }).empty();
  }
  bool reaches_service(NodeId client) const {
    if (!semantics_.leader) return reaches_quorum(client);
    const NodeId leader = service_.latest_leader();
    if (semantics_.by_primary() && service_.leads(leader) && ledger_.node(leader).running())
      return !entries_where([&](NodeId s) {
                return talks(client, s) && (semantics_.gateways ? talks(s, leader) : s == leader);
              }).empty();
    const std::size_t first = semantics_.gateways ? static_cast<std::size_t>(plan_.cluster.servers) : 0;
    return !nodes_where(first, plan_.server_count(), [&](NodeId s) {
              return talks(client, s) && (in_touch_with_quorum(s) || talks(s, leader));
            }).empty();
  }

  // Without a leader, keys that are too few to own the lock can still deny the waiter a quorum.
  std::vector<Claim> claims_in_the_way() const {
    if (semantics_.leader) return service_.owners(wait_.lock);
    std::vector<Claim> claims;
    std::size_t free = 0;
    for (const NodeId server : servers_where([this](NodeId s) { return talks(waiter_, s); })) {
      const std::size_t before = claims.size();
      for (const Claim& claim : service_.claims(server, wait_.lock)) {
        if (!is_present_try(claim)) claims.push_back(claim);
      }
      if (claims.size() == before) ++free;
    }
    return free >= quorum() ? std::vector<Claim>{} : claims;
  }

  bool waits_here(const Ledger::Node& client) const { return client.wait && client.wait->lock == wait_.lock; }
  bool is_present_try(const Claim& claim) const {
    const Ledger::Node& client = ledger_.node(claim.client);
    if (!waits_here(client) || !client.running() || client.leases.empty()) return false;
    // The attempt that made the claim may have failed a moment ago, with its clean-up still on the way.
    const Ledger::Lease& latest = client.leases.back();
    return latest.id == claim.lease && latest.life == client.life && latest.failed_attempts < 2;
  }

  std::optional<StallCause> blame_claims() const {
    std::optional<StallCause> found;
    for (const Claim& claim : claims_in_the_way()) {
      const std::string_view name = judge(claim);
      if (name.empty() || (found && name != "hung_holder")) continue;
      found = {name, {waiter_}};
      if (claim.client != waiter_) found->clients.push_back(claim.client);
    }
    return found;
  }

  bool has_queued_again(const Claim& claim) const {
    if (!semantics_.queue) return false;
    const auto& queue = service_.queue(claim.lock);
    return std::any_of(queue.begin(), queue.end(), [&claim](const Claim& c) {
      return c.client == claim.client && c.order > claim.order;
    });
  }

  std::string_view judge(const Claim& claim) const {
    const Ledger::Node& client = ledger_.node(claim.client);
    const Ledger::Lease* lease = client.lease(claim.lease);
    if (!client.up || (lease != nullptr ? lease->life != client.life : client.life > 0)) return "dead_holder";
    const Ledger::Hold* hold = client.hold(claim.lock, claim.mode);
    const bool held = hold != nullptr && hold->grant.lease == claim.lease;
    const bool between_rounds = plan_.service->features().sticky && !client.running();
    if (!held && !between_rounds && (!waits_here(client) || has_queued_again(claim))) return "orphan_node";
    if (client.paused) return "paused_holder";
    if (client.hangs > 0) return "hung_holder";
    if (held) return "blocked_holder";

    // The service has given the lock to a client that is still waiting for it.
    if (!semantics_.sessions) return is_present_try(claim) ? "" : "orphan_node";
    if (!reaches_service(claim.client)) return "cut_off";
    return client.wait->watched != NodeId::none && news_is_overdue() ? "missed_wake_up" : "";
  }

  // Until then the news of a release may just be on its way, or waiting for the client to reconnect.
  bool news_is_overdue() const {
    return now_ - ledger_.lock(wait_.lock).queue_moved > std::min(plan_.effective_ttl, plan_.max_stall / 2);
  }

  const Plan& plan_;
  const sim::World& world_;
  const Ledger& ledger_;
  const ServiceView& service_;
  TrueTime now_;
  NodeId waiter_;
  Ledger::Wait wait_;
  const protocols::Semantics& semantics_;
};

}  // namespace

StallCause find_stall_cause(const Evidence& evidence, NodeId waiter) {
  // Without a service, only the waiter's own process can be slow.
  if (!evidence.plan.semantics.servers) return {"slow_service", {waiter}};
  StallCause cause = Diagnosis(evidence, waiter).run();
  // A client that queues behind its own orphan closes a ring too, but the orphan is why.
  if (cause.name == "orphan_node") return cause;
  std::vector<NodeId> ring = find_deadlock(evidence, waiter);
  if (ring.empty()) return cause;
  if (ring.front() != waiter) ring.insert(ring.begin(), waiter);
  return {"deadlock", std::move(ring)};
}

}  // namespace locksim::checkers
