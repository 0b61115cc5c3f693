#include "analysis/study/risk/episodes/episode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/study/risk/episodes/census.hpp"
#include "analysis/study/risk/episodes/harm.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::risk {
namespace {

using Type = Source::Type;

class Stager {
 public:
  Stager(const Model& model, sim::Random& random) : model_(model), random_(random) {
    episode_.seed = random() >> 11U;
    episode_.scenario = model.background;

    for (const Table& fault : model.background.faults) {
      const auto owns = [&, name = fault.text(keys::fault::name)](const Source& source) {
        const auto named = [&](std::size_t i) { return model.plan.faults[i].name == name; };
        return source.type == Type::fault &&
               (named(source.table) || std::ranges::any_of(source.followers, named));
      };
      episode_.fault_sources.push_back(std::ranges::find_if(model.sources, owns) - model.sources.begin());
    }
  }

  Episode stage_nothing() {
    episode_.counts_from = TrueTime(to_duration(model_.timing.warm_up + model_.timing.memory));
    episode_.last_change = episode_.counts_from + to_duration(uneventful_length_s(model_));
    episode_.next_event = episode_.last_change;
    episode_.scenario.settings.set(keys::duration, episode_.last_change.time_since_epoch());
    return std::move(episode_);
  }

  Episode stage(const std::vector<Event>& events, double next_event_s) {
    double last_change = 0;
    for (const Event& event : events) {
      for (const Event::Part& part : event.parts) {
        played_[event.start + part.begin] = played_[event.start + part.end] = {};
        if (rolls(event, part)) rolls_.emplace_back(event.start + part.begin, event.start + part.end);
      }
      last_change = std::max(last_change, event.start + event.span());
    }
    const double longest_tail = patience * model_.timing.recovery;
    const bool interrupted = next_event_s < last_change + longest_tail;
    if (next_event_s < last_change) played_[next_event_s] = {};
    shorten_steady_states();
    const Event* aimed = event_to_aim(events);
    const std::optional<NodeId> client =
        aimed != nullptr ? std::optional(aim_at_client(*aimed)) : std::nullopt;
    for (const Event& event : events) {
      if (episode_.weight > 0) add(event, &event == aimed ? client : std::nullopt, events.size() == 1);
    }
    episode_.counts_from = played_.at(0);
    episode_.last_change = played_.at(last_change);
    if (interrupted) {
      episode_.next_event = next_event_s < last_change
                                ? played_.at(next_event_s)
                                : episode_.last_change + to_duration(next_event_s - last_change);
    }
    note_samples();
    const TrueTime end = episode_.next_event.value_or(episode_.last_change + to_duration(longest_tail));
    episode_.scenario.settings.set(keys::duration, end.time_since_epoch());
    return std::move(episode_);
  }

 private:
  double longest_gap() const { return model_.timing.recovery + model_.timing.sample; }

  bool rolls(const Event& event, const Event::Part& part) const {
    return model_.sources[event.source].type == Type::fault &&
           model_.plan.faults[part.fault].kind == FaultKind::rolling_restart;
  }

  // A rolling restart never comes to rest, so it is played in full.
  bool is_shortened(double from, double to) const {
    return to - from > longest_gap() && std::ranges::none_of(rolls_, [&](const auto& roll) {
             return roll.first < to && from < roll.second;
           });
  }

  void shorten_steady_states() {
    TrueTime now(to_duration(model_.timing.warm_up + random_.fraction() * model_.timing.spread));
    double before = played_.begin()->first;
    for (auto& [time, played] : played_) {
      played = now += to_duration(is_shortened(before, time) ? longest_gap() : time - before);
      before = time;
    }
  }

  void note_samples() {
    for (auto change = played_.find(0), next = std::next(change); next != played_.end(); change = next++) {
      const double gap = next->first - change->first;
      if (!is_shortened(change->first, next->first)) continue;
      episode_.samples.push_back({next->second - to_duration(model_.timing.sample), next->second,
                                  (gap - model_.timing.recovery) / model_.timing.sample});
    }
  }

  // The past does not depend on a fault that is still to come, so the same seed shows what an event will
  // meet.
  Census look_ahead(const Event& event, double window, bool detail) const {
    const TrueTime since = played_.at(event.start);
    return {plan_of(model_, episode_.scenario), episode_.seed, model_.limits, since,
            since + to_duration(window),        detail};
  }

  Duration length_of(const Event& event, const Event::Part& part) const {
    return played_.at(event.start + part.end) - played_.at(event.start + part.begin);
  }

  void add(const Event& event, std::optional<NodeId> target, bool alone) {
    const Source& source = model_.sources[event.source];
    ++events_;
    if (source.type != Type::fault) return add_draw(event, alone);
    if (!target && !source.targets.empty()) target = source.targets[random_.below(source.targets.size())];
    for (const Event::Part& part : event.parts) add_part(event, part, target);
  }

  // Who will hold the lock can be foreseen only up to the first event that is not brief.
  const Event* event_to_aim(const std::vector<Event>& events) const {
    const auto grave = std::ranges::find_if(events, [this](const Event& event) {
      return !model_.sources[event.source].delays || std::abs(event.size) >= model_.timing.brief;
    });
    const Event& chosen = grave != events.end() ? *grave : events.front();
    return aims_at_holders(model_, model_.sources[chosen.source]) ? &chosen : nullptr;
  }

  // It puts off all events alike.
  NodeId aim_at_client(const Event& event) {
    const std::vector<NodeId>& clients = model_.sources[event.source].targets;
    const Duration window = to_duration(model_.timing.aim);
    std::vector<Census::Holding> holdings = look_ahead(event, seconds(window), false).holdings();
    std::erase_if(holdings,
                  [&](const Census::Holding& h) { return !std::ranges::binary_search(clients, h.client); });
    Duration held{};
    for (const Census::Holding& holding : holdings) held += holding.until - holding.since;

    NodeId client = clients[random_.below(clients.size())];
    TrueTime at = played_.at(event.start) + random_.between(0s, window);
    if (held > 0s && random_.chance(aim_at_holder)) {
      Duration point = random_.between(0s, held - 1ns);
      auto holding = holdings.begin();
      for (; point >= holding->until - holding->since; ++holding) point -= holding->until - holding->since;
      client = holding->client;
      at = holding->since + point;
    }
    const bool holds = std::ranges::any_of(holdings, [&](const Census::Holding& h) {
      return h.client == client && h.since <= at && at < h.until;
    });
    if (held > 0s) {
      const double everything = seconds(window) * static_cast<double>(clients.size());
      episode_.weight /= 1 - aim_at_holder + (holds ? aim_at_holder * everything / seconds(held) : 0);
    }
    const Duration delay = at - played_.at(event.start);
    for (auto& [time, played] : played_) played += delay;
    return client;
  }

  std::string staged_name(const std::string& name) const {
    return fmt::format("{}, event {}", name, events_);
  }

  void add_part(const Event& event, const Event::Part& part, std::optional<NodeId> target) {
    const FaultPlan& fault = model_.plan.faults[part.fault];
    Table table = model_.fault_tables[part.fault];
    table.set(keys::fault::name, staged_name(fault.name));
    table.erase(keys::fault::every);
    TrueTime from;
    if (const std::optional<std::size_t> parent = fault.after ? fault.after : fault.after_end) {
      const Event::Part& cause = *std::ranges::find(event.parts, *parent, &Event::Part::fault);
      from = played_.at(event.start + (fault.after ? cause.begin : cause.end));
      table.set(fault.after ? keys::fault::after : keys::fault::after_end,
                staged_name(model_.plan.faults[*parent].name));
    } else {
      if (target) table.set(keys::fault::target, std::vector{model_.plan.name(*target)});
      if (fault.kind == FaultKind::clock_step) table.set(keys::fault::by, to_duration(event.size));
    }
    table.set(keys::fault::at, played_.at(event.start + part.begin) - from);
    if (fault.gap) {
      // A size other than the usual one is asked for only to see what a longer or shorter fault would do.
      const double factor = seconds(length_of(event, part)) / seconds(fault.length->median() + 1ns);
      if (std::abs(factor - 1) > 0.01) {
        table.set(keys::fault::by, fault.by.scaled(factor));
        table.set(keys::fault::gap, fault.gap->scaled(factor));
      }
    } else if (fault.length) {
      table.set(keys::fault::length, length_of(event, part));
    }
    add_table(event, std::move(table));
  }

  // It picks one of the draws that the run makes in a window, and a fault makes that one long.
  void add_draw(const Event& event, bool alone) {
    const Source& source = model_.sources[event.source];
    const double window = draw_window_s(model_, source, alone);
    const std::vector<Census::Draw> draws =
        look_ahead(event, window, source.type != Type::hold).draws_of(source);
    episode_.weight *= static_cast<double>(draws.size()) / (window * source.rate);
    if (draws.empty()) return;
    const Census::Draw draw = draws[random_.below(draws.size())];
    const Duration length = length_of(event, event.parts.front());
    played_.at(event.start) = draw.at - 1ns;
    played_.at(event.start + event.span()) = draw.at - 1ns + length;

    const FaultKind kind = source.type == Type::hold    ? FaultKind::long_hold
                           : source.type == Type::fsync ? FaultKind::slow_disk
                                                        : FaultKind::delay;
    Table table;
    table.set(keys::fault::kind, std::string(name(kind)));
    table.set(keys::fault::name, staged_name(source.name));
    table.set(keys::fault::target, std::vector{model_.plan.name(draw.node)});
    table.set(keys::fault::at, played_.at(event.start).time_since_epoch());
    table.set(keys::fault::by, length);
    if (kind == FaultKind::slow_disk) table.set(keys::fault::length, length);
    if (kind == FaultKind::delay) {
      table.set(keys::fault::from, std::vector{model_.plan.name(draw.peer)});
      table.set(keys::fault::one_way, true);
      table.set(keys::fault::length, Duration(2ns));
    }
    add_table(event, std::move(table));
  }

  void add_table(const Event& event, Table table) {
    episode_.scenario.faults.push_back(std::move(table));
    episode_.fault_sources.push_back(event.source);
  }

  const Model& model_;
  sim::Random& random_;
  Episode episode_;
  std::map<double, TrueTime> played_;  // When each fault begins and ends: in real life, and in the episode.
  std::vector<std::pair<double, double>> rolls_;
  int events_ = 0;
};

}  // namespace

bool aims_at_holders(const Model& model, const Source& source) {
  return !source.targets.empty() && model.plan.is_client(source.targets.front());
}

// In company the window is short, since it moves the event away from the others.
double draw_window_s(const Model& model, const Source& source, bool alone) {
  return alone ? std::clamp(3 / source.rate, 1.0, model.timing.sample) : 1;
}

double uneventful_length_s(const Model& model) { return 2 * model.timing.memory + model.timing.sample; }

Episode stage(const Model& model, const std::vector<Event>& events, double next_event_s,
              sim::Random& random) {
  Stager stager(model, random);
  return events.empty() ? stager.stage_nothing() : stager.stage(events, next_event_s);
}

Plan plan_of(const Model& model, Scenario scenario) {
  const auto limit = [](const Source& source) { return to_duration(source.background_below); };
  const auto has_rare = [](const Source& source) {
    return source.sizes.at_least(source.background_below) > 0;
  };
  for (const Source& source : model.sources) {
    if (source.type == Type::hold && has_rare(source))
      scenario.clients[source.table].set(keys::client::hold, source.distribution.cut_at(limit(source)));
  }
  Plan plan = make_plan(scenario, *model.plan.protocol);
  for (const Source& source : model.sources) {
    if (!has_rare(source)) continue;
    if (source.type == Type::fsync) plan.fsync = plan.fsync.cut_at(limit(source));
    if (source.type == Type::loss) plan.losses_below = limit(source);
    for (const auto& [from, to, place] : source.hops)
      plan.routes[from][to][place] = source.distribution.cut_at(limit(source));
    const auto fault = std::ranges::find(plan.faults, source.name, &FaultPlan::name);
    if (source.type != Type::fault || fault == plan.faults.end()) continue;
    (fault->kind == FaultKind::clock_step ? fault->by : *fault->length) =
        source.distribution.cut_at(limit(source));
  }
  return plan;
}

}  // namespace locksim::risk
