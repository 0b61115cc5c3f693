#include "analysis/checkers/overtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/metrics/summary.hpp"
#include "scenarios/run/fault_driver.hpp"
#include "scenarios/run/resource.hpp"

namespace locksim::checkers {
namespace {

// Overtime may take as many events as the run did, or this many.
constexpr std::uint64_t fewest_overtime_events = 200'000;

// What a violation in overtime came from, if no fault was in force. By property.
constexpr std::array<std::string_view, finding_kinds.size()> set_going{
    "a round is still under way", "a write is still to come", "a wait is still open",
    "the servers have not come to rest", "a round is still under way"};

}  // namespace

Overtime::Overtime(const Plan& plan, const Ledger& ledger, const JobsOnce& jobs, Result& result)
    : plan_(plan),
      ledger_(ledger),
      jobs_(jobs),
      result_(result),
      ttl_(plan.service->effective_ttl(plan.cluster.longest_ttl)),
      clients_(plan.nodes.size()) {}

void Overtime::on_change(const sim::Record& record, const Ledger::Change& change) {
  Client& client = clients_[sim::index(change.client)];
  if (change.began_wait && !client.round_began) client.round_began = record.at;
  if (record.payload.is<facts::RoundEnded>()) client.through = *std::exchange(client.round_began, {});
  if (record.kind == sim::RecordKind::stop) client.round_began.reset();
  if (!playing_) {
    if (change.gave_up) upset_ = record.at;
    return;
  }
  if (!past_mark_) past_mark_ = record.id;
  if (change.began_hold) granted_[sim::index(change.ended_wait->lock)] = record.at;
  if (change.ended_wait && change.ended_wait->since <= end_ && open_waits_ > 0) {
    --open_waits_;
    result_.ending.played_out.acquire.add(record.at - change.ended_wait->since);
  }
}

void Overtime::on_fault(const sim::Record& record, const facts::Firing& firing, bool begins) {
  last_fault_ = upset_ = record.at;
  past_mark_.reset();
  if (!begins) {
    lasting_.erase(firing.number);
  } else if (firing.until) {
    lasting_.emplace(firing.number, firing.fault);
  }
}

// It has left the round that it was in, and has been through a whole one since anything last went wrong.
bool Overtime::is_through(NodeId id) const {
  const Ledger::Node& node = ledger_.node(id);
  const Client& client = clients_[sim::index(id)];
  if (!node.running()) return true;
  if (client.round_began && *client.round_began <= mark()) return false;
  return node.rounds_left == 0 || client.through >= upset_;
}

bool Overtime::all_through() const {
  for (std::size_t i = plan_.first_client(); i < clients_.size(); ++i) {
    if (!is_through(sim::node_id(i))) return false;
  }
  return true;
}

// A write outlives its round if the client crashes or stops waiting for the answer.
NodeId Overtime::late_writer(const sim::World& world) const {
  for (const sim::InFlight& message : world.in_flight(plan_.resource)) {
    if (!message.payload.is<Resource::Write>()) continue;
    if (!past_mark_ || message.sent < *past_mark_ || !ledger_.node(message.from).blocked) return message.from;
  }
  return NodeId::none;
}

bool Overtime::at_rest(const sim::World& world) const {
  // A lease that a fault has doomed takes up to a TTL to go.
  if (last_fault_ && world.now() < *last_fault_ + std::min(ttl_, plan_.max_stall)) return false;
  return open_waits_ == 0 && all_through() && late_writer(world) == NodeId::none &&
         jobs_.open(world, end_).empty();
}

void Overtime::play_to_rest(sim::World& world, FaultDriver& driver) {
  const std::uint64_t most_events = world.events() + std::max(world.events(), fewest_overtime_events);
  driver.play_on(world);
  while (world.events() < most_events && world.now() - end_ < max_duration) {
    const bool waited_enough = world.now() - mark() > plan_.max_stall + 2 * ttl_;
    if (!driver.busy() && (waited_enough || at_rest(world))) return;
    const TrueTime next = world.now() + std::max<Duration>(1ms, (world.now() - end_) / 8);
    while (const auto alarm = world.run(next)) driver.on_alarm(world, *alarm);
  }
}

bool Overtime::recurs(std::size_t fault) const {
  const FaultPlan& planned = plan_.faults[fault];
  const std::optional<std::size_t> follows = planned.after ? planned.after : planned.after_end;
  return planned.every || (follows && recurs(*follows));
}

std::string Overtime::in_force(std::size_t fault) const {
  return fault_label(plan_, fault) + " is still in force";
}

// What could yet turn the property when overtime is over. Empty if nothing could.
std::string Overtime::still_open(const sim::World& world, const FaultDriver& driver,
                                 Property property) const {
  if (!lasting_.empty()) return in_force(lasting_.begin()->second);
  if (driver.busy()) return "a fault is still due";
  if (property == Property::consensus) return {};
  const bool data = property == Property::data_integrity;
  if (const NodeId writer = data ? late_writer(world) : NodeId::none; writer != NodeId::none)
    return plan_.name(writer) + "'s write is still in flight";
  // A backlog of jobs that moves is merely long.
  if (data && jobs_.last_effect() <= std::max(end_, world.now() - plan_.max_stall)) {
    if (std::string job = jobs_.open(world, end_); !job.empty()) return job;
  }
  const bool fresh_fault = last_fault_ && world.now() - *last_fault_ <= plan_.max_stall + 2 * ttl_;
  for (std::size_t i = plan_.first_client(); i < clients_.size(); ++i) {
    const NodeId id = sim::node_id(i);
    const Ledger::Node& node = ledger_.node(id);
    if (property != Property::progress && !node.holds.empty() && node.holds.front().since <= mark()) {
      // One that cannot go on harms the data only if the lock has passed to another meanwhile.
      const bool passed_on = data && result_.violated(Property::mutual_exclusion);
      if (node.working() || passed_on) return plan_.name(id) + "'s write is still to come";
    }
    const Ledger::Wait* wait = node.held_up_by();
    if (wait == nullptr || is_through(id) || world.now() - wait->since <= plan_.outage_after) continue;
    const auto works = [this](const Ledger::Party& holder) { return ledger_.node(holder.client).working(); };
    const Ledger::Lock& lock = ledger_.lock(wait->lock);
    // A queue that moves is merely long.
    const bool moves = std::ranges::any_of(lock.holders, works) ||
                       granted_[sim::index(wait->lock)] > std::max(end_, world.now() - plan_.outage_after);
    if (!moves && (fresh_fault || property == Property::progress))
      return plan_.name(id) + "'s wait is still open";
  }
  return {};
}

void Overtime::count_played_out(const Metrics& at_end) {
  const Metrics& later = result_.metrics;
  Metrics& out = result_.ending.played_out;
  Histogram waits = std::move(out.acquire);
  for (; open_waits_ > 0; --open_waits_) waits.add(max_duration);
  out = at_end;
  out.longest_wait = waits.max().value_or(0s);
  out.acquire = std::move(waits);
  out.longest_stall = later.longest_stall;
  out.longest_overlap = later.longest_overlap;
  // What is unsettled may yet happen once.
  const auto count = [this](Property property, std::uint64_t found) {
    return std::max<std::uint64_t>(found, result_.unsettled(property) ? 1 : 0);
  };
  out.overlaps = count(Property::mutual_exclusion, later.overlaps);
  if (plan_.jobs) {
    out.duplicate_jobs = count(Property::data_integrity, later.duplicate_jobs);
    out.missed_jobs = count(Property::data_integrity, later.missed_jobs);
  } else {
    out.lost_updates = count(Property::data_integrity, later.lost_updates);
  }
  out.stalls = count(Property::progress, later.stalls);
  out.lost_locks = count(Property::lost_locks, later.lost_locks);
}

void Overtime::play(sim::World& world, FaultDriver& driver, const std::function<void()>& measure) {
  const auto verdicts = result_.verdicts;
  std::vector<Violation> violations = result_.violations, losses = result_.losses;
  Metrics metrics = result_.metrics;
  Ending& ending = result_.ending;
  const auto staged = std::ranges::find_if(lasting_, [this](const auto& l) { return !recurs(l.second); });
  if (staged != lasting_.end()) ending.inside_fault = in_force(staged->second);
  std::string at_end = ending.inside_fault;
  if (at_end.empty() && !lasting_.empty()) at_end = in_force(lasting_.begin()->second);

  playing_ = true;
  end_ = world.now();
  open_waits_ = metrics.unfinished_waits;
  granted_.resize(plan_.locks.size());
  std::string stopped;
  try {
    play_to_rest(world, driver);
  } catch (const LimitExceeded& limit) {
    stopped = fmt::format("playing on hits a limit: {}", limit.what());
  }
  measure();

  for (const Property property : finding_kinds) {
    const bool loss = property == Property::lost_locks;
    if (loss ? !losses.empty() : verdicts[index(property)] != Verdict::held) continue;
    std::string& why = loss ? ending.why_no_loss : ending.why[index(property)];
    const std::vector<Violation>& later = result_.list_of(property);
    if (const auto turn = std::ranges::find(later, property, &Violation::property); turn != later.end()) {
      why =
          fmt::format("{}; played on, {} at {}", at_end.empty() ? set_going[index(property)] : at_end,
                      loss ? "a lock is lost" : "it is violated", rounded_text(turn->at.time_since_epoch()));
    } else if (!ending.inside_fault.empty()) {
      why = ending.inside_fault;
    } else {
      why = stopped.empty() ? still_open(world, driver, property) : stopped;
    }
  }
  count_played_out(metrics);
  result_.verdicts = verdicts;
  result_.violations = std::move(violations);
  result_.losses = std::move(losses);
  result_.metrics = std::move(metrics);
}

}  // namespace locksim::checkers
