#include "analysis/study/audit/stage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/format/keys.hpp"

namespace locksim::audit {
namespace {

constexpr std::size_t staged_clients = 3;

std::size_t locks_in_a_round(const Table& clients) {
  return std::max(clients.names(keys::client::locks).size(),
                  static_cast<std::size_t>(clients.integer(keys::client::locks_per_round)));
}

// What is left of a [[clients]] table without its timing and its choice of locks.
Table kind_of(Table clients) {
  namespace key = keys::client;
  const auto further_locks = static_cast<std::int64_t>(locks_in_a_round(clients)) - 1;
  const Duration hold = longest(clients.distribution(key::hold)) +
                        further_locks * longest(clients.distribution(key::between_locks));
  for (const Setting* setting : {&key::count, &key::name, &key::start, &key::think, &key::rate, &key::rounds,
                                 &key::locks, &key::own_lock, &key::locks_per_round, &key::lock_order,
                                 &key::between_locks, &key::background_rate}) {
    clients.erase(*setting);
  }
  clients.set(key::hold, sim::Distribution(std::min(hold, max_duration)));
  return clients;
}

bool same_values(const Table& a, const Table& b) {
  return std::ranges::equal(a.values(), b.values(), [](const auto& x, const auto& y) {
    return x.first == y.first && value_text(x.second) == value_text(y.second);
  });
}

void scale_times(Table& fault, double factor) {
  for (const Setting* key : keys::fault::all) {
    if (key->type == Setting::Type::distribution && fault.has(*key))
      fault.set(*key, fault.distribution(*key).scaled(factor));
  }
}

void choose_zone(Table& fault, const std::vector<std::string>& sites, sim::Random random) {
  for (const Setting* key : {&keys::fault::target, &keys::fault::from}) {
    std::vector<std::string> names = fault.names(*key);
    const auto zone = std::ranges::find(names, any_zone);
    if (zone == names.end()) continue;
    if (sites.size() < 2) throw InputError("the design does not have two [[sites]]");
    *zone = sites[random.below(sites.size())];
    fault.set(*key, names);
  }
}

}  // namespace

bool is_bounded(const sim::Distribution& distribution) {
  using Shape = sim::Distribution::Shape;
  const Shape shape = distribution.shape();
  return shape == Shape::constant || shape == Shape::uniform || shape == Shape::samples;
}

Duration longest(const sim::Distribution& distribution) {
  if (is_bounded(distribution)) return distribution.highest();
  sim::Random random(1);
  std::vector<Duration> draws(100'000);
  for (Duration& draw : draws) draw = distribution.draw(random);
  std::ranges::nth_element(draws, draws.end() - 100);
  return std::chrono::ceil<std::chrono::milliseconds>(draws.end()[-100]);
}

Stage::Stage(Scenario design, const protocols::Protocol& protocol)
    : design_(std::move(design)), plan_(make_plan(design_, protocol)) {
  for (const Table& clients : design_.clients) {
    if (clients.has(keys::client::rounds) && clients.integer(keys::client::rounds) == 0) continue;
    Table kind = kind_of(clients);
    const Duration ttl =
        kind.has(keys::client::ttl) ? kind.duration(keys::client::ttl) : design_.settings.duration(keys::ttl);
    ttl_ = std::max(ttl_, plan_.service->effective_ttl(ttl));
    hold_ = std::max(hold_, kind.distribution(keys::client::hold).highest());
    if (std::ranges::none_of(kinds_, [&](const Table& other) { return same_values(kind, other); }))
      kinds_.push_back(std::move(kind));
  }
  if (kinds_.empty()) throw InputError("every client has `rounds = 0`, so nobody would take a lock");
}

Duration Stage::reach() const {
  return std::min(std::max<Duration>({3 * ttl_ + hold_, 60s, std::min(2 * plan_.max_stall, 10 * ttl_)}),
                  max_duration);
}

// Long enough that a client which polls for the lock gets its turn.
Duration Stage::longest_think() const { return std::max<Duration>(ttl_ / 10, 500ms); }

// Jobs fall due no faster than the clients can catch up with them.
Duration Stage::round_length() const {
  return hold_ + longest_think() + (plan_.jobs ? hold_ + longest(plan_.jobs->jitter) : 0s);
}

std::vector<std::string> Stage::notes() const {
  const auto any_table = [this](const auto& test) { return std::ranges::any_of(design_.clients, test); };
  std::vector<std::string> notes;
  if (plan_.nodes.size() == plan_.first_client() + 1)
    notes.emplace_back(
        "The file has one client. The audit gives it two rivals, as a restart or a deploy would.");
  if (any_table([](const Table& t) { return !is_bounded(t.distribution(keys::client::hold)); })) {
    notes.push_back(fmt::format(
        "The hold has no upper bound. The margins are for {}, which about one round in 1,000 exceeds.",
        rounded_text(hold_)));
  }
  if (any_table([](const Table& t) { return locks_in_a_round(t) > 1; })) {
    notes.emplace_back(
        "A round takes several locks, but the attacks are on one. The wait for a further lock lengthens the "
        "hold, and is not counted. Only own-workload can show a deadlock.");
  }
  if (plan_.service_time.highest() > 0s || plan_.resource_service_time.highest() > 0s)
    notes.emplace_back(
        "The attacks meet servers under the load of three clients, not of the whole workload.");
  if (kinds_.size() > 1) {
    notes.push_back(fmt::format("The file has {} kinds of client. Each run draws three, on the same lock.",
                                kinds_.size()));
  }
  if (plan_.jobs) {
    notes.push_back(fmt::format(
        "Under attack a job falls due every {}. A job that is done twice, or missed, breaks data_integrity.",
        rounded_text(round_length())));
  }
  if (!design_.faults.empty())
    notes.emplace_back(
        "The file's own faults are not played with the attacks: `locksim hunt` combines faults.");
  return notes;
}

std::vector<Table> Stage::cast(sim::Random random, bool quiet) const {
  namespace key = keys::client;
  std::vector<Table> clients;
  for (std::size_t i = 0; i < staged_clients; ++i) {
    Table& client = clients.emplace_back(kinds_[random.below(kinds_.size())]);
    client.set(key::start, sim::Distribution::uniform(0s, std::min(hold_, longest_think()) / 2));
    if (!plan_.jobs) client.set(key::think, sim::Distribution::uniform(0s, longest_think()));
    if (quiet && i > 0) client.set(key::rounds, std::int64_t{1});
    const std::vector<std::string> sites = client.has(key::sites) ? client.names(key::sites) : plan_.sites;
    if (!sites.empty()) client.set(key::sites, std::vector{sites[random.below(sites.size())]});
  }
  // Readers alone would never conflict.
  if (std::ranges::all_of(clients, [](const Table& client) {
        return client.text(key::mode) == "read" || client.number(key::read_chance) > 0;
      })) {
    if (clients.back().text(key::mode) == "read") clients.back().erase(key::mode);
    clients.back().erase(key::read_chance);
  }
  return clients;
}

Scenario Stage::scenario(const Attack& attack, const Probe& probe) const {
  Scenario scenario{.settings = design_.settings, .sites = design_.sites, .links = design_.links};
  scenario.settings.erase(keys::lesson);
  if (attack.own_workload) {
    scenario.clients = design_.clients;
    scenario.settings.set(keys::duration, std::max(plan_.duration, reach()));
    return scenario;
  }
  for (const Setting* key : {&keys::lock_count, &keys::popularity, &keys::zipf_exponent})
    scenario.settings.erase(*key);
  if (plan_.jobs) scenario.settings.set(keys::job_period, std::min(round_length(), max_duration));
  const Phase& phase = probe.phase;
  const sim::Random random(phase.cast);
  scenario.clients = cast(random.named("clients"), phase.quiet);

  Attack fitted = attack;
  for (Table& fault : fitted.faults) {
    if (attack.written_for) scale_times(fault, seconds(ttl_) / seconds(*attack.written_for));
    choose_zone(fault, plan_.sites, random.named("zone"));
  }
  scenario.faults = fitted.faults_of(probe.size);
  Duration duration = (phase.nth + 8) * round_length() + 4 * ttl_ + 2 * plan_.max_stall + 60s;
  for (const Table& fault : scenario.faults) {
    for (const Setting* key : {&keys::fault::at, &keys::fault::length, &keys::fault::by, &keys::fault::gap}) {
      if (!fault.has(*key)) continue;
      duration = std::min(duration + 4 * std::chrono::abs(fault.distribution(*key).median()), max_duration);
    }
    if (fault.choice<FaultKind>(keys::fault::kind) != FaultKind::rolling_restart) continue;
    // Each server may take a while to serve again.
    const Duration down = fault.has(keys::fault::by) ? longest(fault.distribution(keys::fault::by)) : 0s;
    const Duration gap = fault.has(keys::fault::gap) ? longest(fault.distribution(keys::fault::gap)) : down;
    duration = std::min(duration + rolling_length(plan_.server_count(), down, gap + 30s), max_duration);
  }
  scenario.settings.set(keys::duration, std::min(duration, max_duration));
  if (scenario.faults.empty()) return scenario;
  Table& first = scenario.faults.front();
  first.set(keys::fault::on, std::string(name(phase.step)));
  first.set(keys::fault::nth, phase.nth);
  if (phase.delay > 0s) first.set(keys::fault::at, sim::Distribution(phase.delay));
  return scenario;
}

}  // namespace locksim::audit
