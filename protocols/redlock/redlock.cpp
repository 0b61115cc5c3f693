#include "protocols/redlock/redlock.hpp"

#include <fmt/core.h>

#include "protocols/redlock/client.hpp"
#include "protocols/redlock/server.hpp"

namespace locksim::redlock {
namespace {

using namespace std::string_view_literals;

namespace keys {

using Type = Setting::Type;

constexpr Setting persistence{
    "redlock.persistence",
    Type::choice,
    "none",
    persistence_choices,
    "What a server keeps on disk. `rdb`, Redis's own default, saves a snapshot once a minute at most. "
    "`aof-everysec` outlives a crash but not a power loss. `aof-always` syncs before each reply.",
    "appendonly appendfsync save"};
constexpr Setting delayed_restart{
    "redlock.delayed_restart", Type::boolean, "false", "",
    "A server that restarts stays out of service until every lock that it may have granted has run out."};
constexpr Setting restart_delay{"redlock.restart_delay", Type::duration, "", "",
                                "Delays each restart by this much. With `delayed_restart` the default is the "
                                "longest TTL plus the drift."};
constexpr Setting client{
    "redlock.client", Type::choice, "official", "official|redsync|node-redlock|node-redlock-4|textbook",
    "Whose choices to follow: the published algorithm, redsync 4.17 on go-redis 9.21, node-redlock "
    "5.0.0-beta.2 or 4.2.0, or the pseudocode that asks in turn, stops at a quorum or TTL/2 and makes no "
    "final check. The defaults below "
    "are those of `official`; a key that you set overrides the preset."};
constexpr Setting clock{"redlock.clock", Type::choice, "monotonic", "monotonic|wall",
                        "The client's clock for validity. Servers always expire keys by wall time."};
constexpr Setting retry{"redlock.retry", Type::distribution, "uniform(50ms, 250ms)", "",
                        "The delay between attempts, and at least 1 ms. A client keeps trying."};
constexpr Setting sequential{"redlock.sequential", Type::boolean, "false", "",
                             "Ask the servers one after another, not all at once."};
constexpr Setting stop_at_quorum{"redlock.stop_at_quorum", Type::boolean, "false", "",
                                 "Return as soon as a quorum has granted. A sequential client then leaves "
                                 "the other servers without a key."};
constexpr Setting budget{
    "redlock.budget", Type::chance, "0", "",
    "The share of the TTL after which an attempt asks no more servers and waits no longer: 0.5 for TTL/2, 0 "
    "for no limit. It is no substitute for `validity_check`."};
constexpr Setting validity_check{
    "redlock.validity_check", Type::boolean, "true", "",
    "Read the clock again after the replies, and refuse a lock whose validity is already over."};
constexpr Setting node_timeout{
    "redlock.node_timeout", Type::duration, "50ms", "",
    "How long a server gets to accept a connection, and then to reply; 0 for no limit. It must exceed the "
    "round trip. A timeout does not cancel the command."};
constexpr Setting drift_factor{
    "redlock.drift_factor", Type::number, "0.01", "0..0.99",
    "The share of the TTL, plus 2 ms, that a client takes off the validity to allow for clock drift."};
constexpr Setting reuse_value{
    "redlock.reuse_value", Type::boolean, "false", "",
    "Use one random value for all attempts of an acquire, not a fresh one for each."};
constexpr Setting checked_release{
    "redlock.checked_release", Type::boolean, "true", "",
    "Release only where the key still has the client's value. Otherwise the release is a bare DEL; the "
    "clean-up after a failed attempt is always checked."};
constexpr Setting extend{"redlock.extend", Type::boolean, "false", "",
                         "Renew every TTL/3, on the servers where the value still matches."};
constexpr Setting recreate_on_extend{"redlock.recreate_on_extend", Type::boolean, "false", "",
                                     "An extension sets the key again where it is missing."};
constexpr Setting max_extensions{"redlock.max_extensions", Type::integer, "", "0..",
                                 "How often one grant may be extended. By default there is no limit."};
constexpr Setting noeviction{"redlock.noeviction", Type::boolean, "false", "",
                             "The servers never evict a key, so an `evict` fault does nothing. Redis ships "
                             "with this policy; a cache has another."};

constexpr std::array all{&persistence,    &delayed_restart, &restart_delay, &client,
                         &clock,          &retry,           &sequential,    &stop_at_quorum,
                         &budget,         &validity_check,  &node_timeout,  &drift_factor,
                         &reuse_value,    &checked_release, &extend,        &recreate_on_extend,
                         &max_extensions, &noeviction};

}  // namespace keys

enum class Preset : std::uint8_t { official, redsync, node_redlock, node_redlock_4, textbook };

Recipe preset(Preset which) {
  Recipe recipe{.retry = Table().distribution(keys::retry)};
  switch (which) {
    case Preset::official:
      break;
    case Preset::redsync:
      recipe.node_timeout = go_redis_read_timeout;
      recipe.node_timeout_factor = 0.05;
      recipe.resends = go_redis_max_retries;
      recipe.drift_margin = 0s;
      recipe.attempts_per_call = 32;
      recipe.reuse_value = true;
      break;
    case Preset::node_redlock:
      recipe.stop_at_quorum = true;
      recipe.validity_check = false;
      recipe.validity_from_the_call = true;
      recipe.undo = Recipe::Undo::last_attempt;
      recipe.retries_release = true;
      [[fallthrough]];
    case Preset::node_redlock_4:
      recipe.node_timeout = 0s;
      recipe.clock = Recipe::Clock::wall;
      recipe.retry = sim::Distribution::uniform(100ms, 300ms);
      recipe.attempts_per_call = 11;
      recipe.reuse_value = true;
      break;
    case Preset::textbook:
      recipe.sequential = true;
      recipe.stop_at_quorum = true;
      recipe.budget = 0.5;
      recipe.validity_check = false;
      break;
  }
  return recipe;
}

Recipe read_recipe(const Table& settings, const protocols::Cluster& cluster) {
  Recipe recipe = preset(settings.choice<Preset>(keys::client));
  recipe.servers = cluster.servers;
  recipe.quorum = cluster.quorum;
  const auto read_flag = [&settings](const Setting& key, bool& flag) {
    if (settings.has(key)) flag = settings.boolean(key);
  };
  read_flag(keys::sequential, recipe.sequential);
  read_flag(keys::stop_at_quorum, recipe.stop_at_quorum);
  read_flag(keys::validity_check, recipe.validity_check);
  read_flag(keys::reuse_value, recipe.reuse_value);
  read_flag(keys::checked_release, recipe.checked_release);
  read_flag(keys::extend, recipe.extend);
  read_flag(keys::recreate_on_extend, recipe.recreate_on_extend);
  if (settings.has(keys::clock)) recipe.clock = settings.choice<Recipe::Clock>(keys::clock);
  if (settings.has(keys::retry)) recipe.retry = settings.distribution(keys::retry);
  if (settings.has(keys::budget)) recipe.budget = settings.number(keys::budget);
  if (settings.has(keys::drift_factor)) recipe.drift_factor = settings.number(keys::drift_factor);
  if (settings.has(keys::max_extensions)) recipe.max_extensions = settings.integer(keys::max_extensions);
  if (settings.has(keys::node_timeout)) recipe.node_timeout = settings.duration(keys::node_timeout);
  // Keys left under an earlier value could never be deleted.
  if (!recipe.reuse_value) recipe.undo = Recipe::Undo::every_attempt;
  return recipe;
}

class Redlock : public protocols::Service {
 public:
  Redlock(const Table& settings, const protocols::Cluster& cluster)
      : recipe_(read_recipe(settings, cluster)),
        persistence_(settings.choice<PersistenceMode>(keys::persistence)),
        longest_ttl_(whole_milliseconds(cluster.longest_ttl)),
        delay_given_(settings.has(keys::restart_delay)),
        evicts_(!settings.boolean(keys::noeviction)) {
    if (delay_given_) {
      restart_delay_ = settings.duration(keys::restart_delay);
    } else if (settings.boolean(keys::delayed_restart)) {
      restart_delay_ = longest_ttl_ + recipe_.drift(longest_ttl_);
    }
  }

  std::unique_ptr<sim::Process> make_server(NodeId /*id*/) const override {
    return std::make_unique<Server>(persistence_, restart_delay_);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Client>(recipe_.following(options.policy), effective_ttl(options.ttl));
  }

  protocols::Features features() const override { return {.renewal = recipe_.extend}; }
  // The schedule of `aof-everysec` repeats each second, and the cron's within that.
  protocols::Periods periods(Duration /*ttl*/) const override { return {.server = 1s}; }
  Duration effective_ttl(Duration ttl) const override { return whole_milliseconds(ttl); }
  std::string ttl_rule() const override { return "PX takes whole milliseconds"; }
  void declare(protocols::Semantics& semantics) const override {
    semantics.words.lease = "key";
    semantics.remedies = {{.set = {{&keys::persistence, "aof-always"}}, .against = {"forgotten_claim"}},
                          {.set = {{&keys::delayed_restart, "true"}}, .against = {"forgotten_claim"}},
                          {.set = {{&keys::clock, "monotonic"}}, .against = {"client_clock"}},
                          {.set = {{&keys::extend, "true"}}, .against = {"long_work"}},
                          {.set = {{&keys::max_extensions, "3"}}, .against = {"renewed_without_work"}},
                          {.set = {{&keys::noeviction, "true"}}, .against = {"evicted_claim"}}};
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (recipe_.validity_check && recipe_.drift(longest_ttl_) >= longest_ttl_) {
      notes.emplace_back("The allowance for clock drift takes up the whole TTL, so no acquire can succeed.");
    }
    return notes;
  }
  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    std::vector<protocols::Ignored> all{{"via", "a client asks every server"}};
    if (persistence_ == PersistenceMode::none) all.push_back({"disk.fsync", "redlock.persistence is none"});
    if (delay_given_) all.push_back({keys::delayed_restart.key, "redlock.restart_delay gives the delay"});
    if (!recipe_.extend) {
      for (const std::string_view key : {keys::recreate_on_extend.key, keys::max_extensions.key, "renew"sv,
                                         "renew_every"sv, "renew_after_error"sv})
        all.push_back({key, "redlock.extend is false"});
    }
    all.push_back({"lease_per_acquire", "each acquire has a value of its own in any case"});
    return all;
  }
  std::vector<std::string_view> follows() const override { return followed_policy(recipe_); }
  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{
        "redlock.client=node-redlock",   "redlock.client=node-redlock-4", "redlock.clock=wall",
        "redlock.extend=true",           "redlock.persistence=rdb",       "redlock.persistence=aof-everysec",
        "redlock.persistence=aof-always"};
  }
  std::vector<std::string_view> compared_faults() const override {
    return {"pause",
            "crash",
            "partition",
            "delay",
            "clock-step",
            "stop of a server",
            "stop of a client",
            "rolling-restart",
            "delete-lock"};
  }
  bool offers(protocols::Operation operation) const override {
    using protocols::Operation;
    if (operation == Operation::evict) return evicts_;
    return operation == Operation::stop || operation == Operation::delete_lock;
  }

 private:
  Recipe recipe_;
  PersistenceMode persistence_;
  Duration longest_ttl_;
  bool delay_given_, evicts_;
  Duration restart_delay_{};
};

std::shared_ptr<const protocols::Service> configure(const Table& settings,
                                                    const protocols::Cluster& cluster) {
  return std::make_shared<Redlock>(settings, cluster);
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol redlock{"redlock", "Redlock", protocols::Structure::independent,
                                               5,         keys::all, configure};
  return redlock;
}

}  // namespace locksim::redlock
