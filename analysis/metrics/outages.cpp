#include "analysis/metrics/outages.hpp"

#include <algorithm>

namespace locksim {
namespace {

// Weights are integers, so that they cancel exactly.
constexpr std::int64_t whole_outage = 1'000'000'000;

}  // namespace

Outages::Outages(const Plan& plan, const checkers::Ledger& ledger)
    : plan_(plan), ledger_(ledger), clients_(plan.nodes.size()), locks_(plan.locks.size()) {}

std::int64_t Outages::share() const { return whole_outage / std::max<std::int64_t>(active_, 1) + 1; }

void Outages::count(Span span, std::int64_t weight) {
  if (span.end - span.begin <= plan_.outage_after) return;
  steps_[span.begin] += weight;
  steps_[span.end] -= weight;
}

// Clients that give up hide an outage in their gaps, so a series of failed rounds counts as one spell.
void Outages::end_spell(Spell& spell, TrueTime now, bool failed, std::int64_t weight) {
  Span span{std::exchange(spell.since, std::nullopt).value_or(now), now};
  if (const auto earlier = std::exchange(spell.failures, std::nullopt)) {
    if (failed || span.end - span.begin > plan_.outage_after) {
      span.begin = earlier->begin;
    } else {
      count(*earlier, weight);
    }
  }
  if (failed) {
    spell.failures = span;
  } else {
    count(span, weight);
  }
}

// To wait behind somebody who works, or to be turned away for that reason, is no outage.
void Outages::end_spell(Client& client, TrueTime now, bool failed) {
  Spell& spell = client.spell;
  if (spell.failures && client.failed_on &&
      locks_[sim::index(*client.failed_on)].last_work(now) > spell.failures->end) {
    count(*std::exchange(spell.failures, std::nullopt), share());
  }
  if (client.behind && spell.since)
    spell.since = std::max(*spell.since, locks_[sim::index(*client.behind)].last_work(now));
  client.failed_on = client.behind;
  end_spell(spell, now, failed, share());
}

void Outages::hold_up(TrueTime now, NodeId client) {
  if (working_ > 0) return;
  if (held_in_lull_ == 0) all_.since = now;
  if (std::exchange(clients_[sim::index(client)].lull, lull_) != lull_) ++held_in_lull_;
}

void Outages::begin_work(TrueTime now, LockId id) {
  Lock& lock = locks_[sim::index(id)];
  if (now - lock.last_work(now) > plan_.outage_after) {
    for (const checkers::Ledger::Party& waiter : ledger_.lock(id).waiters) {
      Client& client = clients_[sim::index(waiter.client)];
      if (!client.spell.since) continue;
      end_spell(client, now, false);
      client.spell.since = now;
    }
  }
  ++lock.workers;
}

void Outages::on_change(TrueTime now, const checkers::Ledger::Change& change) {
  if (!plan_.is_client(change.client)) return;
  const checkers::Ledger::Node& node = ledger_.node(change.client);
  Client& client = clients_[sim::index(change.client)];
  if (change.began_wait && node.holds.empty()) client.has_read = false;
  // A grant is of no use until the resource answers, unless there is work to do before the next lock.
  const bool works =
      node.working() && !node.holds.empty() &&
      (client.has_read || plan_.nodes[sim::index(change.client)].workload->between_locks.highest() > 0s);
  const bool wants = node.running() && !works && (node.held_up_by() != nullptr || !node.holds.empty());
  const bool failed = node.running() && !works && !client.has_read;

  const bool newly_held_up = wants && !client.spell.since;
  if (newly_held_up) {
    client.spell.since = now;
  } else if (!wants && client.spell.since) {
    end_spell(client, now, failed);
    if (std::exchange(client.lull, 0) == lull_ && --held_in_lull_ == 0)
      end_spell(all_, now, failed, whole_outage);
  } else if (wants && client.behind && !node.wait) {
    client.spell.since = std::max(*client.spell.since, locks_[sim::index(*client.behind)].last_work(now));
  }
  client.behind = node.wait ? std::optional(node.wait->lock) : std::nullopt;

  for (const LockId id : client.works_under) {
    Lock& lock = locks_[sim::index(id)];
    --working_;
    if (--lock.workers > 0) continue;
    lock.idle_since = now;
    const auto& waiters = ledger_.lock(id).waiters;
    const auto next =
        std::ranges::find_if(waiters, [this](const auto& w) { return ledger_.node(w.client).running(); });
    if (next != waiters.end() && !works) hold_up(now, next->client);
  }
  client.works_under.clear();
  if (works) {
    for (const checkers::Ledger::Hold& hold : node.holds) {
      begin_work(now, hold.lock);
      client.works_under.push_back(hold.lock);
      ++working_;
    }
    end_spell(all_, now, false, whole_outage);
    ++lull_;
    held_in_lull_ = 0;
  }
  if (newly_held_up) hold_up(now, change.client);

  const bool active = node.running() && node.rounds_left != 0;
  active_ += int{active} - int{std::exchange(client.active, active)};
}

void Outages::on_end(TrueTime end, Result& result) {
  for (Client& client : clients_) end_spell(client, end, false);
  end_spell(all_, end, false, whole_outage);
  double down_us = 0;
  std::int64_t level = 0;
  TrueTime since;
  for (const auto& [at, step] : steps_) {
    const double weight = static_cast<double>(std::min(level, whole_outage)) / whole_outage;
    std::vector<Outage>& outages = result.outages;
    if (!outages.empty() && outages.back().until == since && outages.back().weight == weight) {
      outages.back().until = at;
    } else if (level > 0) {
      outages.push_back({since, at, weight});
    }
    level += step;
    since = at;
  }
  for (const Outage& outage : result.outages)
    down_us += outage.weight * static_cast<double>((outage.until - outage.since) / 1us);
  if (result.metrics.requests == 0) return;
  result.metrics.wanted_us = static_cast<std::uint64_t>(end.time_since_epoch() / 1us);
  result.metrics.stalled_us = static_cast<std::uint64_t>(down_us);
}

}  // namespace locksim
