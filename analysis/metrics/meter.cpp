#include "analysis/metrics/meter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/metrics/summary.hpp"

namespace locksim {

using checkers::Ledger;

constexpr std::uint64_t most_queued_rounds = 10'000'000;

Meter::Meter(const Plan& plan, const Ledger& ledger, Result& result, bool history)
    : plan_(plan),
      ledger_(ledger),
      result_(result),
      metrics_(result.metrics),
      history_(history),
      highest_grants_(plan.locks.size()),
      skips_(plan.faults.size()) {
  result.fired.resize(plan.faults.size());
}

void Meter::on_change(TrueTime now, const Ledger::Change& change) {
  if (change.began_wait) {
    ++metrics_.requests;
    const std::uint64_t queue = ledger_.lock(ledger_.node(change.client).wait->lock).waiters.size();
    metrics_.longest_queue = std::max(metrics_.longest_queue, queue);
  }
  if (change.ended_wait) count_wait(now - change.ended_wait->since, metrics_.acquire);
  if (change.gave_up) ++metrics_.failed_acquires;
  if (change.began_hold) count_grant(now, change);
  for (const Ledger::Hold& hold : change.ended_holds) {
    metrics_.hold.add(now - hold.since);
    if (history_) result_.grants[hold.number].ended = now;
  }
}

void Meter::count_wait(Duration length, Histogram& waits) {
  waits.add(length);
  metrics_.longest_wait = std::max(metrics_.longest_wait, length);
  metrics_.waiting_us += static_cast<std::uint64_t>(length / 1us);
}

void Meter::count_grant(TrueTime now, const Ledger::Change& change) {
  const Ledger::Wait& wait = *change.ended_wait;
  const Ledger::Node& client = ledger_.node(change.client);
  const Ledger::Hold& hold = client.holds.back();
  ++metrics_.grants;
  if (hold.cached) ++metrics_.cached_grants;
  if (history_)
    result_.grants.push_back({change.client, hold.lock, hold.mode, wait.since, now, {}, hold.grant.token});

  // A downgrade keeps the place that the client already had.
  const bool downgrade = hold.mode == Mode::read && client.hold(hold.lock, Mode::write) != nullptr;
  for (const Ledger::Party& waiter : ledger_.lock(hold.lock).waiters) {
    if (downgrade || ledger_.node(waiter.client).wait->event > wait.event) break;
    if (!conflict(waiter.mode, hold.mode)) continue;
    ++metrics_.overtakes;
    break;
  }
  if (hold.mode == Mode::write && hold.grant.token && !hold.cached) {
    protocols::Grant& last = highest_grants_[sim::index(hold.lock)];
    if (hold.grant.token > last.token) {
      last = hold.grant;
    } else if (hold.grant.token < last.token || hold.grant.lease != last.lease ||
               !plan_.service->features().sticky) {
      // A claim that outlasts its round rightly keeps its token.
      ++metrics_.token_regressions;
    }
  }
}

void Meter::on_fact(sim::View fact) {
  if (const auto* asked = fact.get_if<facts::Asked>()) {
    ++metrics_.acquire_requests;
    if (asked->operation == facts::Asked::Operation::watch) ++metrics_.watches;
    if (asked->operation == facts::Asked::Operation::listing) ++metrics_.child_listings;
  } else if (const auto* ended = fact.get_if<facts::RoundEnded>()) {
    ++(ended->how == facts::RoundEnded::How::completed ? metrics_.completed_rounds : metrics_.failed_rounds);
  } else if (const auto* refused = fact.get_if<facts::AccessRefused>()) {
    ++(refused->access == Mode::write ? metrics_.refused_writes : metrics_.refused_reads);
  } else if (fact.is<facts::WriteAccepted>() || fact.is<facts::JobDone>()) {
    ++metrics_.accepted_writes;
  } else if (const auto* queued = fact.get_if<facts::StillQueued>()) {
    if (++metrics_.unfinished_waits > most_queued_rounds) {
      throw LimitExceeded(fmt::format(
          "more than {} rounds are still queued at the end; lower the clients' rate", most_queued_rounds));
    }
    count_wait(std::min(queued->age, plan_.duration), open_waits_);
  } else if (fact.is<facts::Woken>()) {
    ++metrics_.wake_ups;
  } else if (fact.is<facts::AttemptFailed>()) {
    ++metrics_.failed_attempts;
  }
}

void Meter::on_fault(const facts::Firing& firing) {
  ++result_.fired[firing.fault];
  if (history_) result_.faults.push_back(firing);
}

void Meter::on_skip(std::size_t fault) {
  ++skips_[fault];
  ++metrics_.skipped_faults;
}

void Meter::note_skips() {
  std::vector<std::string> absent;
  for (std::size_t i = 0; i < plan_.faults.size(); ++i) {
    const FaultPlan& fault = plan_.faults[i];
    // Repeats at random may well miss a run.
    const bool missed = result_.fired[i] == 0 && skips_[i] == 0 && (!fault.every || fault.on);
    if (!missed && result_.fired[i] == 0 && skips_[i] == 0) absent.push_back(fault_label(plan_, i));
    if (missed) ++metrics_.skipped_faults;
    if (!missed && skips_[i] == 0) continue;
    const char* why =
        fault.from.given ? "nobody had the role, or both sides were the same node" : "nobody had the role";
    if (missed) why = fault.on ? "its step never came in time" : "its time never came";
    const char* how_often = result_.fired[i] > 0 ? " at times" : "";
    result_.notes.push_back(
        fmt::format("Fault {} ({}) was skipped{}: {}.", i + 1, name(fault.kind), how_often, why));
  }
  if (!absent.empty())
    result_.notes.push_back(fmt::format("{}{}.", never_came_round, fmt::join(absent, ", ")));
}

void Meter::on_end(TrueTime end) {
  bool stuck_in_release = false;
  for (const Ledger::Node& node : ledger_.nodes()) {
    stuck_in_release = stuck_in_release ||
                       (node.release && node.running() && end - node.release->since > plan_.outage_after);
    if (!node.wait) continue;
    ++metrics_.unfinished_waits;
    count_wait(end - node.wait->since, open_waits_);
  }
  result_.ending.played_out.acquire = metrics_.acquire;
  metrics_.acquire.merge(open_waits_);
  if (stuck_in_release) result_.notes.emplace_back("A client's release had not returned when the run ended.");
  metrics_.simulated_us = static_cast<std::uint64_t>(end.time_since_epoch() / 1us);
  note_skips();
  if (metrics_.grants == 0)
    result_.notes.emplace_back("Nobody got the lock, so this run shows nothing about safety.");
}

}  // namespace locksim
