#include "analysis/checkers/service_view.hpp"

#include <algorithm>

namespace locksim {
namespace {

const std::vector<ServiceView::Claim> no_claims;

}  // namespace

ServiceView::ServiceView(const Plan& plan)
    : plan_(&plan), servers_(plan.server_count()), newest_(plan.nodes.size()) {}

bool ServiceView::on_record(const sim::Record& record) {
  if (!plan_->is_server(record.node) || record.kind > sim::RecordKind::stop) return false;
  Server& server = servers_[sim::index(record.node)];
  const sim::View fact = record.payload;
  if (const auto* added = fact.get_if<facts::ClaimAdded>()) {
    add(server, *added);
    if (plan_->is_client(added->client) && added->order > newest_[sim::index(added->client)].order)
      newest_[sim::index(added->client)] = {added->order, record.id};
  } else if (const auto* removed = fact.get_if<facts::ClaimRemoved>()) {
    remove(server, *removed);
  } else if (record.kind == sim::RecordKind::start || fact.is<facts::ClaimsCleared>()) {
    if (record.node == latest_leader_ && !server.leads && !before_restart_) before_restart_ = server;
    clear(server);
  } else if (const auto* elected = fact.get_if<facts::LeaderElected>()) {
    server.leads = true;
    server.term = elected->term;
    // Terms go back when a cluster is restored from a backup, so a higher one counts only while it leads.
    const bool outranked = std::any_of(servers_.begin(), servers_.end(), [&](const Server& other) {
      return other.leads && other.term > server.term;
    });
    if (!outranked) {
      latest_leader_ = record.node;
      before_restart_.reset();
    }
  } else {
    if (record.kind == sim::RecordKind::stop || fact.is<facts::LeaderSteppedDown>()) server.leads = false;
    return false;
  }
  return true;
}

void ServiceView::add(Server& server, const Claim& claim) {
  if (sim::index(claim.lock) >= server.locks.size()) server.locks.resize(sim::index(claim.lock) + 1);
  std::vector<Claim>& claims = server.locks[sim::index(claim.lock)];
  const auto later = std::upper_bound(claims.begin(), claims.end(), claim,
                                      [](const Claim& a, const Claim& b) { return a.order < b.order; });
  claims.insert(later, claim);
  most_claims_ = std::max(most_claims_, ++server.claims);
}

void ServiceView::remove(Server& server, const facts::ClaimRemoved& claim) {
  LOCKSIM_ASSERT(sim::index(claim.lock) < server.locks.size());
  std::vector<Claim>& claims = server.locks[sim::index(claim.lock)];
  const auto found = std::find_if(claims.begin(), claims.end(), [&claim](const Claim& c) {
    return c.order == claim.order && c.client == claim.client && c.lease == claim.lease &&
           c.mode == claim.mode;
  });
  LOCKSIM_ASSERT(found != claims.end());
  claims.erase(found);
  --server.claims;
}

void ServiceView::clear(Server& server) {
  server.locks.clear();
  server.claims = 0;
}

const std::vector<ServiceView::Claim>& ServiceView::Server::on(LockId lock) const {
  return sim::index(lock) < locks.size() ? locks[sim::index(lock)] : no_claims;
}

const std::vector<ServiceView::Claim>& ServiceView::claims(NodeId server, LockId lock) const {
  return servers_[sim::index(server)].on(lock);
}

const std::vector<ServiceView::Claim>& ServiceView::queue(LockId lock) const {
  if (latest_leader_ == NodeId::none) return no_claims;
  return before_restart_ ? before_restart_->on(lock) : claims(latest_leader_, lock);
}

std::vector<ServiceView::Claim> ServiceView::owners(LockId lock) const {
  std::vector<Claim> found;
  if (!plan_->semantics.by_quorum()) {
    for (const Claim& claim : queue(lock)) {
      if (!found.empty() && conflict(found.back().mode, claim.mode)) break;
      found.push_back(claim);
    }
    return found;
  }
  std::vector<Claim> all;
  for (std::size_t i = 0; i < servers_.size(); ++i) {
    for (const Claim& claim : claims(sim::node_id(i), lock)) {
      all.push_back(claim);
      const auto copies = std::count_if(all.begin(), all.end(), [&claim](const Claim& other) {
        return other.client == claim.client && other.lease == claim.lease;
      });
      if (copies == plan_->cluster.quorum) found.push_back(claim);
    }
  }
  return found;
}

}  // namespace locksim
