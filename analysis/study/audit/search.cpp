#include "analysis/study/audit/search.hpp"

#include <algorithm>
#include <cmath>

namespace locksim::audit {
namespace {

constexpr std::array steps_in_turn{Step::write, Step::read,    Step::grant,  Step::request,
                                   Step::read,  Step::release, Step::applied};
static_assert(fewest_phases == 3 * steps_in_turn.size());

// The gap between a job's effect and its mark is too short to be met by chance, so it takes a turn of `read`.
Step step_in_turn(const Stage& stage, std::uint64_t turn) {
  constexpr std::size_t second_read = 4;
  const std::optional<Jobs>& jobs = stage.plan().jobs;
  const bool marks = jobs && (jobs->mark == Jobs::Mark::after || jobs->mark == Jobs::Mark::before);
  turn %= steps_in_turn.size();
  return marks && turn == second_read ? Step::mark : steps_in_turn[turn];
}

bool concerns_safety(std::size_t harm) {
  return harm == index(Property::mutual_exclusion) || harm == index(Property::data_integrity);
}

// Sizes are round numbers, 1 to 2.5% apart, and whole milliseconds.
Duration round_down(Duration size) {
  Duration unit = 1ms;
  while (size >= 1000 * unit) unit *= 10;
  if (size >= 500 * unit) {
    unit *= 10;
  } else if (size >= 100 * unit) {
    unit *= size >= 200 * unit ? 5 : 2;
  }
  return size / unit * unit;
}

Duration share_of(Duration whole, double share) {
  return Duration(static_cast<Duration::rep>(static_cast<double>(whole.count()) * share));
}

// Each factor of ten between the two is as likely as the next.
Duration log_between(Duration low, Duration high, sim::Random& random) {
  if (high <= low) return high;
  return share_of(low,
                  sim::portable_exp(random.fraction() * sim::portable_log(seconds(high) / seconds(low))));
}

Duration in_microseconds(Duration time) { return std::chrono::floor<std::chrono::microseconds>(time); }

}  // namespace

Search::Search(const Stage& stage, const Attack& attack, Duration reach, const Effort& effort)
    : stage_(&stage), attack_(&attack), reach_(attack.sized() ? reach : 0s), effort_(effort) {
  if (attack.own_workload) effort_.phases = fewest_phases;
}

bool Search::applies(std::size_t harm) const {
  if (harm == needless_loss) return !attack_->own_workload;
  return harm != index(Property::consensus) || stage_->plan().semantics.consensus;
}

const Trial& Search::trial(const Probe& probe) {
  const auto [entry, is_new] = trials_.try_emplace(probe);
  if (!is_new || !refusal_.empty()) return entry->second;
  try {
    entry->second = play(*stage_, *attack_, probe, effort_.limits);
  } catch (const InputError& error) {
    refusal_ = error.what();
  }
  for (std::size_t harm = 0; harm < harms; ++harm) {
    if (entry->second.did[harm] && (!shortest_[harm] || probe.size < shortest_[harm]->size))
      shortest_[harm] = probe;
  }
  return entry->second;
}

void Search::attempt(const Probe& probe) { trial({probe.phase, std::min(probe.size, reach_)}); }

std::vector<Probe> Search::harmful(std::size_t harm, std::size_t most) const {
  std::vector<Probe> probes;
  for (const auto& [probe, run] : trials_) {
    if (run.did[harm] && (probes.empty() || probes.back().phase != probe.phase)) probes.push_back(probe);
  }
  std::ranges::stable_sort(probes, {}, &Probe::size);
  probes.resize(std::min(probes.size(), most));
  return probes;
}

// Each step of a round in turn, and with each lap another way to choose the size.
Probe Search::spread(std::uint64_t number, Duration top) const {
  sim::Random random = sim::Random(number).named("audit");
  Phase phase{.seed = number + 1, .cast = random(), .step = step_in_turn(*stage_, number)};
  // The first round is the most contested, since the clients start together.
  phase.nth = std::max<std::int64_t>(1, random.between(-1, 5));
  if (phase.step == Step::read) phase.delay = in_microseconds(share_of(stage_->hold(), random.fraction()));
  if (phase.step == Step::request && random.chance(0.5))
    phase.delay = in_microseconds(log_between(100us, 10ms, random));
  switch (number / steps_in_turn.size() % 6) {
    case 0:
      return {phase, top};
    case 1:
      return {phase, 0s};
    case 2:
      phase.quiet = true;
      phase.nth = 5;  // By then the others have usually left.
      return {phase, top};
    case 3:
      return {phase, round_down(log_between(top / 20 + 1us, top, random))};
    case 4:
      return {phase, round_down(log_between(1ms, top / 20, random))};
    default:
      return {phase, round_down(share_of(top, random.fraction()))};
  }
}

// The same clients at another phase of the timers, and in turn at the same step and at each of the others.
Probe Search::near(const Phase& phase, std::uint64_t number, Duration top) const {
  sim::Random random = sim::Random(number).named("near");
  Probe probe{phase, top};
  probe.phase.seed = 1'000'000 + number;
  if (number % 3 == 1) {
    probe.phase.step = step_in_turn(*stage_, number / 3);
    const bool later = probe.phase.step == Step::read || random.chance(0.3);
    probe.phase.delay = later ? in_microseconds(share_of(stage_->hold(), random.fraction())) : 0s;
  } else if (phase.delay > 0s) {
    const Duration range = phase.step == Step::read ? stage_->hold() : 2 * phase.delay;
    const Duration moved = phase.delay + share_of(range, (random.fraction() - 0.5) / 2);
    probe.phase.delay = in_microseconds(std::clamp<Duration>(moved, 0s, share_of(stage_->hold(), 0.99)));
  }
  if (random.chance(0.3)) probe.size = round_down(share_of(top, std::sqrt(random.fraction())));
  return probe;
}

void Search::descend(std::size_t harm) {
  const Phase phase = shortest_[harm]->phase;
  if (trial({phase, 0s}).did[harm]) return;
  for (Duration harmless{};;) {
    const Duration high = shortest_[harm]->size;
    Duration middle = round_down((harmless + high) / 2);
    if (middle <= harmless) middle = round_down(high - 1ns);
    if (middle <= harmless || (effort_.rough && harmless > share_of(high, 0.9))) return;
    if (!trial({phase, middle}).did[harm]) harmless = middle;
  }
}

void Search::confirm(std::size_t harm, Duration ceiling, std::uint64_t quota) {
  const std::optional<Probe>& found = shortest_[harm];
  std::uint64_t harmless = 0, fired = 0, wasted = 0, spread_out = 0;
  for (std::uint64_t number = 0; harmless < quota && wasted < 4 * quota && refusal_.empty(); ++number) {
    if (found && found->size == 0s) return;
    if (fired == 0 && wasted > 2 * fewest_phases) return;
    const Duration before = found ? found->size : ceiling;
    const Duration top = found ? std::min(round_down(found->size - 1ns), ceiling) : ceiling;
    const Trial& run =
        trial(found && number % 3 != 0 ? near(found->phase, number, top) : spread(spread_out++, top));
    fired += run.fired ? 1 : 0;
    if (!run.did[harm]) {
      ++(run.conclusive ? harmless : wasted);
      continue;
    }
    descend(harm);
    if (found->size < share_of(before, 0.95)) harmless = 0;
  }
}

void Search::run() {
  // The runs for one harm may lower the find of another.
  for (bool again = true; again;) {
    again = false;
    for (std::size_t harm = 0; harm < harms; ++harm) {
      const std::optional<Probe>& found = shortest_[harm];
      const auto size = [&] { return found ? found->size : max_duration; };
      if (!applies(harm) || (confirmed_[harm] && size() >= share_of(*confirmed_[harm], 0.95))) continue;
      if (!found) confirm(harm, reach_, effort_.phases);
      if (found) descend(harm);
      const std::uint64_t quota = effort_.phases * (harm == needless_loss ? 1 : 2);
      if (found) confirm(harm, reach_, effort_.rough ? quota / 7 : quota);
      confirmed_[harm] = size();
      again = true;
    }
  }
}

void Search::press(Duration size) {
  for (std::size_t harm = 0; harm < harms; ++harm) {
    if (concerns_safety(harm) && !evidence(harm, size).shortest)
      confirm(harm, std::min(size, reach_), 4 * effort_.phases);
  }
  run();
}

Search::Evidence Search::evidence(std::size_t harm, Duration up_to) const {
  Evidence evidence;
  if (shortest_[harm] && shortest_[harm]->size <= up_to) evidence.shortest = shortest_[harm];
  for (const auto& [probe, run] : trials_) {
    if (!run.conclusive || probe.size > up_to || (evidence.shortest && probe.size >= evidence.shortest->size))
      continue;
    ++evidence.harmless;
    evidence.largest = std::max(evidence.largest, probe.size);
  }
  return evidence;
}

bool Search::clears(const Evidence& evidence) const {
  return !evidence.shortest && refusal_.empty() && evidence.harmless >= effort_.phases;
}

bool Search::fired() const {
  return std::ranges::any_of(trials_, [](const auto& entry) { return entry.second.fired; });
}

std::string Search::why_not_played() const {
  if (!refusal_.empty()) return refusal_;
  return fired() ? "" : "it never fired, since nobody had the role or the step never came";
}

}  // namespace locksim::audit
