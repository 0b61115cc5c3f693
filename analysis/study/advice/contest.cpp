#include "analysis/study/advice/contest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "analysis/study/advice/yearly.hpp"
#include "analysis/study/risk/wording.hpp"
#include "analysis/study/sweep/precision.hpp"
#include "analysis/study/sweep/wording.hpp"

namespace locksim::advice {
namespace {

using Standing = Candidate::Standing;
using sweep::Row;

// Every row gets this many episodes for its yearly figures, and those that may be picked get more.
constexpr std::uint64_t screening_episodes = 1'500;

// Lower is better.
struct Merit {
  std::string_view name;
  double (*cost)(const Summary&) = nullptr;
  std::string (*text)(double cost) = nullptr;
  std::size_t yearly = 0;  // Without `cost`, this measure's estimate.
};

template <Property property>
double chance_of(const Summary& summary) {
  const Summary::Outcome& outcome = summary.outcome(property);
  return static_cast<double>(outcome.violated.runs + outcome.unsettled.runs) /
         static_cast<double>(summary.runs);
}

// To a tenth of a percent, so that the time which a handover takes does not decide.
double downtime(const Summary& summary) {
  return std::round(1000 * (1 - metric("availability").value(summary.metrics).value_or(0))) / 1000;
}

double slow_acquire(const Summary& summary) {
  return metric("acquire_p99").value(summary.metrics).value_or(0);
}

// Whatever the user left open comes first: if the conditions settle safety, the rest is about recovery.
std::vector<Merit> merits_for(std::span<const Condition> conditions, bool jobs) {
  std::vector<Merit> merits{
      {jobs ? "chance of a duplicate or missed job" : "chance of a lost update",
       chance_of<Property::data_integrity>, percent_text},
      {"chance of two holders", chance_of<Property::mutual_exclusion>, percent_text},
      {"availability", downtime, [](double cost) { return fmt::format("{:.1f}%", 100 * (1 - cost)); }},
      {"acquire p99", slow_acquire, [](double cost) { return metric("acquire_p99").text(cost); }}};
  if (!goals_of(conditions).empty()) {
    merits[0] = {"lost updates a year", nullptr, risk::amount_text, risk::measure::lost_updates};
    if (jobs) {
      merits[0] = {"incidents of duplicate or missed jobs a year", nullptr, risk::amount_text,
                   index(Property::data_integrity)};
    }
    merits[1] = {"incidents of two holders a year", nullptr, risk::amount_text,
                 index(Property::mutual_exclusion)};
    merits[2] = {"seconds of downtime a year", nullptr, risk::amount_text, risk::measure::downtime_s};
  }
  if (std::any_of(conditions.begin(), conditions.end(),
                  [](const Condition& c) { return c.concerns_safety(); })) {
    std::rotate(merits.begin(), merits.begin() + 2, merits.begin() + 3);
  }
  return merits;
}

// One row under test.
class Trial {
 public:
  Trial(Row& row, const Rules& rules)
      : row_(&row), rules_(&rules), conditions_(rules.conditions), excused_(rules.excused_faults) {
    for (const Condition& condition : conditions_) evidence_.emplace_back(condition);
  }

  const Row& row() const { return *row_; }

  // Takes it to `runs` runs.
  sweep::Batch batch(std::uint64_t first_seed, std::uint64_t runs) {
    const auto watch = [this](const Result& result) {
      for (Evidence& evidence : evidence_) evidence.add(result);
    };
    return {row_, {first_seed + row_->summary.runs, runs - row_->summary.runs}, watch};
  }

  // Finds its yearly figures anew, if a condition needs them.
  void assess(risk::Options options) {
    options.goals = goals_of(conditions_);
    options.figures_only = true;
    try {
      if (!options.goals.empty() && row_->ok())
        risk_ = risk::assess(rules_->scenario_of(*row_), *row_->plan->protocol, options);
    } catch (const InputError& error) {
      row_->problem = error.what();
    }
  }

  double cost(const Merit& merit) const {
    if (!row_->ok()) return HUGE_VAL;
    return merit.cost != nullptr ? merit.cost(row_->summary)
                                 : risk_->figures[merit.yearly]->estimate.value_or(0);
  }

  // Its standing is `pick` if it meets every condition.
  Candidate judge(double alpha) const {
    if (!row_->ok())
      return {.standing = Standing::no_figures, .reason = row_->problem, .seed = row_->problem_seed};
    const Summary& summary = row_->summary;
    std::vector<std::size_t> skipped = summary.never_fired();
    std::erase_if(skipped, [&](std::size_t fault) {
      // The yearly figures cover the faults that are too rare for an ordinary run.
      return risk_ || std::find(excused_.begin(), excused_.end(), fault) != excused_.end();
    });
    Candidate candidate{.standing = Standing::pick, .risk = risk_};
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
      const std::optional<risk::Goal>& goal = conditions_[i].yearly;
      candidate.judgements.push_back(goal ? judge_goal(*goal, *risk_) : evidence_[i].judge(summary, alpha));
    }
    if (blame(candidate, Judgement::Standing::fails, "not")) {
      candidate.standing = Standing::fails;
    } else if (summary.without_grant.runs > 0 && !risk_) {
      candidate.standing = Standing::unexercised;
      candidate.reason =
          fmt::format("{} of {} runs granted no lock", summary.without_grant.runs, summary.runs);
      candidate.seed = summary.without_grant.seed;
    } else if (!skipped.empty()) {
      candidate.standing = Standing::unexercised;
      candidate.reason = row_->fault_labels[skipped.front()] + " was skipped on every seed";
    } else if (blame(candidate, Judgement::Standing::unsettled, "which does not show")) {
      candidate.standing = Standing::unsettled;
      candidate.reason += "; a longer `duration` may settle it";
    } else if (blame(candidate, Judgement::Standing::open, "which does not show")) {
      candidate.standing = Standing::unproven;
    }
    return candidate;
  }

 private:
  bool blame(Candidate& candidate, Judgement::Standing standing, std::string_view link) const {
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
      const Judgement& judgement = candidate.judgements[i];
      if (judgement.standing != standing) continue;
      candidate.reason +=
          fmt::format("{}{} is {}, {} {}", candidate.reason.empty() ? "" : "; ", conditions_[i].name,
                      judgement.found, link, conditions_[i].limit_text());
      if (!candidate.seed) candidate.seed = judgement.seed;
    }
    return !candidate.reason.empty();
  }

  Row* row_;
  const Rules* rules_;
  std::span<const Condition> conditions_;
  std::span<const std::size_t> excused_;
  std::vector<Evidence> evidence_;
  std::optional<risk::Risk> risk_;
};

double runs_needed(const Candidate& candidate) {
  double runs = 0;
  for (const Judgement& judgement : candidate.judgements) {
    if (judgement.standing == Judgement::Standing::open) runs = std::max(runs, judgement.runs_needed);
  }
  return std::ceil(runs);
}

class Referee {
 public:
  Referee(Contest& contest, const Rules& rules, const sweep::Execution& execution)
      : contest_(contest),
        design_(contest.sweep.design),
        rules_(rules),
        execution_(execution),
        merits_(merits_for(rules.conditions, contest.sweep.has_jobs())) {}

  void decide() {
    for (const std::size_t place : screen()) {
      Candidate& candidate = contest_.candidates[place];
      if (candidate.standing != Standing::pick && candidate.standing != Standing::unproven) continue;
      if (contest_.pick) {
        outrank(place);
        continue;
      }
      pursue(place);
      if (candidate.standing == Standing::pick) confirm(place);
    }
  }

 private:
  void run(const sweep::Batch& batch) const { sweep::run_batches({&batch, 1}, design_.limits, execution_); }

  void assess(Trial& trial, std::uint64_t seed, std::uint64_t episodes = risk::Options().budget) const {
    trial.assess({.seed = seed,
                  .budget = episodes,
                  .limits = design_.limits,
                  .jobs = execution_.jobs,
                  .progress = execution_.progress});
  }

  bool is_open_yearly(const Candidate& candidate) const {
    for (std::size_t i = 0; i < candidate.judgements.size(); ++i) {
      if (rules_.conditions[i].yearly && candidate.judgements[i].standing == Judgement::Standing::open)
        return true;
    }
    return false;
  }

  void judge_again(std::size_t place) {
    Candidate& candidate = contest_.candidates[place];
    const std::size_t rank = candidate.rank;
    candidate = trials_[place].judge(usual_alpha);
    candidate.rank = rank;
  }

  // Returns the rows' places, best first.
  std::vector<std::size_t> screen() {
    for (Row& row : contest_.sweep.rows) trials_.emplace_back(row, rules_);
    std::vector<sweep::Batch> batches;
    batches.reserve(trials_.size());
    for (Trial& trial : trials_)
      batches.push_back(trial.batch(design_.seeds.first, sweep::next_look(0, design_.seeds.count)));
    sweep::run_batches(batches, design_.limits, execution_);
    for (Trial& trial : trials_) {
      assess(trial, design_.seeds.first, screening_episodes);
      contest_.candidates.push_back(trial.judge(usual_alpha));
      std::vector<double>& costs = costs_.emplace_back();
      for (const Merit& merit : merits_) costs.push_back(trial.cost(merit));
      // Of equals, prefer the one that asks for the TTL that it gets.
      costs.push_back(trial.row().effective_ttl_s && trial.row().ttl_s != trial.row().effective_ttl_s ? 1
                                                                                                      : 0);
    }
    std::vector<std::size_t> order(trials_.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](std::size_t a, std::size_t b) { return std::tie(costs_[a], a) < std::tie(costs_[b], b); });
    for (std::size_t rank = 0; rank < order.size(); ++rank) contest_.candidates[order[rank]].rank = rank;
    return order;
  }

  void pursue(std::size_t place) {
    Candidate& candidate = contest_.candidates[place];
    Trial& trial = trials_[place];
    const std::uint64_t most = design_.seeds.count;
    if (is_open_yearly(candidate)) {
      assess(trial, design_.seeds.first);
      judge_again(place);
    }
    while (candidate.standing == Standing::unproven && !is_open_yearly(candidate)) {
      const std::uint64_t runs = trial.row().summary.runs;
      if (const double needed = runs_needed(candidate); needed > static_cast<double>(most)) {
        candidate.reason += fmt::format("; showing it would take --seeds {} or more", number_text(needed));
        return;
      }
      if (runs == most) {
        candidate.reason += "; more --seeds may settle it";
        return;
      }
      run(trial.batch(design_.seeds.first, sweep::next_look(runs, most)));
      judge_again(place);
    }
  }

  // The search looks often and at many rows, so a row can pass it by luck. This is one look at new seeds.
  // Each is allowed half the chance of error of the one before, so together they pass a wrong row less than
  // 5% of the time; and each has more seeds, to make up for that.
  void confirm(std::size_t place) {
    Row row = contest_.sweep.rows[place];
    const std::uint64_t runs = row.summary.runs;
    const sweep::Seeds seeds{design_.seeds.first + design_.seeds.count, 2 * runs + runs * confirmations_ / 4};
    const double alpha =
        std::ldexp(usual_alpha, -static_cast<int>(std::min<std::uint64_t>(confirmations_++, 40)));
    row.summary = {};
    Trial trial(row, rules_);
    run(trial.batch(seeds.first, seeds.count));
    assess(trial, seeds.first + confirmations_);
    Candidate fresh = trial.judge(alpha);
    Candidate& candidate = contest_.candidates[place];
    if (fresh.standing == Standing::pick) {
      candidate.reason = "confirmed on " + sweep::seeds_text(seeds);
      contest_.pick = {place, seeds, std::move(row), std::move(fresh.judgements)};
      return;
    }
    candidate.standing = Standing::unconfirmed;
    candidate.reason = fmt::format("on the fresh {}, {}", sweep::seeds_text(seeds), fresh.reason);
    candidate.seed = fresh.seed;
  }

  void outrank(std::size_t place) {
    Candidate& candidate = contest_.candidates[place];
    const std::vector<double>&own = costs_[place], &best = costs_[contest_.pick->place];
    const std::size_t i = std::mismatch(own.begin(), own.end(), best.begin()).first - own.begin();
    candidate.reason =
        candidate.standing == Standing::pick ? "it meets the conditions, but " : "not ruled out, but ";
    candidate.reason += i < merits_.size()
                            ? fmt::format("its {} is {} against the pick's {}", merits_[i].name,
                                          merits_[i].text(own[i]), merits_[i].text(best[i]))
                            : "no better than the pick";
    candidate.standing = Standing::outranked;
    candidate.seed.reset();
  }

  Contest& contest_;
  const sweep::Design& design_;
  const Rules& rules_;
  const sweep::Execution& execution_;
  std::vector<Merit> merits_;
  std::vector<Trial> trials_;
  std::vector<std::vector<double>> costs_;  // On the first seeds, which all rows share.
  std::uint64_t confirmations_ = 0;
};

}  // namespace

std::string_view name(Standing standing) {
  constexpr std::array names{"pick",        "outranked",   "fails",      "unproven",
                             "unconfirmed", "unexercised", "no figures", "unsettled"};
  return names[static_cast<std::size_t>(standing)];
}

std::string ranking_text(std::span<const Condition> conditions, const sweep::Sweep& sweep) {
  std::string text;
  for (const Merit& merit : merits_for(conditions, sweep.has_jobs()))
    text += (text.empty() ? "" : ", then ") + std::string(merit.name);
  return text;
}

Contest hold_contest(sweep::Sweep sweep, const Rules& rules, const sweep::Execution& execution) {
  Contest contest{std::move(sweep)};
  Referee(contest, rules, execution).decide();
  return contest;
}

}  // namespace locksim::advice
