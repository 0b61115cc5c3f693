// Samples never draw above the largest, so they would "prove" that no longer fault occurs.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "analysis/metrics/statistics.hpp"
#include "analysis/parallel.hpp"
#include "analysis/report/text.hpp"
#include "analysis/study/risk/episodes/episode.hpp"
#include "analysis/study/risk/findings.hpp"
#include "analysis/study/risk/wording.hpp"

namespace locksim::risk {
namespace {

constexpr double step = 1.05;
constexpr std::uint64_t episodes_per_size = 32;

// Plays one event of the source by itself, at sizes that rise in steps from the largest sample.
class Ladder {
 public:
  Ladder(const Study& study, std::size_t source) : study_(study), source_(source) {
    const sim::Distribution& samples = study.model.sources[source].distribution;
    largest_ = seconds(-samples.lowest() > samples.highest() ? samples.lowest() : samples.highest());
    const Timing& timing = study.model.timing;
    foot_ = std::max(std::abs(largest_), timing.brief / 100);
    rungs_ = std::max(
        1, static_cast<int>(std::ceil(std::log((timing.recovery + timing.sample) / foot_) / std::log(step))));
  }

  double largest() const { return largest_; }
  double size(int rung) const { return std::copysign(foot_ * std::pow(step, rung + 1), largest_); }
  int top() const { return rungs_ - 1; }
  std::uint64_t runs() const { return tried_.size() * episodes_per_size; }

  // The mean harm of one such event.
  const Amounts& harm(int rung) {
    const auto [entry, is_new] = tried_.try_emplace(rung);
    const auto work = [&](std::uint64_t i) {
      sim::Random random = sim::Random(study_.options.seed).named("beyond samples").numbered(i);
      const Event event = make_event(study_.model, source_, size(rung), random);
      const Episode episode = stage(study_.model, {event}, std::numeric_limits<double>::infinity(), random);
      return std::pair(episode.weight, episode.weight > 0 ? play(study_.model, episode).amounts : Amounts());
    };
    Amounts& mean = entry->second;
    in_parallel(is_new ? episodes_per_size : 0, {.jobs = study_.options.jobs}, work,
                [&](std::uint64_t, const auto& played) {
                  for (std::size_t m = 0; m < measure::count; ++m)
                    mean[m] += played.first * played.second[m] / episodes_per_size;
                  return true;
                });
    return mean;
  }

  int lowest_harmful(std::size_t measure) {
    return *std::ranges::partition_point(std::views::iota(0, rungs_),
                                         [&](int rung) { return harm(rung)[measure] == 0; });
  }

 private:
  const Study& study_;
  std::size_t source_;
  double largest_ = 0, foot_ = 0;
  int rungs_ = 0;
  std::map<int, Amounts> tried_;
};

void look_beyond(const Study& study, std::size_t index, BeyondSamples& beyond) {
  const Source& source = study.model.sources[index];
  Ladder ladder(study, index);
  const Amounts harm = ladder.harm(ladder.top());
  const auto count = static_cast<std::uint64_t>(source.distribution.sample_count());
  const double a_year = source.rate * year_s * (1 - std::pow(usual_alpha, 1 / static_cast<double>(count)));
  for (std::size_t m = 0; m < measure::count; ++m) beyond.bound[m] += a_year * harm[m];

  std::string note = fmt::format("The samples of {} never draw above {}, the largest of {}. ", source.name,
                                 rounded_text(to_duration(ladder.largest())), with_commas(count));
  const auto broken =
      std::ranges::find_if(properties, [&](Property p) { return harm[locksim::index(p)] > 0; });
  if (broken == properties.end()) {
    note += fmt::format(
        "One of {} broke nothing in {} episodes, so the bounds assume that longer ones do no harm.",
        rounded_text(to_duration(ladder.size(ladder.top()))), episodes_per_size);
  } else {
    note += fmt::format(
        "One of {} breaks {}. So few samples cannot rule out a longer one {}, and the estimates leave all "
        "those "
        "out. Measure for longer, or assume a tail with samples(..., tail=THRESHOLD).",
        rounded_text(to_duration(ladder.size(ladder.lowest_harmful(locksim::index(*broken))))), name(*broken),
        how_often(a_year));
  }
  beyond.notes.push_back(std::move(note));
  beyond.runs += ladder.runs();
}

}  // namespace

BeyondSamples look_beyond_samples(const Study& study) {
  BeyondSamples beyond;
  for (std::size_t i = 0; i < study.model.sources.size(); ++i) {
    const Source& source = study.model.sources[i];
    if (source.distribution.sample_count() > 0 && source.sizes.bounded()) look_beyond(study, i, beyond);
  }
  return beyond;
}

}  // namespace locksim::risk
