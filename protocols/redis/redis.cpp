#include "protocols/redis/redis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "protocols/redis/client.hpp"
#include "protocols/redis/constants.hpp"
#include "protocols/redis/redisson/client.hpp"
#include "protocols/redis/sentinel.hpp"
#include "protocols/redis/server.hpp"

namespace locksim::redis {
namespace {

namespace keys {

using Type = Setting::Type;

constexpr Setting persistence{"redis.persistence",
                              Type::choice,
                              "rdb",
                              redlock::persistence_choices,
                              "What a server keeps on disk, as for `redlock.persistence`.",
                              "appendonly appendfsync save"};
constexpr Setting sentinels{
    "redis.sentinels",
    Type::integer,
    "3",
    "0..9",
    "How many Sentinels watch the servers. They follow the servers in name: `s3` to `s5` by default. A "
    "failover needs a majority of them; with none there is no failover.",
    "known-sentinel"};
constexpr Setting down_after{"redis.down_after",
                             Type::duration,
                             "30s",
                             "1ms..",
                             "How long the primary may leave a Sentinel's pings unanswered.",
                             "down-after-milliseconds"};
constexpr Setting failover_timeout{"redis.failover_timeout",
                                   Type::duration,
                                   "3m",
                                   "1ms..",
                                   "A Sentinel that tried a failover, or voted for one, "
                                   "waits twice this before the next.",
                                   "failover-timeout"};
constexpr Setting timeout{
    "redis.timeout",
    Type::duration,
    "3s",
    "",
    "How long a client gives the primary to accept a connection, and then to reply; 0 "
    "for no limit. A timeout does not cancel the command, and the driver may send it again.",
    "timeout"};
constexpr Setting retry{"redis.retry", Type::distribution, "uniform(50ms, 250ms)", "",
                        "The delay between attempts, and at least 1 ms. With Redisson, the delay before the "
                        "application calls `lock()` again after an exception."};
constexpr Setting checked_release{"redis.checked_release", Type::boolean, "true", "",
                                  "Release only if the key still has the client's value, not by a bare DEL."};
constexpr Setting extend{"redis.extend", Type::boolean, "false", "",
                         "Renew every TTL/3, if the value still matches."};
constexpr Setting max_extensions{"redis.max_extensions", Type::integer, "", "0..",
                                 "How often one grant may be extended. By default there is no limit."};
constexpr Setting noeviction{"redis.noeviction",
                             Type::boolean,
                             "false",
                             "",
                             "The servers never evict a key, so an `evict` fault does nothing. Redis ships "
                             "with this policy; a cache has another.",
                             "maxmemory-policy"};
constexpr Setting min_replicas_to_write{
    "redis.min_replicas_to_write",
    Type::integer,
    "",
    "0..50",
    "A primary refuses writes while fewer replicas than this are in touch. By default it needs none.",
    "min-replicas-to-write"};
constexpr Setting min_replicas_max_lag{
    "redis.min_replicas_max_lag",
    Type::duration,
    "10s",
    "1s..",
    "A replica is in touch for this long after an acknowledgement, in whole seconds.",
    "min-replicas-max-lag"};
constexpr Setting wait_replicas{"redis.wait_replicas", Type::integer, "", "0..50",
                                "The plain client sends `WAIT` with each grant and extension, and counts it "
                                "only if this many replicas have it. "
                                "By default it sends none."};
constexpr Setting wait_timeout{"redis.wait_timeout",
                               Type::duration,
                               "1s",
                               "1ms..",
                               "How long the primary may hold a reply for a `WAIT`.",
                               "slavesSyncTimeout"};
constexpr Setting client{"redis.client", Type::choice, "plain", "plain|redisson",
                         "`plain` is `SET NX PX` through go-redis. `redisson` is Redisson's `RLock`, whose "
                         "watchdog timeout is `lock.ttl`."};
constexpr Setting redisson_version{"redis.redisson_version", Type::choice, "4.7", "4.7|3.31",
                                   "3.31 stops renewing after an error, retries 3 times at 1.5 s, and "
                                   "repeats an unanswered script even on a single server."};
constexpr Setting fenced{
    "redis.fenced", Type::boolean, "false", "",
    "Use Redisson's `RFencedLock`, which gives a fencing token from a counter on the primary."};
constexpr Setting check_synced_replicas{
    "redis.check_synced_replicas",
    Type::boolean,
    "true",
    "",
    "Redisson counts a script as failed if the primary has replicas and none acknowledges it.",
    "checkLockSyncedSlaves"};
constexpr Setting retry_attempts{
    "redis.retry_attempts",
    Type::integer,
    "",
    "0..1000",
    "How often Redisson sends a command again before it throws. By default it is 4, or 3 with 3.31.",
    "retryAttempts"};
constexpr Setting retry_interval{"redis.retry_interval",
                                 Type::distribution,
                                 "",
                                 "",
                                 "Redisson's delay before it sends a command again. By default it is 0.5 to "
                                 "1 s at first, and then 1 to 2 s.",
                                 "retryInterval retryDelay"};

constexpr std::array all{&persistence,
                         &sentinels,
                         &down_after,
                         &failover_timeout,
                         &timeout,
                         &retry,
                         &checked_release,
                         &extend,
                         &max_extensions,
                         &noeviction,
                         &min_replicas_to_write,
                         &min_replicas_max_lag,
                         &wait_replicas,
                         &wait_timeout,
                         &client,
                         &redisson_version,
                         &fenced,
                         &check_synced_replicas,
                         &retry_attempts,
                         &retry_interval};

}  // namespace keys

int count_or_none(const Table& settings, const Setting& key) {
  return settings.has(key) ? static_cast<int>(settings.integer(key)) : 0;
}

// SET NX PX, and an OK is the lock: no arithmetic on the time that it took.
redlock::Recipe read_recipe(const Table& settings) {
  redlock::Recipe recipe{.servers = 1,
                         .quorum = 1,
                         .node_timeout = settings.duration(keys::timeout),
                         .validity_check = false,
                         .drift_factor = 0,
                         .drift_margin = 0s,
                         .retry = settings.distribution(keys::retry),
                         .undo = redlock::Recipe::Undo::unless_refused,
                         .checked_release = settings.boolean(keys::checked_release),
                         .extend = settings.boolean(keys::extend),
                         .resends = redlock::go_redis_max_retries,
                         .validity_from_the_resend = true};
  if (settings.has(keys::max_extensions)) recipe.max_extensions = settings.integer(keys::max_extensions);
  recipe.wait = {count_or_none(settings, keys::wait_replicas), settings.duration(keys::wait_timeout)};
  if (recipe.wait.replicas > 0 && recipe.node_timeout > 0s) recipe.node_timeout += recipe.wait.timeout;
  return recipe;
}

// Null for the plain client.
std::shared_ptr<const redisson::Config> read_redisson(const Table& settings, const Deployment& deployment) {
  if (settings.text(keys::client) != "redisson") return nullptr;
  redisson::Config config{.deployment = deployment,
                          .fenced = settings.boolean(keys::fenced),
                          .timeout = settings.duration(keys::timeout),
                          .check_lock_synced_slaves = settings.boolean(keys::check_synced_replicas),
                          .slaves_sync_timeout = settings.duration(keys::wait_timeout),
                          .call_again = settings.distribution(keys::retry)};
  if (config.timeout == 0s) throw InputError("redis.timeout must be above 0, since Redisson always has one");
  if (settings.text(keys::redisson_version) == "3.31") {
    config.retry_attempts = 3;
    config.retry_interval = Duration(1500ms);
    config.always_resends = true;
    config.renews_after_error = false;
    config.reuses_latest_connection = false;
  }
  if (settings.has(keys::retry_attempts)) config.retry_attempts = settings.integer(keys::retry_attempts);
  if (settings.has(keys::retry_interval)) config.retry_interval = settings.distribution(keys::retry_interval);
  return std::make_shared<const redisson::Config>(std::move(config));
}

class Redis : public protocols::Service {
 public:
  Redis(const Table& settings, const protocols::Cluster& cluster)
      : deployment_{static_cast<std::size_t>(cluster.servers),
                    static_cast<std::size_t>(settings.integer(keys::sentinels)),
                    settings.duration(keys::down_after), settings.duration(keys::failover_timeout)},
        min_replicas_{count_or_none(settings, keys::min_replicas_to_write),
                      settings.duration(keys::min_replicas_max_lag)},
        recipe_(read_recipe(settings)),
        redisson_(read_redisson(settings, deployment_)),
        persistence_(settings.choice<redlock::PersistenceMode>(keys::persistence)),
        evicts_(!settings.boolean(keys::noeviction)) {}

  int observers() const override { return static_cast<int>(deployment_.sentinels); }
  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    if (sim::index(id) >= deployment_.servers) return std::make_unique<Sentinel>(deployment_);
    if (id == Deployment::first_primary)
      return std::make_unique<Server>(persistence_, std::nullopt, min_replicas_);
    return std::make_unique<Server>(persistence_, Deployment::first_primary, min_replicas_);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    const Duration ttl = effective_ttl(options.ttl);
    if (redisson_) return std::make_unique<redisson::Client>(redisson_, ttl, options.policy);
    return std::make_unique<Client>(deployment_, recipe_.following(options.policy), ttl);
  }

  protocols::Features features() const override {
    if (redisson_) return {.tokens = redisson_->fenced, .renewal = true, .stored_count = true};
    return {.renewal = recipe_.extend};
  }
  protocols::Periods periods(Duration /*ttl*/) const override { return {.server = sentinel_info_period}; }
  Duration effective_ttl(Duration ttl) const override { return redlock::whole_milliseconds(ttl); }
  std::string ttl_rule() const override { return "PX takes whole milliseconds"; }
  void declare(protocols::Semantics& semantics) const override {
    semantics.words.lease = "key";
    semantics.words.observer = "Sentinel";
    if (deployment_.sentinels > 0) semantics.patience.with_leader = deployment_.down_after;
    semantics.remedies = {{.set = {{&keys::persistence, "aof-always"}}, .against = {"forgotten_claim"}},
                          {.set = {{&keys::noeviction, "true"}}, .against = {"evicted_claim"}}};
    auto& remedies = semantics.remedies;
    if (redisson_) {
      remedies.push_back({.set = {{&keys::redisson_version, "4.7"}}, .against = {"renewal_stopped"}});
    } else {
      remedies.insert(remedies.begin() + 1,
                      {{.set = {{&keys::extend, "true"}}, .against = {"long_work"}},
                       {.set = {{&keys::max_extensions, "3"}}, .against = {"renewed_without_work"}}});
    }
    if (deployment_.servers == 1 || deployment_.sentinels == 0) return;
    remedies.push_back({.set = {{&keys::min_replicas_to_write, "1"}}, .against = {"unreplicated_claim"}});
    if (!redisson_) {
      remedies.push_back({.set = {{&keys::wait_replicas, std::to_string(deployment_.servers - 1)}},
                          .against = {"unreplicated_claim"}});
    }
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (deployment_.sentinels > 0) {
      notes.push_back(
          fmt::format("The primary is s1 at first. The servers from s{} on are Sentinels, and hold no data.",
                      deployment_.servers + 1));
    }
    if (redisson_) {
      notes.emplace_back(
          "Redisson is modelled from its source alone. It never tells a holder of a loss, so `on_loss` has "
          "an effect only with `give_up_after`.");
    }
    const int needed = std::max(min_replicas_.to_write, redisson_ ? 0 : recipe_.wait.replicas);
    if (std::cmp_greater_equal(needed, deployment_.servers))
      notes.emplace_back("A grant needs more replicas than there are, so no acquire can succeed.");
    return notes;
  }
  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    std::vector<protocols::Ignored> all{{"via", "a client talks to the primary"},
                                        {"cluster.quorum", "the primary decides alone"}};
    if (persistence_ == redlock::PersistenceMode::none)
      all.push_back({"disk.fsync", "redis.persistence is none"});
    const auto add_if = [&all](bool idle, std::initializer_list<std::string_view> names,
                               std::string_view why) {
      for (const std::string_view key : names) {
        if (idle) all.push_back({key, why});
      }
    };
    const bool plain = !redisson_;
    add_if(deployment_.sentinels == 0, {keys::down_after.key, keys::failover_timeout.key},
           "there is no Sentinel");
    add_if(min_replicas_.to_write == 0, {keys::min_replicas_max_lag.key}, "redis.min_replicas_to_write is 0");
    add_if(plain,
           {keys::redisson_version.key, keys::fenced.key, keys::check_synced_replicas.key,
            keys::retry_attempts.key, keys::retry_interval.key},
           "redis.client is not redisson");
    add_if(plain && !recipe_.extend, {keys::max_extensions.key, "renew", "renew_every", "renew_after_error"},
           "redis.extend is false");
    add_if(plain && recipe_.wait.replicas == 0, {keys::wait_timeout.key}, "redis.wait_replicas is 0");
    add_if(plain, {"lease_per_acquire"}, "each acquire has a value of its own in any case");
    add_if(!plain,
           {keys::checked_release.key, keys::extend.key, keys::max_extensions.key, keys::wait_replicas.key},
           "Redisson has its own way to renew, release and wait for replicas");
    add_if(!plain && deployment_.servers == 1, {keys::wait_timeout.key, keys::check_synced_replicas.key},
           "there is no replica");
    return all;
  }
  std::vector<std::string_view> follows() const override {
    if (!redisson_) return redlock::followed_policy(recipe_);
    return {"renew",  "renew_every", "renew_after_error", "lease_per_acquire", "give_up_after",
            "unlock", "retries"};
  }
  bool offers(protocols::Operation operation) const override {
    using protocols::Operation;
    if (operation == Operation::evict) return evicts_;
    if (operation == Operation::transfer_leader) return deployment_.sentinels > 0;
    return operation != Operation::defrag;
  }
  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{"Sentinels", "redis.extend=true", "redis.wait_replicas=1",
                                         "redis.min_replicas_to_write=1"};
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
            "transfer-leader",
            "delete-lock"};
  }

 private:
  Deployment deployment_;
  MinReplicas min_replicas_;
  redlock::Recipe recipe_;  // Of the plain client.
  std::shared_ptr<const redisson::Config> redisson_;
  redlock::PersistenceMode persistence_;
  bool evicts_;
};

std::shared_ptr<const protocols::Service> configure(const Table& settings,
                                                    const protocols::Cluster& cluster) {
  return std::make_shared<Redis>(settings, cluster);
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol redis{"redis", "Redis",   protocols::Structure::primary,
                                             2,       keys::all, configure};
  return redis;
}

}  // namespace locksim::redis
