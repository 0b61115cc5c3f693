#include "protocols/redis/redis.hpp"

#include <fmt/core.h>

#include "protocols/redis/client.hpp"
#include "protocols/redis/constants.hpp"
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
    "redis.timeout", Type::duration, "3s", "",
    "How long a client gives the primary to accept a connection, and then to reply; 0 "
    "for no limit. A timeout does not cancel the command, and the driver sends it up to three more times."};
constexpr Setting retry{"redis.retry", Type::distribution, "uniform(50ms, 250ms)", "",
                        "The delay between attempts, and at least 1 ms. A client keeps trying."};
constexpr Setting checked_release{"redis.checked_release", Type::boolean, "true", "",
                                  "Release only if the key still has the client's value, not by a bare DEL."};
constexpr Setting extend{"redis.extend", Type::boolean, "false", "",
                         "Renew every TTL/3, if the value still matches."};
constexpr Setting max_extensions{"redis.max_extensions", Type::integer, "", "0..",
                                 "How often one grant may be extended. By default there is no limit."};
constexpr Setting noeviction{"redis.noeviction", Type::boolean, "false", "",
                             "The servers never evict a key, so an `evict` fault does nothing. Redis ships "
                             "with this policy; a cache has another."};

constexpr std::array all{&persistence, &sentinels,       &down_after, &failover_timeout, &timeout,
                         &retry,       &checked_release, &extend,     &max_extensions,   &noeviction};

}  // namespace keys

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
  return recipe;
}

class Redis : public protocols::Service {
 public:
  Redis(const Table& settings, const protocols::Cluster& cluster)
      : deployment_{static_cast<std::size_t>(cluster.servers),
                    static_cast<std::size_t>(settings.integer(keys::sentinels)),
                    settings.duration(keys::down_after), settings.duration(keys::failover_timeout)},
        recipe_(read_recipe(settings)),
        persistence_(settings.choice<redlock::PersistenceMode>(keys::persistence)),
        evicts_(!settings.boolean(keys::noeviction)) {}

  int observers() const override { return static_cast<int>(deployment_.sentinels); }
  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    if (sim::index(id) >= deployment_.servers) return std::make_unique<Sentinel>(deployment_);
    if (id == Deployment::first_primary) return std::make_unique<Server>(persistence_, std::nullopt);
    return std::make_unique<Server>(persistence_, Deployment::first_primary);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Client>(deployment_, recipe_, effective_ttl(options.ttl));
  }

  protocols::Features features() const override { return {.renewal = recipe_.extend}; }
  protocols::Periods periods(Duration /*ttl*/) const override { return {.server = sentinel_info_period}; }
  Duration effective_ttl(Duration ttl) const override { return redlock::whole_milliseconds(ttl); }
  std::string ttl_rule() const override { return "PX takes whole milliseconds"; }
  void declare(protocols::Semantics& semantics) const override {
    semantics.words.lease = "key";
    semantics.words.observer = "Sentinel";
    semantics.remedies = {{.set = {{&keys::persistence, "aof-always"}}, .against = {"forgotten_claim"}},
                          {.set = {{&keys::extend, "true"}}, .against = {"long_work"}},
                          {.set = {{&keys::max_extensions, "3"}}, .against = {"renewed_without_work"}},
                          {.set = {{&keys::noeviction, "true"}}, .against = {"evicted_claim"}}};
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (deployment_.sentinels > 0) {
      notes.push_back(
          fmt::format("The primary is s1 at first. The servers from s{} on are Sentinels, and hold no data.",
                      deployment_.servers + 1));
    }
    return notes;
  }
  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    std::vector<protocols::Ignored> all{{"via", "a client talks to the primary"},
                                        {"cluster.quorum", "the primary decides alone"}};
    if (persistence_ == redlock::PersistenceMode::none)
      all.push_back({"disk.fsync", "redis.persistence is none"});
    if (!recipe_.extend) all.push_back({keys::max_extensions.key, "redis.extend is false"});
    for (const Setting* key : {&keys::down_after, &keys::failover_timeout}) {
      if (deployment_.sentinels == 0) all.push_back({key->key, "there is no Sentinel"});
    }
    return all;
  }
  bool offers(protocols::Operation operation) const override {
    using protocols::Operation;
    if (operation == Operation::evict) return evicts_;
    if (operation == Operation::transfer_leader) return deployment_.sentinels > 0;
    return operation != Operation::defrag;
  }
  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{"Sentinels", "redis.extend=true"};
  }
  std::vector<std::string_view> compared_faults() const override {
    return {"pause",           "crash",           "partition",  "stop of a server", "stop of a client",
            "rolling-restart", "transfer-leader", "delete-lock"};
  }

 private:
  Deployment deployment_;
  redlock::Recipe recipe_;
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
