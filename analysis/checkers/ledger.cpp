#include "analysis/checkers/ledger.hpp"

#include <algorithm>

namespace locksim::checkers {
namespace {

using Expiry = protocols::Semantics::Expiry;

constexpr std::size_t remembered_leases = 32;

void erase_party(std::vector<Ledger::Party>& parties, Ledger::Party party) {
  const auto found = std::find(parties.begin(), parties.end(), party);
  LOCKSIM_ASSERT(found != parties.end());
  parties.erase(found);
}

}  // namespace

Ledger::Ledger(const Plan& plan)
    : nodes_(plan.nodes.size()), locks_(plan.locks.size()), expiry_(plan.semantics.expiry) {
  if (plan.semantics.by_quorum()) independent_quorum_ = plan.cluster.quorum;
  for (std::size_t i = plan.first_client(); i < nodes_.size(); ++i)
    nodes_[i].rounds_left = plan.nodes[i].workload->rounds;
}

const Ledger::Wait* Ledger::Node::held_up_by() const {
  if (wait) return &*wait;
  return release && rounds_left != 1 ? &*release : nullptr;
}

const Ledger::Hold* Ledger::Node::hold(LockId lock, Mode mode) const {
  const auto found = std::find_if(holds.begin(), holds.end(),
                                  [=](const Hold& h) { return h.lock == lock && h.mode == mode; });
  return found == holds.end() ? nullptr : &*found;
}

const Ledger::Lease* Ledger::Node::lease(LeaseId id) const {
  const auto found =
      std::find_if(leases.rbegin(), leases.rend(), [id](const Lease& l) { return l.id == id; });
  return found == leases.rend() ? nullptr : &*found;
}

Ledger::Node& Ledger::begin_change(NodeId id) {
  change_.client = id;
  change_.began_wait = change_.began_hold = change_.gave_up = false;
  change_.ended_wait.reset();
  change_.ended_holds.clear();
  return nodes_[sim::index(id)];
}

const Ledger::Change* Ledger::on_record(const sim::Record& record) {
  Node& node = begin_change(record.node);
  if (record.kind == sim::RecordKind::fact) return on_fact(node, record) ? &change_ : nullptr;
  node.up = record.kind != sim::RecordKind::stop;
  node.paused = record.kind == sim::RecordKind::pause;
  if (!node.up) {
    ++node.life;
    node.blocked = node.serving = false;
    node.attached = NodeId::none;
    node.refused_by.clear();
    node.release.reset();
    if (node.wait) end_wait(node);
    while (!node.holds.empty()) end_hold(node, node.holds.back().lock, node.holds.back().mode);
  }
  return &change_;
}

const Ledger::Change& Ledger::on_hang(NodeId client, bool begins) {
  begin_change(client).hangs += begins ? 1 : -1;
  return change_;
}

bool Ledger::on_fact(Node& node, const sim::Record& record) {
  const sim::View fact = record.payload;
  if (const auto* blocked = fact.get_if<facts::Blocked>()) {
    node.blocked = blocked->waiting;
  } else if (const auto* requested = fact.get_if<facts::Requested>()) {
    LOCKSIM_ASSERT(!node.wait);
    node.release.reset();
    node.wait = {requested->lock, requested->mode, std::max(record.at - requested->queued, TrueTime()),
                 record.id};
    locks_[sim::index(requested->lock)].waiters.push_back({record.node, requested->mode});
    change_.began_wait = true;
  } else if (const auto* granted = fact.get_if<facts::Granted>()) {
    end_wait(node);
    node.holds.push_back(
        {granted->lock, granted->mode, granted->cached, granted->grant, record.at, grants_++});
    Lock& lock = locks_[sim::index(granted->lock)];
    lock.holders.push_back({record.node, granted->mode});
    if (granted->mode == Mode::write) ++lock.writers;
    change_.began_hold = true;
  } else if (const auto* left = fact.get_if<facts::Left>()) {
    end_hold(node, left->lock, left->mode);
    if (node.holds.empty()) node.release = {left->lock, left->mode, record.at, record.id};
  } else if (const auto* ended = fact.get_if<facts::RoundEnded>()) {
    node.release.reset();
    if (node.rounds_left && !ended->again) --*node.rounds_left;
  } else if (const auto* gave_up = fact.get_if<facts::GaveUp>()) {
    end_wait(node);
    change_.gave_up = !gave_up->needless;
  } else {
    if (const auto* moved = fact.get_if<facts::DeadlineMoved>()) {
      for (Hold& hold : node.holds) {
        if (hold.grant.lease == moved->lease) hold.grant.deadline = moved->deadline;
      }
    } else if (fact.is<facts::AttemptFailed>() && !node.leases.empty()) {
      ++node.leases.back().failed_attempts;
    } else if (const auto* attached = fact.get_if<facts::Attached>()) {
      node.attached = attached->server;
      node.refused_by.clear();
    } else if (const auto* asked = fact.get_if<facts::Asked>(); asked != nullptr && node.wait) {
      node.wait->watched = asked->watched;
      node.wait->watched_since = record.id;
      node.wait->asleep = false;
    } else if (fact.is<facts::AwaitsRelease>() && node.wait) {
      node.wait->asleep = true;
    }
    return false;
  }
  return true;
}

void Ledger::end_wait(Node& node) {
  LOCKSIM_ASSERT(node.wait.has_value());
  erase_party(locks_[sim::index(node.wait->lock)].waiters, {change_.client, node.wait->mode});
  change_.ended_wait = std::exchange(node.wait, std::nullopt);
}

void Ledger::end_hold(Node& node, LockId lock, Mode mode) {
  const Hold* hold = node.hold(lock, mode);
  LOCKSIM_ASSERT(hold != nullptr);
  change_.ended_holds.push_back(*hold);
  node.holds.erase(node.holds.begin() + (hold - node.holds.data()));
  erase_party(locks_[sim::index(lock)].holders, {change_.client, mode});
  if (mode == Mode::write) --locks_[sim::index(lock)].writers;
}

void Ledger::on_refusal(NodeId server, NodeId client) {
  std::vector<NodeId>& servers = nodes_[sim::index(client)].refused_by;
  if (!std::ranges::binary_search(servers, server))
    servers.insert(std::ranges::upper_bound(servers, server), server);
}

Ledger::Lease& Ledger::touch(NodeId id, LeaseId lease_id) {
  Node& client = nodes_[sim::index(id)];
  Lease lease{.id = lease_id, .lasts_until = TrueTime::max(), .life = client.life};
  if (const Lease* known = client.lease(lease_id)) {
    const auto place = client.leases.begin() + (known - client.leases.data());
    lease = std::move(*place);
    client.leases.erase(place);
  } else if (client.leases.size() >= remembered_leases) {
    client.leases.erase(
        std::find_if(client.leases.begin(), client.leases.end() - 1, [&client](const Lease& old) {
          return std::none_of(client.holds.begin(), client.holds.end(),
                              [&old](const Hold& h) { return h.grant.lease == old.id; });
        }));
  }
  lease.failed_attempts = 0;
  return client.leases.emplace_back(std::move(lease));
}

// Where no server keeps a timer, a claim is the first word of its lease.
void Ledger::on_claim_added(const facts::ClaimAdded& claim) {
  if (expiry_ != Expiry::rivals && expiry_ != Expiry::connection) return;
  if (claim.client != NodeId::none && !claim.recovered)
    touch(claim.client, claim.lease).lasts_until = TrueTime::max();
}

void Ledger::on_claim_removed(TrueTime at, const facts::ClaimRemoved& claim) {
  on_claim_removed(at, claim.lock);
  if (expiry_ == Expiry::connection && claim.why == facts::ClaimRemoved::Why::lease_ended)
    touch(claim.client, claim.lease).lasts_until = at;
}

void Ledger::on_renewal(TrueTime at, NodeId keeper, const facts::LeaseRenewed& renewal) {
  Lease& lease = touch(renewal.client, renewal.lease);
  lease.lasts_until = expiry_ == Expiry::rivals ? TrueTime::max() : at + renewal.ttl;
  if (independent_quorum_ == 0 && expiry_ != Expiry::rivals) return;
  std::erase_if(lease.by_server, [keeper](const auto& entry) { return entry.second == keeper; });
  lease.by_server.reserve(2 * independent_quorum_);
  lease.by_server.emplace(lease.by_server.begin(), at + renewal.ttl, keeper);
  if (independent_quorum_ > 0)
    lease.lasts_until = lease.by_server[std::min(independent_quorum_, lease.by_server.size()) - 1].first;
}

// Of the rivals' timers, the one that counts is the one that is acted on.
void Ledger::on_expiry(NodeId keeper, const facts::LeaseExpired& expiry) {
  if (expiry_ != Expiry::rivals) return;
  Lease& lease = touch(expiry.client, expiry.lease);
  for (const auto& [end, rival] : lease.by_server) {
    if (rival == keeper) lease.lasts_until = std::min(lease.lasts_until, end);
  }
}

}  // namespace locksim::checkers
