#include "analysis/checkers/lost_locks.hpp"

#include <algorithm>

namespace locksim::checkers {
namespace {

// How long a freeze counts against a holder whose lock has no TTL.
constexpr Duration memory_without_ttl = 10s;
// A holder that was frozen for this part of a TTL is no longer healthy.
constexpr int frozen_part = 10;

bool claims_for(const std::vector<ServiceView::Claim>& claims, NodeId client) {
  return std::ranges::find(claims, client, &ServiceView::Claim::client) != claims.end();
}

}  // namespace

LostLocks::LostLocks(const Plan& plan, const Ledger& ledger, const ServiceView& service, Findings& findings)
    : plan_(plan), ledger_(ledger), service_(service), findings_(findings), clients_(plan.nodes.size()) {}

void LostLocks::on_change(const sim::Record& record, const Ledger::Change& change) {
  // The resource can be paused too.
  if (!plan_.is_client(change.client)) return;
  const Ledger::Node& node = ledger_.node(change.client);
  Client& client = clients_[sim::index(change.client)];
  if (!node.up) {
    client = {};
    return;
  }
  if (client.frozen == node.running()) note_freeze(change.client, record.at, !client.frozen);
  for (const Ledger::Hold& hold : change.ended_holds)
    std::erase_if(client.watches, [&hold](const Watch& watch) { return watch.number == hold.number; });
  if (change.began_hold && plan_.semantics.servers) watch(record, node.holds.back());
}

void LostLocks::note_freeze(NodeId id, TrueTime now, bool frozen) {
  Client& client = clients_[sim::index(id)];
  client.frozen = frozen;
  if (frozen) {
    const TrueTime forgotten = now - memory(id);
    std::erase_if(client.freezes, [forgotten](const auto& freeze) { return freeze.second < forgotten; });
    client.freezes.emplace_back(now, now);
  } else {
    client.freezes.back().second = now;
  }
}

void LostLocks::watch(const sim::Record& record, const Ledger::Hold& hold) {
  if (hold.cached) return;
  Watch watch{hold.lock, hold.number, hold.grant.lease};
  for (std::size_t i = 0; i < plan_.server_count(); ++i) {
    for (const ServiceView::Claim& claim : service_.claims(sim::node_id(i), hold.lock)) {
      if (claim.client != record.node) continue;
      watch.claimed = true;
      watch.order = std::max(watch.order, claim.order);
    }
  }
  clients_[sim::index(record.node)].watches.push_back(watch);

  // A new leader of a log may only be behind, so a claim that it lacks is lost once it lets a rival in.
  const Ledger::Lock& lock = ledger_.lock(hold.lock);
  if (lock.writers == 0 || !plan_.semantics.leader) return;
  for (const Ledger::Party& rival : lock.holders) {
    if (rival.client != record.node && conflict(rival.mode, hold.mode) &&
        claimed_watch(rival.client, hold.lock) != nullptr &&
        !claims_for(service_.queue(hold.lock), rival.client))
      lose(record, rival.client, hold.lock, "claim_forgotten");
  }
}

void LostLocks::on_report(const sim::Record& record, LockId lock) {
  lose(record, record.node, lock, "given_up");
}

void LostLocks::on_removal(const sim::Record& record, const facts::ClaimRemoved& claim) {
  const Watch* watch = plan_.is_client(claim.client) ? claimed_watch(claim.client, claim.lock) : nullptr;
  if (watch == nullptr) return;
  if (plan_.semantics.consensus) {
    // What any server applies is committed, but one that lags or replays its log removes older claims too.
    const bool current = claim.order > 0 ? claim.order >= watch->order : claim.lease == watch->lease;
    if (!current || has_claim(record.node, claim.client, claim.lock)) return;
  } else if ((plan_.semantics.leader && record.node != service_.latest_leader()) ||
             !is_let_go(claim.client, claim.lock)) {
    return;
  }
  const char* ended = plan_.semantics.has_ttl() ? "lease_expired" : "connection_closed";
  lose(record, claim.client, claim.lock,
       claim.why == facts::ClaimRemoved::Why::lease_ended ? ended : "claim_removed");
}

void LostLocks::on_taking_over(const sim::Record& record) {
  if (plan_.semantics.consensus || (plan_.semantics.leader && record.node != service_.latest_leader()))
    return;
  for (std::size_t i = plan_.first_client(); i < clients_.size(); ++i) {
    for (const Watch& watch : std::vector(clients_[i].watches)) {
      if (watch.claimed && is_let_go(sim::node_id(i), watch.lock))
        lose(record, sim::node_id(i), watch.lock, "claim_forgotten");
    }
  }
}

const LostLocks::Watch* LostLocks::claimed_watch(NodeId client, LockId lock) const {
  for (const Watch& watch : clients_[sim::index(client)].watches) {
    if (watch.lock == lock && watch.claimed) return &watch;
  }
  return nullptr;
}

bool LostLocks::has_claim(NodeId server, NodeId client, LockId lock) const {
  return claims_for(service_.claims(server, lock), client);
}

// Without consensus: the servers that decide would now give the lock to a rival.
bool LostLocks::is_let_go(NodeId client, LockId lock) const {
  const auto is_free = [&](NodeId server) {
    return ledger_.node(server).serving && !has_claim(server, client, lock);
  };
  if (plan_.semantics.leader) return is_free(service_.latest_leader());
  int free = 0, copies = 0;
  for (int i = 0; i < plan_.cluster.servers; ++i) {
    free += is_free(sim::node_id(i)) ? 1 : 0;
    copies += has_claim(sim::node_id(i), client, lock) ? 1 : 0;
  }
  return free >= plan_.cluster.quorum && copies < plan_.cluster.quorum;
}

Duration LostLocks::memory(NodeId client) const {
  if (!plan_.semantics.has_ttl()) return memory_without_ttl;
  return plan_.service->effective_ttl(plan_.nodes[sim::index(client)].workload->ttl);
}

bool LostLocks::is_healthy(NodeId id, TrueTime now) const {
  const Client& client = clients_[sim::index(id)];
  const Duration span = memory(id);
  Duration frozen{};
  for (const auto& [since, until] : client.freezes)
    frozen += std::max<Duration>(until - std::max(since, now - span), 0s);
  return !client.frozen && frozen < span / frozen_part;
}

// The first loss decides, so a lock that went while its holder was frozen never counts.
void LostLocks::lose(const sim::Record& record, NodeId client, LockId lock, std::string_view cause) {
  const auto on_lock = [lock](const Watch& watch) { return watch.lock == lock; };
  if (std::erase_if(clients_[sim::index(client)].watches, on_lock) == 0 || !is_healthy(client, record.at))
    return;
  ++findings_.metrics().lost_locks;
  findings_.add({.property = Property::lost_locks,
                 .cause = cause,
                 .at = record.at,
                 .since = record.at,
                 .until = record.at,
                 .lock = lock,
                 .clients = {client},
                 .servers = plan_.is_server(record.node) ? std::vector{record.node} : std::vector<NodeId>(),
                 .event = record.id});
}

}  // namespace locksim::checkers
