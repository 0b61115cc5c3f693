#include "analysis/study/audit/audit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/parallel.hpp"
#include "analysis/report/text.hpp"
#include "analysis/study/audit/findings.hpp"
#include "analysis/study/audit/remedy.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"

namespace locksim::audit {
namespace {

// Effort is counted in simulated events, so that it is the same on every machine.
constexpr std::uint64_t usual_phases = 4 * fewest_phases;
constexpr std::uint64_t events_for_margins = 80'000'000;
constexpr std::uint64_t events_for_remedies = 150'000'000;
constexpr std::uint64_t most_events = 5'000'000'000;
constexpr std::uint64_t episodes_of_risk = 4'000;

bool related(const Attack& a, const Attack& b) {
  if (a.faults.empty() || b.faults.empty()) return false;
  const Table &x = a.faults.front(), &y = b.faults.front();
  return x.text(keys::fault::kind) == y.text(keys::fault::kind) ||
         x.names(keys::fault::target) == y.names(keys::fault::target);
}

// How long the service may wait this attack out before it acts.
Duration patience_with(const Attack& attack, const protocols::Semantics::Patience& patience) {
  if (attack.faults.size() != 1) return 0s;
  const Table& fault = attack.faults.front();
  const auto strikes = [&](std::string_view role) {
    return std::ranges::count(fault.names(keys::fault::target), role) > 0;
  };
  const auto kind = fault.choice<FaultKind>(keys::fault::kind);
  if (strikes("holder") && (kind == FaultKind::pause || kind == FaultKind::hang)) return patience.with_client;
  return strikes("leader") ? patience.with_leader : 0s;
}

class Auditor {
 public:
  Auditor(const Scenario& design, const protocols::Registry& registry, const Options& options, Row& row)
      : stage_(design, *row.protocol), registry_(registry), options_(options), row_(row) {}

  void run() {
    const protocols::Semantics& semantics = stage_.plan().semantics;
    if (!semantics.servers || semantics.has_ttl()) row_.ttl = stage_.ttl();
    row_.hold = stage_.hold();
    row_.notes = stage_.notes();
    choose_phases();
    for (const Attack& attack : options_.battery)
      searches_.emplace_back(stage_, attack, reach_of(attack),
                             Search::Effort{row_.phases, false, options_.limits});
    for_each_attack([this](std::size_t i) { searches_[i].run(); });
    const std::vector<std::vector<Probe>> leads = share_finds();
    for_each_attack([&](std::size_t i) { follow_up(searches_[i], leads[i]); });
    conclude();
    if (options_.remedies) try_changes();
    count(searches_);
    for (const Requirement& requirement : options_.requirements)
      row_.requirements.push_back(requirement.judge(searches_));
    if (options_.risk && risk::has_rates(stage_.design())) add_risk();
    note_patience();
    add_plan_notes();
  }

 private:
  // A second without faults costs about as much as any other.
  std::uint64_t events_of_a_phase(const Stage& stage) const {
    const Trial calm = play(stage, {}, {}, options_.limits, true);
    const double length = seconds(stage.reach() + stage.ttl() + 5 * stage.hold());
    const double events =
        static_cast<double>(calm.events * options_.battery.size()) * length / seconds(calm.length);
    return static_cast<std::uint64_t>(std::clamp(events, 1.0, 1e15));
  }

  void choose_phases() {
    const std::uint64_t cost = events_of_a_phase(stage_);
    row_.phases =
        options_.phases.value_or(std::clamp(events_for_margins / cost, fewest_phases, usual_phases));
    if (options_.phases) return;
    if (cost * row_.phases > most_events) {
      throw LimitExceeded(
          fmt::format("with a TTL of {} and a hold of {}, the battery would take about {} events; choose "
                      "attacks with --only, "
                      "or insist with --phases {}",
                      rounded_text(stage_.ttl()), rounded_text(stage_.hold()),
                      with_commas(cost * row_.phases), fewest_phases));
    }
    if (row_.phases < usual_phases / 2) {
      row_.notes.push_back(
          fmt::format("Runs of this design are long, so each attack got {} phases. --phases {} "
                      "looks as hard as usual.",
                      row_.phases, usual_phases));
    }
  }

  // It covers what the file expects, what the service waits out, and what is required.
  Duration reach_of(const Attack& attack) const {
    const std::optional<OwnFault> own = own_fault_like(stage_, attack);
    const Duration waited_out = patience_with(attack, stage_.plan().semantics.patience);
    const Duration wanted = std::max<Duration>(own ? own->longest : 0s, waited_out + waited_out / 4);
    Duration reach = std::clamp(wanted, stage_.reach(), 10 * stage_.reach());
    for (const Requirement& requirement : options_.requirements) {
      if (requirement.attack == attack.name) reach = std::max(reach, requirement.up_to.value_or(0s));
    }
    return std::min(reach, max_duration);
  }

  // The holder's server is at times the leader, and a pause is much like a partition. So a rare find is tried
  // on the attacks of the same kind and on those with the same target.
  std::vector<std::vector<Probe>> share_finds() const {
    std::vector<std::vector<Probe>> leads(searches_.size());
    for (const Search& finder : searches_) {
      for (const Property property : {Property::mutual_exclusion, Property::consensus, Property::progress}) {
        const std::vector<Probe> finds =
            finder.harmful(index(property), property == Property::progress ? 3 : 8);
        for (std::size_t i = 0; i < searches_.size() && !finds.empty(); ++i) {
          if (!related(finder.attack(), searches_[i].attack())) continue;
          const std::optional<Probe>& own = searches_[i].shortest(index(property));
          std::ranges::copy_if(finds, std::back_inserter(leads[i]),
                               [&](const Probe& find) {  // Stalls are common, and their runs are long.
                                 return own ? find.size < own->size - own->size / 10
                                            : property != Property::progress ||
                                                  find.size < stage_.plan().max_stall / 2;
                               });
        }
      }
    }
    return leads;
  }

  void follow_up(Search& search, const std::vector<Probe>& leads) const {
    for (const Probe& lead : leads) search.attempt(lead);
    search.run();
    for (const Requirement& requirement : options_.requirements) {
      if (requirement.attack == search.attack().name) search.press(requirement.up_to.value_or(max_duration));
    }
  }

  template <class Work>
  void for_each_attack(const Work& work) {
    const std::size_t attacks = options_.battery.size();
    const auto progress = [&](std::uint64_t done) {
      if (options_.progress) options_.progress(laps_done_ * attacks + done, laps_ * attacks);
    };
    const auto each = [&](std::uint64_t i) {
      work(i);
      return true;
    };
    in_parallel(attacks, {options_.jobs, progress}, each, [](std::uint64_t, bool) { return true; });
    ++laps_done_;
  }

  void conclude() {
    row_.attacks = all_margins(searches_);
    explain_margins(row_, stage_, searches_, options_);
  }

  void count(const std::vector<Search>& searches) {
    for (const Search& search : searches) {
      row_.runs += search.trials().size();
      for (const auto& [probe, trial] : search.trials()) row_.events += trial.events;
    }
  }

  // Each design is shown the runs that harmed the other, so that a difference is not the luck of one search.
  std::vector<Margins> search_changed(const Stage& changed) {
    std::vector<Search> searches;
    searches.reserve(searches_.size());
    for (const Search& base : searches_) {
      // Only a cure needs to be shown as far as an extended reach.
      const bool broke =
          std::ranges::any_of(properties, [&](Property p) { return base.shortest(index(p)).has_value(); });
      searches.emplace_back(changed, base.attack(),
                            std::max(broke ? base.reach() : stage_.reach(), changed.reach()),
                            Search::Effort{fewest_phases, true, options_.limits});
    }
    for_each_attack([&](std::size_t i) {
      for (std::size_t harm = 0; harm < harms; ++harm) {
        const std::optional<Probe>& probe = searches_[i].shortest(harm);
        if (!probe || &changed == &stage_) continue;
        searches[i].attempt(*probe);
        if (!searches[i].shortest(harm)) searches[i].attempt({probe->phase, max_duration});
      }
      searches[i].run();
      for (std::size_t harm = 0; harm < harms; ++harm) {
        if (const std::optional<Probe>& probe = searches[i].shortest(harm)) searches_[i].attempt(*probe);
      }
      searches_[i].run();
    });
    count(searches);
    return all_margins(searches);
  }

  void try_changes() {
    for (std::vector<std::string>& changes : suggested_changes(row_, stage_.design(), registry_))
      row_.remedies.push_back({std::move(changes)});
    if (row_.remedies.empty()) return;
    laps_ += row_.remedies.size() + 1;
    const std::vector<Margins> control = search_changed(stage_);
    std::vector<std::vector<Margins>> after(row_.remedies.size());

    for (std::size_t i = 0; i < row_.remedies.size(); ++i) {
      try {
        Scenario design = stage_.design();
        for (const std::string& change : row_.remedies[i].changes)
          set_key(design, change.substr(0, change.find('=')), change.substr(change.find('=') + 1), registry_);
        const Stage changed(std::move(design), *row_.protocol);
        // So far the row has counted the events of the remedies alone.
        if (!options_.phases &&
            row_.events + events_of_a_phase(changed) * fewest_phases > events_for_remedies)
          throw LimitExceeded("the budget of events is spent; --phases lifts it");

        after[i] = search_changed(changed);
      } catch (const InputError& error) {
        row_.remedies[i].refusal = error.what();
      }
    }
    conclude();
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (row_.remedies[i].refusal.empty()) weigh(row_.remedies[i], row_.attacks, control, after[i]);
    }
  }

  void add_risk() {
    try {
      row_.risk =
          risk::assess(stage_.design(), *row_.protocol,
                       {.budget = episodes_of_risk, .limits = options_.limits, .jobs = options_.jobs});
    } catch (const InputError& error) {
      row_.notes.push_back(fmt::format("There are no yearly figures: {}", error.what()));
    }
  }

  void note_patience() {
    const auto [with_client, with_leader] = stage_.plan().semantics.patience;
    const Duration longest = std::max(with_client, with_leader);
    if (longest <= 10 * stage_.reach()) return;
    row_.notes.push_back(
        fmt::format("The service waits up to {} for a silent peer, and the attacks end before that. A "
                    "--require with a larger size reaches further.",
                    rounded_text(longest)));
  }

  // What a run of the design with all the attacks would say of itself, such as which faults were never
  // compared.
  void add_plan_notes() {
    Scenario all = stage_.design();
    all.settings.set(keys::duration, max_duration);
    std::vector<std::string> added;
    for (const Search& search : searches_) {
      if (!search.fired() || search.attack().faults.empty()) continue;
      added.push_back(fmt::format("faults.{} ", all.faults.size() + 1));
      all.faults.push_back(stage_.scenario(search.attack(), {}).faults.front());
      all.faults.back().set(keys::fault::name, "audit " + added.back());
    }
    for (const std::string& note : make_plan(all, *row_.protocol).notes) {
      const auto mentions = [&](const std::string& fault) { return note.find(fault) != std::string::npos; };
      if (std::ranges::none_of(added, mentions)) row_.notes.push_back(note);
    }
  }

  const Stage stage_;
  const protocols::Registry& registry_;
  const Options& options_;
  Row& row_;
  std::vector<Search> searches_;
  std::uint64_t laps_ = 2, laps_done_ = 0;
};

}  // namespace

Row audit(const Scenario& design, const protocols::Protocol& protocol, const protocols::Registry& registry,
          const Options& options) {
  Row row{&protocol};
  try {
    Auditor(design, registry, options, row).run();
  } catch (const InputError& error) {
    row = {&protocol, error.what()};
    for (const Requirement& requirement : options.requirements)
      row.requirements.push_back({requirement.text, false, "the audit could not be made: " + row.problem});
  }
  return row;
}

}  // namespace locksim::audit
