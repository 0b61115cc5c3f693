#include "analysis/checkers/monitor.hpp"

#include <algorithm>

#include "sim/world.hpp"

namespace locksim {

Monitor::Monitor(const Plan& plan, const RunOptions& options, Result& result)
    : plan_(plan),
      result_(result),
      observers_(options.observers),
      ledger_(plan),
      service_(plan),
      findings_(result, options.violations),
      mutual_exclusion_(ledger_, findings_),
      progress_(plan, ledger_, service_, findings_),
      consensus_(findings_),
      lost_locks_(plan, ledger_, service_, findings_),
      jobs_(plan, findings_),
      meter_(plan, ledger_, result, options.history),
      outages_(plan, ledger_),
      overtime_(plan, ledger_, jobs_, result) {
  std::copy_if(observers_.begin(), observers_.end(), std::back_inserter(detailed_),
               [](const auto* o) { return o->wants_detail(); });
  result.notes = plan.notes;
  if (!plan.semantics.consensus) {
    result.verdicts[index(Property::consensus)] = Verdict::not_applicable;
  }
}

void Monitor::on_begin(const sim::World& world) {
  world_ = &world;
  for (sim::Observer* observer : observers_) observer->on_begin(world);
}

void Monitor::on_record(const sim::Record& record) {
  const bool detail = record.kind > sim::RecordKind::resume;
  if (!detail) check(record);
  for (sim::Observer* observer : detail ? detailed_ : observers_) observer->on_record(record);
}

void Monitor::on_handled(NodeId node) {
  for (sim::Observer* observer : detailed_) observer->on_handled(node);
}

void Monitor::check(const sim::Record& record) {
  progress_.advance(*world_, record.at);
  mutual_exclusion_.advance(record);
  if (record.node == NodeId::none) return on_fault_record(record);
  if (plan_.jobs) {
    jobs_.on_record(record);
    if (record.payload.is<facts::JobSkipped>()) outages_.on_read(record.node);
  }
  if (const auto* renewal = record.payload.get_if<facts::LeaseRenewed>())
    return ledger_.on_renewal(record.at, record.node, *renewal);
  if (const auto* expiry = record.payload.get_if<facts::LeaseExpired>()) {
    if (record.at >= TrueTime()) ++result_.metrics.expiries;
    return ledger_.on_expiry(record.node, *expiry);
  }
  if (plan_.is_server(record.node)) return on_server_record(record);
  if (const auto* change = ledger_.on_record(record)) on_change(record, *change);
  if (!ended_) meter_.on_fact(record.payload);
  if (const auto* stepped = record.payload.get_if<facts::Stepped>();
      stepped != nullptr && stepped->step == Step::read)
    outages_.on_read(record.node);
  if (const auto* write = record.payload.get_if<facts::WriteAccepted>())
    data_integrity_.check(record, *write, findings_);
  if (const auto* report = record.payload.get_if<facts::LossReported>())
    lost_locks_.on_report(record, report->lock);
}

void Monitor::on_change(const sim::Record& record, const checkers::Ledger::Change& change) {
  mutual_exclusion_.on_change(*world_, record, change);
  progress_.on_change(record.at, change);
  lost_locks_.on_change(record, change);
  overtime_.on_change(record, change);
  if (ended_) return;
  meter_.on_change(record.at, change);
  outages_.on_change(record.at, change);
}

void Monitor::on_server_record(const sim::Record& record) {
  const sim::View fact = record.payload;
  const bool consensus = plan_.semantics.consensus;
  if (const auto* commit = fact.get_if<facts::Committed>()) {
    if (consensus) consensus_.on_commit(record, *commit);
    return;
  }
  service_.on_record(record);
  if (record.kind != sim::RecordKind::fact) {
    ledger_.on_record(record);
  } else if (const auto* removed = fact.get_if<facts::ClaimRemoved>()) {
    ledger_.on_claim_removed(record.at, *removed);
    lost_locks_.on_removal(record, *removed);
  } else if (const auto* added = fact.get_if<facts::ClaimAdded>()) {
    ledger_.on_claim_added(*added);
  } else if (const auto* refusal = fact.get_if<facts::ClientRefused>()) {
    ledger_.on_refusal(record.node, refusal->client);
  } else if (fact.is<facts::Serving>()) {
    ledger_.on_serving(record.node);
    lost_locks_.on_taking_over(record);
  } else if (const auto* election = fact.get_if<facts::LeaderElected>()) {
    if (record.at >= TrueTime()) ++result_.metrics.elections;
    if (consensus) consensus_.on_election(record, *election);
    lost_locks_.on_taking_over(record);
  } else if (const auto* broken = fact.get_if<facts::InvariantBroken>()) {
    consensus_.on_panic(record, *broken);
  }
}

void Monitor::on_fault_record(const sim::Record& record) {
  if (const auto* skipped = record.payload.get_if<facts::FaultSkipped>())
    return meter_.on_skip(skipped->fault);
  const auto* began = record.payload.get_if<facts::FaultBegan>();
  const facts::Firing& firing =
      began != nullptr ? *began->firing : *record.payload.get_if<facts::FaultEnded>()->firing;
  if (began != nullptr && !ended_) meter_.on_fault(firing);
  overtime_.on_fault(record, firing, began != nullptr);
  if (firing.kind != FaultKind::hang) return;
  for (const NodeId client : firing.targets) on_change(record, ledger_.on_hang(client, began != nullptr));
}

void Monitor::on_end(TrueTime end) {
  progress_.on_end(*world_, end);
  mutual_exclusion_.on_end(end);
  meter_.on_end(end);
  if (const std::string note = jobs_.on_end(*world_, end); !note.empty()) result_.notes.push_back(note);
  outages_.on_end(end, result_);
  result_.metrics.ephemeral_nodes = service_.most_claims();
  std::stable_sort(result_.violations.begin(), result_.violations.end(),
                   [](const Violation& a, const Violation& b) { return a.at < b.at; });
  for (sim::Observer* observer : observers_) observer->on_end(end);
}

void Monitor::play_on(sim::World& world, FaultDriver& driver) {
  ended_ = true;
  observers_.clear();
  detailed_.clear();
  overtime_.play(world, driver, [&] {
    progress_.on_end(world, world.now());
    mutual_exclusion_.on_end(world.now());
    jobs_.find_missed(world);
  });
}

}  // namespace locksim
