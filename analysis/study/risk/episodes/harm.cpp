#include "analysis/study/risk/episodes/harm.hpp"

#include <algorithm>
#include <limits>

#include "analysis/run.hpp"
#include "analysis/study/risk/episodes/episode.hpp"

namespace locksim::risk {
namespace {

// Whether the clients get through their rounds.
class Health : public sim::Observer {
 public:
  explicit Health(const Plan& plan) : plan_(plan), round_since_(plan.nodes.size(), TrueTime::max()) {}

  void on_record(const sim::Record& record) override {
    if (const auto* began = record.payload.get_if<facts::FaultBegan>()) note_turn(*began->firing);
    if (record.node == NodeId::none) return;
    TrueTime& since = round_since_[sim::index(record.node)];
    if (record.payload.is<facts::Requested>()) {
      since = std::min(since, record.at);
    } else if (const auto* ended = record.payload.get_if<facts::RoundEnded>()) {
      (ended->how == facts::RoundEnded::How::completed ? completed_ : failed_) = record.at;
      since = TrueTime::max();
    } else if (record.kind == sim::RecordKind::stop) {
      since = TrueTime::max();
    }
  }

  bool works(const Run& run, Duration longest_round) const {
    const auto open = [](const Violation& v) { return !v.until && v.property != Property::consensus; };
    return std::ranges::min(round_since_) >= run.now() - longest_round &&
           failed_ <= completed_ + longest_round && std::ranges::none_of(run.so_far().violations, open);
  }

  // A rolling restart that waits for health, or draws its gap, may outlast the length that it was staged
  // with.
  bool rolls_after(TrueTime time) const { return !unfinished_rolls_.empty() || last_turn_ > time; }

 private:
  void note_turn(const facts::Firing& firing) {
    const FaultPlan& fault = plan_.faults[firing.fault];
    if (fault.kind != FaultKind::rolling_restart || fault.every) return;
    last_turn_ = std::max(last_turn_, firing.until.value());
    std::erase(unfinished_rolls_, firing.fault);
    if (firing.more_turns) unfinished_rolls_.push_back(firing.fault);
  }

  const Plan& plan_;
  std::vector<std::size_t> unfinished_rolls_;
  TrueTime last_turn_ = TrueTime::min();
  std::vector<TrueTime> round_since_;
  TrueTime completed_, failed_;
};

// The real time that a stretch of the episode stands for, as far as that is the episode's own.
double own_seconds(const Episode& episode, TrueTime since, TrueTime until) {
  const auto shared = [&](TrueTime begin, TrueTime end) {
    return std::max(0.0, seconds(std::min(until, end) - std::max(since, begin)));
  };
  double time = shared(episode.counts_from, until);
  for (const Episode::Sample& sample : episode.samples)
    time += (sample.scale - 1) * shared(sample.since, sample.until);
  return time;
}

// What lies wholly within a sample comes as often in the rest of that steady state.
double times_over(const Episode& episode, TrueTime since, TrueTime until) {
  if (since < episode.counts_from) return 0;
  for (const Episode::Sample& sample : episode.samples) {
    if (since >= sample.since && until < sample.until) return sample.scale;
  }
  return 1;
}

bool apart(const Episode& episode, TrueTime earlier, TrueTime later) {
  double gap = seconds(later - earlier);
  for (const Episode::Sample& sample : episode.samples) {
    if (earlier < sample.since && later >= sample.until)
      gap += (sample.scale - 1) * seconds(sample.until - sample.since);
  }
  return gap >= seconds(incident_gap);
}

void count_incidents(const Episode& episode, const Result& result, Property property, Harm& harm) {
  struct Incident {
    const Violation* first;
    TrueTime until;
  };
  std::vector<Incident> incidents;
  for (const Violation& violation : result.violations) {
    if (violation.property != property) continue;
    const TrueTime until = violation.until.value_or(harm.end);
    if (incidents.empty() || apart(episode, incidents.back().until, violation.at))
      incidents.push_back({&violation, until});
    incidents.back().until = std::max(incidents.back().until, until);
  }
  double& count = harm.amounts[index(property)];
  for (const auto& [first, until] : incidents) {
    if (count == 0 && until >= episode.counts_from) harm.first[index(property)] = *first;
    count += times_over(episode, first->at, until);
  }
}

}  // namespace

bool Harm::any() const {
  return amounts != Amounts() ||
         std::ranges::any_of(first, [](const auto& violation) { return violation.has_value(); });
}

Harm play(const Model& model, const Episode& episode) {
  const Plan plan = plan_of(model, episode.scenario);
  const TrueTime latest(plan.duration);
  const Duration round = to_duration(model.timing.round);
  Health health(plan);
  Run run(plan, episode.seed,
          {.violations = std::numeric_limits<std::size_t>::max(),
           .limits = model.limits,
           .observers = {&health},
           .play_on = false});
  // A lease that a fault left behind has run out by then, and a round that it holds up shows as long.
  // A job may be done again, or passed over, only when the next falls due.
  const Duration next_job = plan.jobs ? plan.jobs->every + plan.jobs->jitter.median() : 0s;
  const Duration settling = to_duration(model.timing.lease) + next_job + round + 1s;
  run.advance_to(episode.last_change + settling);
  while (run.now() < latest && (health.rolls_after(run.now() - settling) || !health.works(run, round)))
    run.advance_to(run.now() + 1s);

  Harm harm{.end = run.now()};
  harm.interrupted = harm.end == episode.next_event;
  if (harm.end == latest && !harm.interrupted && !health.works(run, to_duration(model.timing.recovery)))
    harm.amounts[measure::unrecovered] = 1;
  harm.own_time_s = own_seconds(episode, episode.counts_from, harm.end);
  const Result result = run.finish();
  for (const Property property : properties) count_incidents(episode, result, property, harm);
  for (const Violation& violation : result.violations) {
    if (violation.cause == "lost_update")
      harm.amounts[measure::lost_updates] += times_over(episode, violation.at, violation.at);
  }
  for (const Violation& loss : result.losses) {
    double& count = harm.amounts[measure::lost_locks];
    if (count == 0 && loss.at >= episode.counts_from) harm.first[measure::lost_locks] = loss;
    count += times_over(episode, loss.at, loss.at);
  }
  for (const Outage& outage : result.outages)
    harm.amounts[measure::downtime_s] += outage.weight * own_seconds(episode, outage.since, outage.until);
  return harm;
}

}  // namespace locksim::risk
