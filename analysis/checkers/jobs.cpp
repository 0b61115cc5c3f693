#include "analysis/checkers/jobs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/resource.hpp"
#include "sim/world.hpp"

namespace locksim::checkers {
namespace {

constexpr std::size_t remembered_effects = 1024;
// Of the jobs that are missed in a row, the rest are only counted.
constexpr std::int64_t most_missed_in_a_row = 100;

}  // namespace

JobsOnce::JobsOnce(const Plan& plan, Findings& findings)
    : plan_(plan), findings_(findings), series_(plan.jobs ? plan.locks.size() : 0) {}

void JobsOnce::on_record(const sim::Record& record) {
  if (record.kind == sim::RecordKind::stop) {
    for (Series& series : series_) leave(record, series);
  } else if (record.kind == sim::RecordKind::fact) {
    record.payload.visit<facts::JobBegun, facts::JobDone, facts::JobMarked, facts::Left>(
        [&](const auto& fact) { on_fact(record, fact); });
  }
}

void JobsOnce::on_fact(const sim::Record& record, const facts::JobBegun& fact) {
  Series& series = series_[sim::index(fact.lock)];
  series.under_way[record.node] = fact.job;
  if (fact.job > series.begun + 1) series.leaps[fact.job] = {record.node, record.at, record.id};
  series.begun = std::max(series.begun, fact.job);
}

void JobsOnce::on_fact(const sim::Record& record, const facts::JobDone& fact) {
  Series& series = series_[sim::index(fact.lock)];
  last_effect_ = record.at;
  series.left.erase(fact.job);
  if (fact.value <= series.highest_value) find_undone(record, fact);
  series.highest_value = std::max(series.highest_value, fact.value);
  if (!series.done.insert(fact.job)) {
    ++findings_.metrics().duplicate_jobs;
    std::vector<NodeId> clients{fact.client};
    if (const auto earlier = series.effects.find(fact.job); earlier != series.effects.end())
      clients.push_back(earlier->second.client);
    findings_.add({.property = Property::data_integrity,
                   .cause = "duplicate_job",
                   .at = record.at,
                   .since = record.at,
                   .until = record.at,
                   .lock = fact.lock,
                   .clients = std::move(clients),
                   .event = record.id,
                   .job = fact.job});
  }
  Effect& effect = series.effects.try_emplace(fact.job, Effect{fact.client, fact.value}).first->second;
  effect = {fact.client, std::min(effect.value, fact.value)};
  if (series.effects.size() <= remembered_effects + series.under_way.size()) return;
  series.effects.erase(std::ranges::find_if(series.effects, [&](const auto& each) {
    return std::ranges::none_of(series.under_way, [&](const auto& at) { return at.second == each.first; });
  }));
}

// The resource has gone back to an older copy. Of the effects that it lacks, those of earlier jobs stay lost.
void JobsOnce::find_undone(const sim::Record& record, const facts::JobDone& fact) {
  std::erase_if(series_[sim::index(fact.lock)].effects, [&](const auto& each) {
    const auto& [job, effect] = each;
    if (job >= fact.job || effect.value < fact.value) return false;
    ++undone_;
    findings_.add({.property = Property::data_integrity,
                   .cause = "missed_job",
                   .at = record.at,
                   .since = record.at,
                   .until = record.at,
                   .lock = fact.lock,
                   .clients = {fact.client, effect.client},
                   .event = record.id,
                   .job = job});
    return true;
  });
}

void JobsOnce::on_fact(const sim::Record& record, const facts::JobMarked& fact) {
  Series& series = series_[sim::index(fact.lock)];
  if (fact.job <= series.marked) return;
  series.marked = fact.job;
  // The mark has outlived its sender's round.
  if (series.left.contains(fact.job)) series.left[fact.job] = {fact.client, record.at, record.id};
}

void JobsOnce::on_fact(const sim::Record& record, const facts::Left& fact) {
  leave(record, series_[sim::index(fact.lock)]);
}

void JobsOnce::leave(const sim::Record& record, Series& series) {
  const auto job = series.under_way.extract(record.node);
  if (job && !series.done.contains(job.mapped()))
    series.left[job.mapped()] = {record.node, record.at, record.id};
}

std::vector<std::int64_t> JobsOnce::in_hand(const sim::World& world, LockId lock) const {
  std::vector<std::int64_t> jobs;
  const Series& series = series_[sim::index(lock)];
  jobs.reserve(series.under_way.size());
  for (const auto& [client, job] : series.under_way) jobs.push_back(job);
  for (const sim::InFlight& message : world.in_flight(plan_.resource)) {
    const auto* write = message.payload.get_if<Resource::Write>();
    if (write != nullptr && write->lock == lock && write->part != Resource::Part::mark)
      jobs.push_back(write->job);
  }
  std::ranges::sort(jobs);
  jobs.erase(std::unique(jobs.begin(), jobs.end()), jobs.end());
  return jobs;
}

void JobsOnce::find_missed(const sim::World& world) {
  std::int64_t missed = undone_;
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const Series& series = series_[i];
    const auto lock = static_cast<LockId>(i);
    for (std::int64_t first = series.done.next_absent(1); first <= series.passed();) {
      const std::int64_t last = std::min(series.done.next_present(first) - 1, series.passed());
      const std::vector<std::int64_t> spared = in_hand(world, lock);
      missed += last - first + 1 -
                std::ranges::count_if(spared, [=](std::int64_t job) { return job >= first && job <= last; });
      for (std::int64_t job = first; job <= std::min(last, first + most_missed_in_a_row); ++job) {
        if (!std::ranges::binary_search(spared, job)) report_missed(lock, job);
      }
      first = series.done.next_absent(last + 1);
    }
  }
  findings_.metrics().missed_jobs = static_cast<std::uint64_t>(missed);
}

void JobsOnce::report_missed(LockId lock, std::int64_t job) {
  const Series& series = series_[sim::index(lock)];
  const auto left = series.left.find(job);
  const auto leap = series.leaps.upper_bound(job);
  LOCKSIM_ASSERT(left != series.left.end() || leap != series.leaps.end());
  const Trace& trace = left != series.left.end() ? left->second : leap->second;
  findings_.add({.property = Property::data_integrity,
                 .cause = "missed_job",
                 .at = trace.at,
                 .since = trace.at,
                 .until = trace.at,
                 .lock = lock,
                 .clients = {trace.client},
                 .event = trace.event,
                 .job = job});
}

std::int64_t JobsOnce::due_before(TrueTime time) const {
  return plan_.jobs->due_by(std::max<Duration>(time.time_since_epoch() - 1ns, 0s));
}

std::string JobsOnce::on_end(const sim::World& world, TrueTime end) {
  if (!plan_.jobs) return {};
  findings_.metrics().due_jobs = static_cast<std::uint64_t>(due_before(end)) * series_.size();
  find_missed(world);
  const bool overdue = std::ranges::any_of(series_, [&](const Series& series) {
    return series.done.next_absent(series.passed() + 1) <= due_before(end - plan_.max_stall);
  });
  if (!overdue) return {};
  return "Some jobs had been due for longer than lock.max_stall when the run ended. "
         "They count as neither done nor missed.";
}

std::string JobsOnce::open(const sim::World& world, TrueTime end) const {
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const Series& series = series_[i];
    std::int64_t undone = series.done.next_absent(series.passed() + 1);
    for (const std::int64_t job : in_hand(world, static_cast<LockId>(i))) {
      if (!series.done.contains(job)) undone = std::min(undone, job);
    }
    if (undone <= due_before(end)) return fmt::format("job {} is still to be done", undone);
    // Whoever comes next will do it again.
    const std::int64_t unmarked = series.marked + 1;
    if (plan_.jobs->mark == Jobs::Mark::after && plan_.guard != Guard::unique && unmarked <= due_before(end))
      return fmt::format("job {} is done, but not marked", unmarked);
  }
  return {};
}

}  // namespace locksim::checkers
