#include "analysis/study/risk/risk.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/parallel.hpp"
#include "analysis/study/risk/estimate/allocation.hpp"
#include "analysis/study/risk/estimate/sampling.hpp"
#include "analysis/study/risk/findings.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::risk {
namespace {

constexpr double smallest_round = 400;
constexpr std::size_t fewest_rounds = 3;
// A round that searches does not know where the harm is, so its estimate is noisy, and is trusted this
// little.
constexpr double searching = 0.02;
constexpr double least_attention = 0.2;

struct Played {
  Sampled sampled;
  Harm harm;
};

// Systematic sampling: each stratum gets its share rounded up or down, so that the mean is exact.
std::vector<std::size_t> deal(const std::vector<double>& shares, std::uint64_t episodes, sim::Random random) {
  std::vector<std::size_t> strata;
  double point = random.fraction(), reached = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    for (reached += shares[i] * static_cast<double>(episodes); point < reached && strata.size() < episodes;
         ++point)
      strata.push_back(i);
  }
  return strata;
}

class Assessor {
 public:
  Assessor(const Scenario& scenario, const protocols::Protocol& protocol, const Options& options)
      : options_(options), study_{options, make_model(scenario, protocol, options.limits)} {
    study_.strata = list_strata(study_.model);
    study_.evidence.tallies.resize(study_.strata.all.size());
    beyond_ = look_beyond_samples(study_);
  }

  Risk assess() {
    const Evidence& evidence = study_.evidence;
    double curiosity = 0;
    for (const Stratum& stratum : study_.strata.all) curiosity += stratum.curiosity;
    const double first = std::min(std::max(smallest_round, 3 * curiosity),
                                  static_cast<double>(options_.budget) / fewest_rounds);
    expected_ = static_cast<std::uint64_t>(fewest_rounds * first);
    play_round({}, first, searching);
    double size = first, rounds = 1;
    while (left() > 0 && !missed()) {
      if (search_further()) continue;
      play_round(needs(), size, rounds == 1 ? 0.5 : 1);
      const double shortfall = options_.goals.empty() ? shift_attention() : goals_open() ? 2 : 1;
      risk_.precise = shortfall <= 1;
      // A finer precision buys more episodes for the bounds too.
      if (++rounds >= fewest_rounds * std::max(1.0, Options().precision / options_.precision) &&
          risk_.precise)
        break;
      // An interval narrows with the root of the episodes. Early guesses at that are poor, so it goes in
      // steps.
      const auto done = static_cast<double>(evidence.episodes);
      const double missing = done * (shortfall * shortfall - 1);
      size = std::clamp(missing / 2, first, std::max(first, done / 2));
      expected_ = std::clamp(static_cast<std::uint64_t>(done + std::clamp(missing, size, 3 * done)),
                             expected_, options_.budget);
    }
    if (!searched_each_fault()) widen_by_unseen();
    risk_.precise = risk_.precise || missed();
    const Estimator estimator(study_.model, study_.strata, evidence);
    if (!options_.figures_only) {
      risk_.causes = find_causes(study_, estimator);
      risk_.sensitivities = find_sensitivities(study_, estimator);
    }
    risk_.runs = evidence.episodes + beyond_.runs;
    add_notes(risk_, study_, estimator, beyond_);
    return std::move(risk_);
  }

 private:
  std::uint64_t left() const { return options_.budget - study_.evidence.episodes; }

  bool missed() const {
    return std::ranges::any_of(options_.goals, [this](const Goal& goal) { return risk_.misses(goal); });
  }

  // The rarer the rarest failure that has been found, the more meetings of faults could add to it.
  std::vector<double> still_overlooked() const {
    double smallest = HUGE_VAL;
    for (const Property property : properties) {
      const std::optional<Figure>& figure = risk_.figures[index(property)];
      if (figure && figure->estimate) smallest = std::min(smallest, *figure->estimate / year_s);
    }
    return overlooked(study_.strata, study_.evidence, smallest);
  }

  bool searched_each_fault() const {
    const std::vector<double> missing = still_overlooked();
    for (std::size_t i = 0; i < missing.size(); ++i) {
      if (study_.strata.all[i].only_class && missing[i] > 2 * study_.evidence.tallies[i].meant + 1)
        return false;
    }
    return true;
  }

  // A rare meeting that was found says little while a single fault may have been missed.
  void widen_by_unseen() {
    risk_.precise = false;
    for (std::optional<Figure>& figure : risk_.figures) {
      if (figure) figure->high += std::exchange(figure->unseen, 0);
    }
    risk_.notes.emplace_back(
        "Too few episodes were played to try each fault well, so the estimates may be far too low. The "
        "intervals allow for that.");
  }

  bool search_further() {
    const Needs wanted{.search = still_overlooked()};
    const double missing = std::accumulate(wanted.search.begin(), wanted.search.end(), 0.0);
    if (missing < smallest_round / 8 || ++searches_ > 2) return false;
    play_round(wanted, std::min(1.2 * missing, static_cast<double>(left()) / 4 + 1), searching);
    return true;
  }

  void play_round(const Needs& needs, double episodes, double trust) {
    Evidence& evidence = study_.evidence;
    const std::vector<double> shares = allocate(study_.strata, evidence, needs);
    const std::uint64_t size = std::min(static_cast<std::uint64_t>(episodes), left());
    const std::size_t round = evidence.rounds.size();
    const std::uint64_t first = evidence.episodes;
    const std::vector<std::size_t> strata =
        deal(shares, size, sim::Random(options_.seed).named("rounds").numbered(round));
    const auto meant = [&](std::size_t stratum) { return shares[stratum] * static_cast<double>(size); };
    for (std::size_t i = 0; i < shares.size(); ++i) evidence.tallies[i].meant += meant(i);
    evidence.rounds.push_back({size, static_cast<double>(size) * trust});

    const auto work = [&](std::uint64_t i) {
      Played played{
          sample(study_.model, study_.strata, study_.strata.all[strata[i]], study_.stream(first + i))};
      if (played.sampled.weight > 0) played.harm = play(study_.model, played.sampled.episode);
      return played;
    };
    in_parallel(strata.size(), {.jobs = options_.jobs}, work, [&](std::uint64_t i, Played played) {
      take_in({strata[i], round, first + i, std::move(played.sampled.classes),
               played.sampled.weight / meant(strata[i]), std::move(played.harm)},
              played.sampled.weight);
      if (options_.progress) options_.progress(first + i + 1, expected_);
      return true;
    });
    evidence.episodes += size;
    update_figures();
  }

  void take_in(Hit hit, double weight_alone) {
    Evidence& evidence = study_.evidence;
    const double rate = hit.rate(study_.model);
    Evidence::Tally& tally = evidence.tallies[hit.stratum];
    ++tally.played;
    for (std::size_t m = 0; m < measure::count; ++m)
      tally.squares[m] += std::pow(weight_alone * rate * hit.harm.amounts[m], 2);
    const double eventful = hit.classes.empty() ? 0 : hit.weight * rate * hit.harm.own_time_s;
    evidence.rounds.back().eventful += eventful;
    evidence.rounds.back().eventful_squares += eventful * eventful;
    risk_.simulated_s += seconds(hit.harm.end);
    if (hit.harm.any()) evidence.hits.push_back(std::move(hit));
  }

  void update_figures() {
    const Estimator estimator(study_.model, study_.strata, study_.evidence);
    with_brief_ = !estimator.spares_brief();
    for (std::size_t m = 0; m < measure::count; ++m) {
      if (m == index(Property::consensus) && !study_.model.plan.semantics.consensus) continue;
      if (m == measure::lost_updates && study_.model.plan.jobs) continue;
      Figure& figure = risk_.figures[m].emplace(estimator.figure(m));
      double& hidden = figure.estimate ? figure.unseen : figure.high;
      hidden = std::min(hidden + beyond_.bound[m], most_a_year(m));
    }
    for (const Property property : properties)
      risk_.never_holds[index(property)] = estimator.never_holds(property);
  }

  // How many times too wide a measure's interval still is.
  double too_wide(std::size_t m) const {
    if (!risk_.figures[m] || (m < properties.size() && risk_.never_holds[m])) return 0;
    return risk_.figures[m]->imprecision() / options_.precision;
  }

  // A round that neglects a measure spoils its estimate for good, so attention shifts by degrees. Returns the
  // largest shortfall.
  double shift_attention() {
    double shortfall = 0, most = 0;
    for (std::size_t m = 0; m < measure::unrecovered; ++m) {
      shortfall = std::max(shortfall, too_wide(m));
      if (too_wide(m) > 0) most = std::max(most, attention_[m] *= too_wide(m));
    }
    for (std::size_t m = 0; m < measure::unrecovered; ++m) {
      if (too_wide(m) > 0) attention_[m] = std::max(attention_[m] / most, least_attention);
    }
    return shortfall;
  }

  bool goals_open() const {
    // No number of episodes makes up for too few samples.
    const auto hopeless = [this](const Goal& goal) { return beyond_.bound[goal.measure] >= goal.below; };
    return std::ranges::none_of(options_.goals, hopeless) &&
           !std::ranges::all_of(options_.goals, [this](const Goal& goal) { return risk_.meets(goal); });
  }

  Needs needs() const {
    Needs needs{.bound = 0.15, .with_brief = with_brief_};
    for (std::size_t m = 0; m < measure::unrecovered; ++m) {
      // Designs that meet the goals are chosen among by their downtime.
      const bool wanted = options_.goals.empty() || m == measure::downtime_s ||
                          std::ranges::count(options_.goals, m, &Goal::measure) > 0;
      if (wanted && too_wide(m) > 0) needs.variance[m] = attention_[m];
    }
    if (risk_.precise && options_.precision < Options().precision) needs.bound = 0.5;
    for (const Goal& goal : options_.goals) {
      if (risk_.meets(goal)) continue;
      const Figure& figure = *risk_.figures[goal.measure];
      if (!figure.estimate || figure.unseen > figure.high - *figure.estimate) needs.bound = 0.6;
    }
    return needs;
  }

  const Options& options_;
  Study study_;
  BeyondSamples beyond_;
  Risk risk_;
  std::uint64_t expected_ = 0;
  bool with_brief_ = false;
  int searches_ = 0;
  // Two holders and both counts of lost updates mostly gain from the same episodes.
  Amounts attention_{0.3, 0.3, 1, 1, 0.3, 0.3, 1, 0};
};

}  // namespace

bool Risk::meets(const Goal& goal) const {
  if (goal.measure < properties.size() && never_holds[goal.measure]) return false;
  return !figures[goal.measure] || figures[goal.measure]->at_most() < goal.below;
}

bool Risk::misses(const Goal& goal) const {
  if (goal.measure < properties.size() && never_holds[goal.measure]) return true;
  return figures[goal.measure] && figures[goal.measure]->low >= goal.below;
}

bool has_rates(const Scenario& scenario) {
  return std::ranges::any_of(scenario.faults,
                             [](const Table& fault) { return fault.has(keys::fault::every); });
}

Risk assess(const Scenario& scenario, const protocols::Protocol& protocol, const Options& options) {
  return Assessor(scenario, protocol, options).assess();
}

}  // namespace locksim::risk
