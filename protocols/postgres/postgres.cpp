#include "protocols/postgres/postgres.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "protocols/postgres/lease_client.hpp"
#include "protocols/postgres/pooler.hpp"
#include "protocols/postgres/server.hpp"
#include "protocols/postgres/session_client.hpp"

namespace locksim::postgres {
namespace {

namespace keys {

using Type = Setting::Type;

constexpr Setting lock{
    "postgres.lock", Type::choice, "session", "session|transaction|row|lease",
    "`session` and `transaction` are advisory locks, and `row` is SELECT ... FOR UPDATE. These three have no "
    "TTL. `lease` is a row with an owner and an expiry, `lock.ttl` ahead."};
constexpr Setting resource{
    "postgres.resource", Type::choice, "outside", "outside|database",
    "With `database`, the counter is a row beside the lock. It is read and written on the lock's own "
    "connection and in its transaction, or on condition that the lease row is still the client's."};

constexpr Setting keepalive_idle{"postgres.keepalive_idle",
                                 Type::duration,
                                 "2h",
                                 "1s..32767s",
                                 "How long a connection is silent before the server's host probes it.",
                                 "tcp_keepalives_idle"};
constexpr Setting keepalive_interval{"postgres.keepalive_interval",
                                     Type::duration,
                                     "75s",
                                     "1s..32767s",
                                     "The time between probes that get no answer.",
                                     "tcp_keepalives_interval"};
constexpr Setting keepalive_count{
    "postgres.keepalive_count", Type::integer, "9", "1..127", "How many such probes end the connection.",
    "tcp_keepalives_count"};
constexpr Setting user_timeout{"postgres.user_timeout",
                               Type::duration,
                               "0s",
                               "",
                               "How long the server's data may go unacknowledged; with 0, Linux allows 924.6 "
                               "s. If set, it also takes the "
                               "place of `keepalive_count`.",
                               "tcp_user_timeout"};
constexpr Setting idle_session_timeout{
    "postgres.idle_session_timeout",
    Type::duration,
    "0s",
    "",
    "The server ends a session that is idle for this long outside a transaction; 0 for never.",
    "idle_session_timeout"};
constexpr Setting idle_in_transaction_session_timeout{
    "postgres.idle_in_transaction_session_timeout",
    Type::duration,
    "0s",
    "",
    "The same within a transaction. A holder that is at work is idle, as the server sees it.",
    "idle_in_transaction_session_timeout"};
constexpr Setting transaction_timeout{
    "postgres.transaction_timeout",
    Type::duration,
    "0s",
    "",
    "The server ends a session whose transaction lasts this long, with its wait for the lock; 0 for never.",
    "transaction_timeout"};
constexpr Setting lock_timeout{"postgres.lock_timeout",
                               Type::duration,
                               "0s",
                               "",
                               "A wait for a lock fails after this long, and with it the round; 0 for never.",
                               "lock_timeout"};
constexpr Setting deadlock_timeout{"postgres.deadlock_timeout",
                                   Type::duration,
                                   "1s",
                                   "1ms..",
                                   "How long a backend waits for a lock before it looks for a deadlock.",
                                   "deadlock_timeout"};
constexpr Setting connection_check{
    "postgres.connection_check",
    Type::duration,
    "0s",
    "",
    "How often a backend that waits checks whether its client is gone. With 0 it keeps its locks until the "
    "wait ends.",
    "client_connection_check_interval"};

constexpr Setting synchronous{"postgres.synchronous",
                              Type::boolean,
                              "false",
                              "",
                              "A commit waits until the first standby has flushed it. Advisory and row locks "
                              "are not replicated in any case.",
                              "synchronous_standby_names"};
constexpr Setting failover_after{
    "postgres.failover_after", Type::duration, "30s", "100ms..",
    "A standby is promoted once it has heard nothing of the primary for this long. `cluster.servers` above 1 "
    "adds standbys."};

constexpr Setting pooler{
    "postgres.pooler",
    Type::choice,
    "none",
    "none|transaction",
    "With `transaction`, clients go through a PgBouncer in that mode, which is the last server.",
    "pool_mode"};
constexpr Setting pool_size{"postgres.pool_size",
                            Type::integer,
                            "20",
                            "1..1000",
                            "How many server connections PgBouncer opens at most.",
                            "default_pool_size"};
constexpr Setting server_lifetime{"postgres.server_lifetime",
                                  Type::duration,
                                  "1h",
                                  "",
                                  "PgBouncer closes an idle server connection that is older than this.",
                                  "server_lifetime"};
constexpr Setting server_idle_timeout{"postgres.server_idle_timeout",
                                      Type::duration,
                                      "10m",
                                      "",
                                      "It also closes one that has not been used for this long; 0 for never.",
                                      "server_idle_timeout"};
constexpr Setting pooler_keepalive{"postgres.pooler_keepalive",
                                   Type::boolean,
                                   "false",
                                   "",
                                   "PgBouncer is given the server's keep-alive values and `user_timeout`. "
                                   "Otherwise it has Linux's, and it is "
                                   "PgBouncer that must notice a client's end.",
                                   "tcp_keepidle tcp_keepintvl tcp_keepcnt"};

constexpr Setting client_keepalive{"postgres.client_keepalive",
                                   Type::boolean,
                                   "false",
                                   "",
                                   "The clients are given the server's keep-alive values and `user_timeout`. "
                                   "Otherwise they have Linux's, and "
                                   "wait for hours on a server that has vanished.",
                                   "keepalives_idle keepalives_interval keepalives_count"};
constexpr Setting watch{"postgres.watch", Type::boolean, "false", "",
                        "A holder watches its socket, and reports the lock lost as soon as that closes. "
                        "Otherwise it finds out at "
                        "its next statement, as with libpq."};
constexpr Setting heartbeat{"postgres.heartbeat", Type::duration, "", "1ms..",
                            "A holder sends SELECT 1 this often, and reports the lock lost if that fails or "
                            "takes as long. By default "
                            "it sends nothing."};
constexpr Setting timeout{"postgres.timeout",
                          Type::duration,
                          "10s",
                          "1ms..",
                          "How long a client gives each host for a login, and each statement on a lease row.",
                          "connect_timeout"};
constexpr Setting retry{
    "postgres.retry", Type::distribution, "uniform(50ms, 250ms)", "",
    "The delay, of at least 1 ms, before a client connects again or tries a lease row again."};

constexpr std::array all{&lock,
                         &resource,
                         &keepalive_idle,
                         &keepalive_interval,
                         &keepalive_count,
                         &user_timeout,
                         &idle_session_timeout,
                         &idle_in_transaction_session_timeout,
                         &transaction_timeout,
                         &lock_timeout,
                         &deadlock_timeout,
                         &connection_check,
                         &synchronous,
                         &failover_after,
                         &pooler,
                         &pool_size,
                         &server_lifetime,
                         &server_idle_timeout,
                         &pooler_keepalive,
                         &client_keepalive,
                         &watch,
                         &heartbeat,
                         &timeout,
                         &retry};

}  // namespace keys

Config read_config(const Table& settings, const protocols::Cluster& cluster) {
  const Patience tuned{{settings.duration(keys::keepalive_idle), settings.duration(keys::keepalive_interval),
                        settings.integer(keys::keepalive_count)},
                       settings.duration(keys::user_timeout)};
  return {.style = settings.choice<Style>(keys::lock),
          .keeps_resource = settings.text(keys::resource) == "database",
          .server_patience = tuned,
          .idle_session_timeout = settings.duration(keys::idle_session_timeout),
          .idle_in_transaction_timeout = settings.duration(keys::idle_in_transaction_session_timeout),
          .transaction_timeout = settings.duration(keys::transaction_timeout),
          .lock_timeout = settings.duration(keys::lock_timeout),
          .deadlock_timeout = settings.duration(keys::deadlock_timeout),
          .connection_check = settings.duration(keys::connection_check),
          .servers = static_cast<std::size_t>(cluster.servers),
          .synchronous = settings.boolean(keys::synchronous) && cluster.servers > 1,
          .failover_after = settings.duration(keys::failover_after),
          .pooled = settings.text(keys::pooler) != "none",
          .pooler_patience = settings.boolean(keys::pooler_keepalive) ? tuned : Patience{},
          .pool_size = static_cast<std::size_t>(settings.integer(keys::pool_size)),
          .server_lifetime = settings.duration(keys::server_lifetime),
          .server_idle_timeout = settings.duration(keys::server_idle_timeout),
          .client_patience = settings.boolean(keys::client_keepalive) ? tuned : Patience{},
          .watch = settings.boolean(keys::watch),
          .heartbeat = settings.has(keys::heartbeat) ? settings.duration(keys::heartbeat) : 0s,
          .timeout = settings.duration(keys::timeout),
          .retry = settings.distribution(keys::retry)};
}

// The longest that any timer leaves a connection standing whose peer is silent or idle.
Duration longest_wait(const Config& config) {
  constexpr Duration linux_gives_up = 925s;  // On data that is not acknowledged.
  Duration longest = std::max({config.idle_session_timeout, config.idle_in_transaction_timeout,
                               config.transaction_timeout, config.pooled ? config.server_lifetime : 0s});
  for (const Patience& end : {config.server_patience, config.client_patience,
                              config.pooled ? config.pooler_patience : config.server_patience}) {
    const auto [idle, interval, count] = end.keep_alive;
    longest = std::max({longest, idle + interval * count,
                        end.user_timeout > 0s ? end.user_timeout + interval : linux_gives_up});
  }
  return longest;
}

class Postgres : public protocols::Service {
 public:
  explicit Postgres(Config config) : config_(std::make_shared<const Config>(std::move(config))) {}

  int observers() const override { return config_->pooled ? 1 : 0; }
  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    return make(id, nullptr, NodeId::none);
  }
  std::unique_ptr<sim::Process> make_keeper(NodeId id, const protocols::Store& empty,
                                            NodeId resource) const override {
    const std::shared_ptr<const sim::Process> copy = empty.clone();
    return make(id, std::static_pointer_cast<const protocols::Store>(copy), resource);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    if (leases()) return std::make_unique<LeaseClient>(config_, options);
    return std::make_unique<SessionClient>(config_, options);
  }

  protocols::Features features() const override {
    return {.tokens = leases(),
            .renewal = leases(),
            .read_locks = !leases(),
            .keeps_resource = config_->keeps_resource};
  }
  protocols::Periods periods(Duration /*ttl*/) const override { return {.server = 1s}; }

  void declare(protocols::Semantics& semantics) const override {
    semantics.gateways = config_->pooled;
    semantics.words.observer = "pooler";
    if (leases()) {
      semantics.words.claim = "row";
      semantics.words.validity = "lease";
    } else {
      semantics.sessions = semantics.queue = true;
      semantics.expiry = protocols::Semantics::Expiry::connection;
      semantics.shared_connections = config_->pooled && config_->style == Style::session;
      semantics.words.lease = "connection";
      semantics.words.claim = config_->style == Style::row ? "row lock" : "advisory lock";
      semantics.patience.with_client = longest_wait(*config_);
    }
    if (config_->servers > 1) semantics.patience.with_leader = config_->failover_after;
    semantics.remedies = remedies();
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (config_->servers > 1) {
      notes.push_back(
          fmt::format("The primary is s1 at first. A standby takes over after {} of silence, and nothing "
                      "fences the old primary.",
                      exact_text(config_->failover_after)));
    }
    if (config_->pooled)
      notes.push_back(fmt::format("s{} is PgBouncer, and holds no data.", config_->servers + 1));
    if (!leases() && !config_->watch && config_->heartbeat == 0s) {
      notes.emplace_back(
          "A holder learns of a closed connection only at its next statement. `on_loss` needs postgres.watch "
          "or "
          "postgres.heartbeat to stop it sooner.");
    }
    return notes;
  }

  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    std::vector<protocols::Ignored> all{{"via", "a client talks to the primary"},
                                        {"cluster.quorum", "the primary decides alone"}};
    const auto add_if = [&all](bool idle, std::initializer_list<const Setting*> settings,
                               std::string_view why) {
      for (const Setting* setting : settings) {
        if (idle) all.push_back({setting->key, why});
      }
    };
    add_if(leases(), {&keys::lock_timeout, &keys::deadlock_timeout, &keys::watch, &keys::heartbeat},
           "a lease row is polled and renewed, and does not depend on a connection");
    add_if(!config_->locks_in_transaction(),
           {&keys::idle_in_transaction_session_timeout, &keys::transaction_timeout},
           "this kind of lock is held outside any transaction");
    add_if(config_->servers == 1, {&keys::synchronous, &keys::failover_after}, "there is no standby");
    add_if(!config_->pooled,
           {&keys::pool_size, &keys::server_lifetime, &keys::server_idle_timeout, &keys::pooler_keepalive},
           "there is no pooler");
    if (config_->keeps_resource) {
      for (const std::string_view key : {"resource.service_time", "resource.site"})
        all.push_back({key, "the resource is in the database"});
    }
    return all;
  }

  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{
        "postgres.lock=transaction", "postgres.lock=row",           "postgres.lock=lease",
        "postgres.synchronous=true", "postgres.pooler=transaction", "postgres.pooler_keepalive=true",
        "postgres.watch=true",       "postgres.heartbeat=500ms",    "poolers"};
  }
  std::vector<std::string_view> compared_faults() const override {
    return {"pause", "crash", "partition", "stop of a server", "stop of a client", "power-loss of a client"};
  }
  bool offers(protocols::Operation operation) const override {
    using protocols::Operation;
    if (operation == Operation::transfer_leader) return config_->servers > 1;
    return operation == Operation::stop || operation == Operation::delete_lock;
  }
  std::vector<std::string_view> follows() const override {
    if (!leases()) return {"retries"};
    return {"renew", "renew_every", "renew_after_error", "give_up_after", "unlock", "retries"};
  }

 private:
  bool leases() const { return config_->style == Style::lease; }

  std::unique_ptr<sim::Process> make(NodeId id, SharedStore empty, NodeId resource) const {
    if (sim::index(id) >= config_->servers) return std::make_unique<Pooler>(config_);
    return std::make_unique<Server>(config_, std::move(empty), resource);
  }

  std::vector<protocols::Semantics::Remedy> remedies() const {
    using Changes = std::vector<protocols::Semantics::Remedy::Change>;
    std::vector<protocols::Semantics::Remedy> all;
    Changes keep_alive{{&keys::keepalive_idle, "5s"},
                       {&keys::keepalive_interval, "2s"},
                       {&keys::keepalive_count, "3"},
                       {&keys::user_timeout, "11s"},
                       {&keys::client_keepalive, "true"}};
    if (config_->pooled) keep_alive.push_back({&keys::pooler_keepalive, "true"});
    all.push_back({keep_alive, {"vanished_holder", "silent_server"}});
    if (config_->servers > 1) {
      all.push_back({{{&keys::failover_after, "10s"}}, {"no_leader"}});
      if (leases() || config_->keeps_resource)
        all.push_back({{{&keys::synchronous, "true"}}, {"unreplicated_claim", "undone_write"}});
    }
    if (leases()) {
      all.push_back({{{&keys::resource, "database"}}, {"paused_holder", "holder_cut_off", "late_write"}});
      return all;
    }
    Changes together{{&keys::resource, "database"}};
    if (config_->style == Style::session) {
      together.push_back({&keys::lock, "transaction"});
      if (config_->pooled)
        all.push_back({{{&keys::lock, "transaction"}}, {"shared_connection", "stranded_claim"}});
    }
    all.push_back({together, {"connection_lost", "forgotten_claim", "unreplicated_claim", "late_write"}});
    all.push_back({{{&keys::lock, "lease"}}, {"forgotten_claim", "unreplicated_claim", "open_connection"}});
    all.push_back({{{&keys::heartbeat, "1s"}}, {"connection_lost"}});
    const Setting& idle = config_->style == Style::session ? keys::idle_session_timeout
                                                           : keys::idle_in_transaction_session_timeout;
    all.push_back({{{&idle, "10s"}}, {"open_connection"}});
    all.push_back({{{&keys::connection_check, "1s"}}, {"vanished_holder"}});
    return all;
  }

  SharedConfig config_;
};

std::shared_ptr<const protocols::Service> configure(const Table& settings,
                                                    const protocols::Cluster& cluster) {
  return std::make_shared<Postgres>(read_config(settings, cluster));
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol postgres{"postgres", "PostgreSQL", protocols::Structure::primary,
                                                1,          keys::all,    configure};
  return postgres;
}

}  // namespace locksim::postgres
