#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "scenarios/format/keys.hpp"
#include "scenarios/planning/steps.hpp"

namespace locksim::planning {
namespace {

namespace client_key = keys::client;

constexpr std::size_t max_clients = 20'000;

sim::Distribution poisson_gaps(double rate) {
  const double gap = std::min(1e9 / rate, static_cast<double>(max_duration.count()));
  return sim::Distribution::exponential(Duration(static_cast<Duration::rep>(gap)));
}

std::optional<Duration> optional_duration(const Table& table, const Setting& setting) {
  return table.has(setting) ? std::optional(table.duration(setting)) : std::nullopt;
}

// What the library does not follow keeps its default.
protocols::Policy read_policy(const Table& table, const std::vector<std::string_view>& followed) {
  const auto given = [&](const Setting& setting) {
    return table.has(setting) && std::ranges::count(followed, setting.key) > 0;
  };
  protocols::Policy policy;
  if (given(client_key::renew)) policy.renew = table.boolean(client_key::renew);
  if (given(client_key::renew_every)) policy.renew_every = table.duration(client_key::renew_every);
  if (given(client_key::renew_after_error))
    policy.renew_after_error = table.boolean(client_key::renew_after_error);
  if (given(client_key::lease_per_acquire))
    policy.lease_per_acquire = table.boolean(client_key::lease_per_acquire);
  if (given(client_key::give_up_after)) policy.give_up_after = table.duration(client_key::give_up_after);
  if (given(client_key::unlock)) policy.unlock = table.choice<protocols::Policy::Unlock>(client_key::unlock);
  if (given(client_key::retries)) policy.retries = table.integer(client_key::retries);
  return policy;
}

class ClientPlanner {
 public:
  ClientPlanner(const Scenario& scenario, Plan& plan)
      : settings_(scenario.settings), plan_(plan), servers_(plan) {
    const bool someone_chooses = std::any_of(
        scenario.clients.begin(), scenario.clients.end(),
        [](const Table& t) { return !t.has(client_key::locks) && !t.boolean(client_key::own_lock); });
    if (someone_chooses) add_common_locks();
  }

  void add(const Table& table, std::size_t position) {
    position_ = position;
    const auto count = static_cast<std::size_t>(table.integer(client_key::count));
    if (clients() + count > max_clients)
      throw LimitExceeded(fmt::format("more than {} clients", max_clients));
    const auto workload = std::make_shared<const Workload>(read_workload(table));
    const std::vector<LockId> locks = fixed_locks(table);
    check(table, *workload, locks.size());
    if (plan_.jobs) check_for_jobs(table, *workload, locks.size());
    const auto sites =
        sites_named(plan_, table.names(client_key::sites), key_of("clients", position, client_key::sites));
    const bool own_lock = table.boolean(client_key::own_lock);
    for (std::size_t i = 0; i < count; ++i) {
      NodePlan node{fmt::format("c{}", clients() + 1), sites[i % sites.size()], workload, position, locks};
      if (table.has(client_key::name))
        node.name = table.text(client_key::name) + (count > 1 ? std::to_string(i + 1) : "");
      if (own_lock) node.locks = {lock_named(node.name)};
      plan_.nodes.push_back(std::move(node));
    }
  }

 private:
  std::size_t clients() const { return plan_.nodes.size() - plan_.first_client(); }

  [[noreturn]] void refuse(const Setting& setting, std::string_view why) const {
    throw InputError(fmt::format("{}: {}", key_of("clients", position_, setting), why));
  }

  LockId lock_named(const std::string& name) {
    const auto [entry, is_new] = lock_ids_.try_emplace(name, static_cast<LockId>(plan_.locks.size()));
    if (is_new) plan_.locks.push_back(name);
    return entry->second;
  }

  void add_common_locks() {
    const std::int64_t count = settings_.integer(keys::lock_count);
    const double exponent =
        settings_.text(keys::popularity) == "zipf" ? settings_.number(keys::zipf_exponent) : 0;
    std::vector<double> totals;
    double total = 0;
    for (std::int64_t n = 1; n <= count; ++n) {
      lock_named(count == 1 ? "lock" : fmt::format("lock{}", n));
      total += sim::portable_exp(-exponent * sim::portable_log(static_cast<double>(n)));
      totals.push_back(total);
    }
    popularity_ = std::make_shared<const std::vector<double>>(std::move(totals));
  }

  std::vector<LockId> fixed_locks(const Table& table) {
    const std::vector<std::string> names = table.names(client_key::locks);
    if (table.has(client_key::locks) && (names.empty() || names.size() > 16))
      refuse(client_key::locks, "list 1 to 16 locks");
    std::vector<LockId> locks;
    for (const std::string& name : names) {
      const LockId lock = lock_named(name);
      if (std::find(locks.begin(), locks.end(), lock) != locks.end()) {
        refuse(client_key::locks, fmt::format("\"{}\" stands twice; `reenter` takes a lock again", name));
      }
      locks.push_back(lock);
    }
    return locks;
  }

  void read_via(const std::string& via, Workload& workload) const {
    if (boost::iequals(via, "any")) return;
    if (boost::iequals(via, "leader") || boost::iequals(via, "follower")) {
      workload.via = boost::iequals(via, "leader") ? Workload::Via::leader : Workload::Via::follower;
      return;
    }
    const std::optional<NodeId> server = servers_.node(via, key_of("clients", position_, client_key::via));
    if (!server) return;
    if (!plan_.is_server(*server)) refuse(client_key::via, fmt::format("\"{}\" is not a server", via));
    workload.via = Workload::Via::named;
    workload.via_server = *server;
  }

  Workload read_workload(const Table& table) const {
    Workload w;
    w.start = table.distribution(client_key::start);
    w.hold = table.distribution(client_key::hold);
    w.think = table.distribution(client_key::think);
    w.between_locks = table.distribution(client_key::between_locks);
    if (table.has(client_key::rate)) w.arrival_gap = poisson_gaps(table.number(client_key::rate));
    if (const double rate = table.number(client_key::background_rate); rate > 0)
      w.background_gap = poisson_gaps(rate);
    if (table.has(client_key::rounds)) w.rounds = table.integer(client_key::rounds);
    w.ttl = optional_duration(table, client_key::ttl).value_or(plan_.ttl);
    read_via(table.text(client_key::via), w);
    w.stop_on_loss = table.text(client_key::on_loss) == "stop";
    w.mode = table.choice<RoundMode>(client_key::mode);
    w.read_chance = table.number(client_key::read_chance);
    w.popularity = popularity_;
    w.locks_per_round = static_cast<int>(table.integer(client_key::locks_per_round));
    w.sort_locks = table.text(client_key::lock_order) == "sorted";
    w.reenter = static_cast<int>(table.integer(client_key::reenter));
    w.count_in_node = settings_.text(keys::reentrant) == "node";
    w.acquire_timeout = optional_duration(table, client_key::acquire_timeout);
    w.resource_timeout = optional_duration(settings_, keys::resource_timeout);
    w.try_lock = table.boolean(client_key::try_lock);
    w.clean_up = table.boolean(client_key::clean_up);
    w.when_down = table.choice<WhenDown>(client_key::when_down);
    w.retry_refused = table.boolean(client_key::retry_refused);
    w.policy = read_policy(table, plan_.service->follows());
    w.stop_takes = table.distribution(client_key::stop_takes);
    w.jobs = plan_.jobs;
    if (w.jobs) {
      w.think = sim::Distribution(w.jobs->every);
      w.arrival_gap.reset();
    }
    return w;
  }

  void check(const Table& table, const Workload& w, std::size_t fixed) const {
    const bool own_lock = table.boolean(client_key::own_lock);
    if (table.has(client_key::rate) && table.has(client_key::think))
      refuse(client_key::rate, "give `rate` or `think`, not both");
    if (own_lock && fixed > 0) refuse(client_key::own_lock, "give `own_lock` or `locks`, not both");
    if (w.locks_per_round > 1) {
      if (own_lock || fixed > 0)
        refuse(client_key::locks_per_round, "it has no effect beside `locks` or `own_lock`");
      if (static_cast<std::size_t>(w.locks_per_round) > popularity_->size())
        refuse(client_key::locks_per_round, "it is above lock.count");
    }
    if (w.mode == RoundMode::downgrade && (fixed > 1 || w.locks_per_round > 1)) {
      refuse(client_key::mode, "a round that downgrades takes one lock");
    }
    const protocols::Features features = plan_.service->features();
    if ((w.mode != RoundMode::write || w.read_chance > 0) && !features.read_locks) {
      refuse(w.read_chance > 0 ? client_key::read_chance : client_key::mode,
             fmt::format("{} has no read-write locks with these settings", plan_.protocol->name));
    }
    if (w.reenter > 0 && w.count_in_node && !features.stored_count) {
      refuse(client_key::reenter,
             fmt::format("{} cannot keep a count in the lock's node; set lock.reentrant = \"client\"",
                         plan_.protocol->name));
    }
  }

  // Each lock has a series of jobs, and a client keeps to one of those.
  void check_for_jobs(const Table& table, const Workload& w, std::size_t fixed) const {
    if (fixed > 1) refuse(client_key::locks, "a round for a job takes one lock");
    if (fixed == 0 && !table.boolean(client_key::own_lock) && popularity_->size() > 1) {
      throw InputError(
          "lock.count: with jobs a client keeps to one lock; give each [[clients]] table one in `locks`");
    }
    if (w.mode != RoundMode::write || w.read_chance > 0)
      refuse(w.read_chance > 0 ? client_key::read_chance : client_key::mode, "a round for a job only writes");
    if (w.jobs->marked_in_service && w.when_down == WhenDown::cached) {
      refuse(
          client_key::when_down,
          fmt::format("{} hands out the jobs, so a client has none while it is down", plan_.protocol->name));
    }
  }

  const Table& settings_;
  Plan& plan_;
  Directory servers_;
  std::map<std::string, LockId> lock_ids_;
  std::shared_ptr<const std::vector<double>> popularity_;
  std::size_t position_ = 0;
};

}  // namespace

void plan_clients(const Scenario& scenario, Plan& plan) {
  ClientPlanner planner(scenario, plan);
  for (std::size_t i = 0; i < scenario.clients.size(); ++i) planner.add(scenario.clients[i], i);
}

}  // namespace locksim::planning
