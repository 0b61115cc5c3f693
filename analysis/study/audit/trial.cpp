#include "analysis/study/audit/trial.hpp"

#include <algorithm>

#include "analysis/run.hpp"
#include "sim/world.hpp"

namespace locksim::audit {
namespace {

constexpr std::uint64_t events_of_a_sample = 200'000;

// Follows the staged clients, to tell when the attack is over and what it cost them.
class Aftermath : public sim::Observer {
 public:
  Aftermath(const Plan& plan, Duration ttl, bool staged)
      : plan_(plan), staged_(staged), ttl_(ttl), fired_(plan.faults.size()), clients_(plan.nodes.size()) {}

  void on_begin(const sim::World& world) override { world_ = &world; }

  void on_record(const sim::Record& record) override {
    if (!staged_) return;
    if (record.node == NodeId::none) {
      on_fault(record);
    } else if (plan_.is_client(record.node)) {
      on_client(record, clients_[sim::index(record.node)]);
    } else {
      return;
    }
    const bool worked =
        std::ranges::any_of(clients_, [](const Client& c) { return c.holds > 0 && c.frozen == 0; });
    const bool wanted =
        std::ranges::any_of(clients_, [](const Client& c) { return c.wants && c.frozen == 0; });
    if (worked || !wanted) {
      end_outage(record.at);
    } else if (!outage_since_) {
      outage_since_ = record.at;
    }
  }

  std::uint64_t events() const { return world_->events(); }
  bool skipped() const { return skipped_; }
  bool fired() const { return !skipped_ && std::ranges::count(fired_, false) == 0; }
  // A TTL has passed since the last fault, the holders of that time have left, and a later round is complete.
  bool settled() const { return calm() && served_; }
  bool calm() const {
    return fired() && open_ == 0 && !rolling_ && std::ranges::none_of(clients_, [this](const Client& client) {
             return client.holds > 0 && client.granted < last_fault_ + ttl_;
           });
  }

  Outages outages(TrueTime end) {
    outages_.endless = !settled() && outage_since_;
    end_outage(end);
    return outages_;
  }

 private:
  struct Client {
    int holds = 0, frozen = 0;
    bool wants = false;  // It goes on wanting the lock after it gives up.
    std::int64_t rounds = 0;
    TrueTime granted;
  };

  void on_fault(const sim::Record& record) {
    skipped_ = skipped_ || record.payload.is<facts::FaultSkipped>();
    const auto* began = record.payload.get_if<facts::FaultBegan>();
    const auto* ended = record.payload.get_if<facts::FaultEnded>();
    if (began == nullptr && ended == nullptr) return;
    const facts::Firing& firing = began != nullptr ? *began->firing : *ended->firing;
    const int change = began != nullptr ? 1 : -1;
    fired_[firing.fault] = true;
    if (plan_.faults[firing.fault].kind == FaultKind::rolling_restart) rolling_ = firing.more_turns;
    // A delay is over when the last of what it delayed has arrived.
    const bool delays = firing.kind == FaultKind::delay;
    last_fault_ = std::max(last_fault_, record.at + (delays ? longest(plan_.faults[firing.fault].by) : 0s));
    served_ = false;
    if (firing.until) open_ += change;
    const bool freezes = firing.kind == FaultKind::pause || firing.kind == FaultKind::hang;
    for (const NodeId target : firing.targets) clients_[sim::index(target)].frozen += freezes ? change : 0;
  }

  void on_client(const sim::Record& record, Client& client) {
    const sim::View fact = record.payload;
    if (record.kind == sim::RecordKind::stop) {
      client.holds = 0;
      client.wants = false;
    } else if (fact.is<facts::Requested>()) {
      client.wants = true;
    } else if (fact.is<facts::Granted>()) {
      ++client.holds;
      client.wants = false;
      client.granted = record.at;
    } else if (fact.is<facts::JobSkipped>()) {
      client.wants = false;
    } else if (fact.is<facts::Left>()) {
      --client.holds;
    } else if (const auto* round = fact.get_if<facts::RoundEnded>()) {
      if (round->how != facts::RoundEnded::How::not_acquired && client.granted >= last_fault_ + ttl_)
        served_ = true;
      if (!round->again && ++client.rounds == plan_.nodes[sim::index(record.node)].workload->rounds)
        client.wants = false;
    }
  }

  void end_outage(TrueTime now) {
    const std::optional<TrueTime> since = std::exchange(outage_since_, std::nullopt);
    if (!since) return;
    outages_.longest = std::max(outages_.longest, now - *since);
    if (open_ == 0 && fired())
      outages_.after_fault = std::max(outages_.after_fault, now - std::max(*since, last_fault_));
  }

  const Plan& plan_;
  bool staged_;
  const sim::World* world_ = nullptr;
  Duration ttl_;
  std::vector<bool> fired_;
  std::vector<Client> clients_;
  int open_ = 0;

  bool skipped_ = false, served_ = false;
  bool rolling_ = false;  // A rolling restart has turns to come.
  TrueTime last_fault_;
  std::optional<TrueTime> outage_since_;
  Outages outages_;
};

}  // namespace

Trial play(const Stage& stage, const Attack& attack, const Probe& probe, const sim::Limits& limits,
           bool sample) {
  const Plan plan = make_plan(stage.scenario(attack, probe), *stage.plan().protocol);
  if (std::ranges::any_of(plan.faults, [&](const FaultPlan& fault) { return !plan.has_effect(fault.kind); }))
    throw InputError("the service, as it is configured, does no such thing");
  Aftermath aftermath(plan, stage.ttl(), !attack.own_workload);
  Run run(plan, probe.phase.seed,
          {.violations = 1, .limits = limits, .observers = {&aftermath}, .play_on = !sample});
  const auto over = [&] {
    return aftermath.skipped() || aftermath.settled() ||
           ((sample || attack.own_workload) && aftermath.events() > events_of_a_sample);
  };
  Trial trial;
  while (trial.length < plan.duration && !over()) {
    trial.length = std::min<Duration>(trial.length + 1s, plan.duration);
    run.advance_to(TrueTime(trial.length));
  }
  const Result result = run.finish();
  trial.events = result.metrics.events;
  trial.fired = aftermath.fired();
  if (!trial.fired) return trial;
  for (const Property property : finding_kinds) trial.did[index(property)] = result.violated(property);
  trial.conclusive = result.exercised() && result.settled() &&
                     (attack.own_workload ? trial.length > plan.max_stall : aftermath.calm());
  trial.outages = aftermath.outages(TrueTime(trial.length));
  return trial;
}

}  // namespace locksim::audit
