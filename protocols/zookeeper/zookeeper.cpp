#include "protocols/zookeeper/zookeeper.hpp"

#include <fmt/core.h>

#include "protocols/zookeeper/client.hpp"
#include "protocols/zookeeper/server.hpp"

namespace locksim::zookeeper {
namespace {

using Type = Setting::Type;

constexpr Setting tick{"zookeeper.tick",
                       Type::duration,
                       "2s",
                       "1ms..1h",
                       "Sessions expire on whole ticks, and the leader pings its followers twice in each.",
                       "tickTime"};
constexpr Setting sync_limit{
    "zookeeper.sync_limit",
    Type::integer,
    "5",
    "1..1000",
    "The ticks of silence after which a leader and a follower give each other up. Until then the "
    "follower goes on answering its clients.",
    "syncLimit"};
constexpr Setting init_limit{"zookeeper.init_limit",
                             Type::integer,
                             "10",
                             "1..1000",
                             "The ticks that each step of joining a new leader may take.",
                             "initLimit"};
constexpr Setting leave_time{
    "zookeeper.leave_time", Type::distribution, "lognormal(18ms, 77ms)", "",
    "How long a server takes to shut its role down before it looks for a leader. It forgets the votes that "
    "arrive meanwhile, so differences between servers can split an election."};
constexpr Setting vote_time{
    "zookeeper.vote_time", Type::distribution, "lognormal(20ms, 108ms)", "",
    "How long after that its first vote takes to go out. It already counts the votes of others."};
constexpr Setting lead_time{
    "zookeeper.lead_time", Type::distribution, "lognormal(13ms, 44ms)", "",
    "How long an election's winner takes to open its port. A follower that comes sooner tries again after "
    "100 ms, and gives up after five tries."};
constexpr Setting min_session_timeout{"zookeeper.min_session_timeout",
                                      Type::duration,
                                      "",
                                      "1ms..24d",
                                      "A shorter `lock.ttl` is raised to it. The default is 2 ticks.",
                                      "minSessionTimeout"};
constexpr Setting max_session_timeout{"zookeeper.max_session_timeout",
                                      Type::duration,
                                      "",
                                      "1ms..24d",
                                      "A longer `lock.ttl` is lowered to it. The default is 20 ticks.",
                                      "maxSessionTimeout"};
constexpr Setting observers{
    "zookeeper.observers",
    Type::integer,
    "0",
    "0..50",
    "Servers that serve clients but do not vote, in addition to `cluster.servers` and named after them.",
    ":observer"};
constexpr Setting client{
    "zookeeper.client", Type::choice, "curator", "curator|java|kazoo",
    "`curator` gives its session up after one timeout without a connection. `java` and `kazoo` keep it until "
    "a server says that it has expired. `kazoo` backs off between tries, for up to an hour."};
constexpr Setting self_expiry{"zookeeper.self_expiry", Type::boolean, "false", "",
                              "The Java client of ZooKeeper 3.9.3 and later, alone or under Curator: it ends "
                              "its own session once it has reached no server for 4/3 of the timeout."};
constexpr Setting expiration_percent{"zookeeper.expiration_percent",
                                     Type::integer,
                                     "",
                                     "1..100",
                                     "Curator reports LOST, and gives its session up, this share of the "
                                     "timeout after SUSPENDED. The default is 100.",
                                     "simulatedSessionExpirationPercent"};
constexpr Setting loss_on{
    "zookeeper.loss_on", Type::choice, "suspended", "suspended|lost",
    "When the client reports its locks lost: as soon as its connection fails, or only when its session ends. "
    "Whether the application then stops is `on_loss`."};
constexpr Setting recipe{
    "zookeeper.recipe", Type::choice, "queue", "queue|herd|latch",
    "`queue`: each client creates a sequential node and watches the one before it. `herd`: all try to create "
    "one node and watch it, so a release wakes them all. `latch`: Curator's LeaderLatch, a queue in which a "
    "leader that steps down keeps its node. Only `queue` has read locks."};
constexpr Setting protected_create{
    "zookeeper.protected_create", Type::boolean, "true", "",
    "After losing the answer to a create, look for the node (by a GUID in its name, or for `herd` by its "
    "owner) before creating another."};
constexpr Setting sync_before_list{"zookeeper.sync_before_list", Type::boolean, "false", "",
                                   "Send a sync ahead of each listing of the queue. Curator and kazoo do "
                                   "not, and exclusion does not need it."};
constexpr Setting check_own_node{"zookeeper.check_own_node", Type::boolean, "true", "",
                                 "A waiter whose own node is missing from the listing starts again. Without "
                                 "this it takes the lock as soon "
                                 "as no earlier node is left."};
constexpr Setting check_owner{"zookeeper.check_owner", Type::boolean, "false", "",
                              "Before taking the lock, read the queue node and check that the present "
                              "session owns it. Curator's locks do not, and its LeaderLatch does from 5.7."};
constexpr Setting reader_watches{
    "zookeeper.reader_watches", Type::choice, "", "nearest|earliest|last",
    "The writer that a reader waits for: the `nearest` or the `earliest` of those ahead of it, or the `last` "
    "in "
    "the whole queue, which is kazoo 2.8's fault. The default is `earliest` for Curator, else `nearest`."};
constexpr Setting downgrade{"zookeeper.downgrade", Type::choice, "in-place", "in-place|requeue",
                            "Where a writer's read node goes: to its write node's place (Curator 5.5 and "
                            "later), or to the back of the "
                            "queue, which is the fault in Curator 5.4 and earlier."};
constexpr Setting parent{"zookeeper.parent", Type::choice, "persistent", "persistent|container",
                         "A lock's parent node: made beforehand and kept, or a `container`, as Curator makes "
                         "when it finds none. The "
                         "leader deletes empty containers once a minute."};
constexpr Setting token{"zookeeper.token", Type::choice, "czxid", "czxid|sequence",
                        "The fencing token: the zxid that created the lock node, or the node's sequence "
                        "number, which restarts at 0 "
                        "with a new parent."};
constexpr Setting first_sequence{"zookeeper.first_sequence", Type::integer, "", "0..2147483647",
                                 "How many nodes each lock's parent has numbered before the run. Its counter "
                                 "overflows at the top of this range. The default is 0."};

constexpr std::array all_settings{&tick,           &sync_limit,  &init_limit,          &leave_time,
                                  &vote_time,      &lead_time,   &min_session_timeout, &max_session_timeout,
                                  &observers,      &client,      &self_expiry,         &expiration_percent,
                                  &loss_on,        &recipe,      &protected_create,    &sync_before_list,
                                  &check_own_node, &check_owner, &reader_watches,      &downgrade,
                                  &parent,         &token,       &first_sequence};

class Ensemble : public protocols::Service {
 public:
  explicit Ensemble(const Config& config) : config_(config) {}

  int observers() const override { return config_.ensemble.observers; }
  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    return zookeeper::make_server(config_, id);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return zookeeper::make_client(config_, options);
  }

  protocols::Features features() const override {
    return {.tokens = true,
            .renewal = true,
            .read_locks = config_.recipe == RecipeKind::queue,
            .stored_count = true};
  }
  protocols::Periods periods(Duration ttl) const override {
    return {config_.negotiate(ttl) / 3, config_.ensemble.tick};
  }
  Duration effective_ttl(Duration ttl) const override { return config_.negotiate(ttl); }
  std::string ttl_rule() const override {
    const Duration one_tick = config_.ensemble.tick;
    const bool stock = config_.min_session_timeout == min_session_ticks * one_tick &&
                       config_.max_session_timeout == max_session_ticks * one_tick;
    if (stock) {
      return fmt::format("a session lasts {} to {} ticks of {}", min_session_ticks, max_session_ticks,
                         exact_text(one_tick));
    }
    return fmt::format("a session lasts {} to {}", exact_text(config_.min_session_timeout),
                       exact_text(config_.max_session_timeout));
  }
  void declare(protocols::Semantics& semantics) const override {
    semantics.queue = config_.recipe != RecipeKind::herd;
    semantics.relay_on_heartbeat = true;
    semantics.words = {.lease = "session", .claim = "znode", .validity = "session"};
    semantics.remedies = {{.set = {{&sync_before_list, "true"}}, .against = {"orphan_claim"}},
                          {.set = {{&check_owner, "true"}}, .against = {"abandoned_session"}}};
    if (config_.first_sequence > 0)
      semantics.remedies.push_back({.set = {{&first_sequence, "0"}}, .against = {"counter_overflow"}});
    if (config_.loss_on == LossOn::suspended) {
      semantics.remedies.push_back(
          {.set = {{&loss_on, "lost"}}, .against = {"quick_to_give_up", "renewal_unanswered"}});
      return;
    }
    semantics.remedies.push_back({.set = {{&loss_on, "suspended"}}, .against = {"holder_cut_off"}});
    // SUSPENDED takes two thirds of the timeout, so LOST must take less than the rest.
    if (config_.library == Library::curator && config_.expiration_percent > 30)
      semantics.remedies.push_back({.set = {{&expiration_percent, "30"}}, .against = {"holder_cut_off"}});
  }
  std::vector<protocols::Ignored> ignored(const protocols::Usage& usage) const override {
    std::vector<protocols::Ignored> all;
    for (const Setting* key : {&sync_before_list, &check_own_node, &check_owner, &first_sequence}) {
      if (config_.recipe == RecipeKind::herd) all.push_back({key->key, "the herd recipe has no queue"});
    }
    if (config_.library == Library::kazoo)
      all.push_back({self_expiry.key, "kazoo waits for a server's word"});
    if (config_.library != Library::curator) all.push_back({expiration_percent.key, "only Curator has it"});
    if (!usage.reads) all.push_back({reader_watches.key, "no client takes a read lock"});
    if (!usage.downgrades) all.push_back({downgrade.key, "no client downgrades"});
    return all;
  }
  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{"zookeeper.client=kazoo", "zookeeper.expiration_percent=100",
                                         "zookeeper.first_sequence=0"};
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
  // A server has no orderly way to stop, or to hand its leadership over.
  bool offers(protocols::Operation operation) const override {
    return operation == protocols::Operation::delete_lock;
  }
  // The libraries ping by themselves, at a period that the timeout fixes. A latch never fails.
  std::vector<std::string_view> follows() const override {
    std::vector<std::string_view> fields{"lease_per_acquire", "give_up_after", "unlock"};
    if (config_.recipe != RecipeKind::latch) fields.emplace_back("retries");
    return fields;
  }

 private:
  Config config_;
};

void read_servers(const Table& settings, const protocols::Cluster& cluster, Config& config) {
  zab::Config& ensemble = config.ensemble;
  ensemble.voters = cluster.servers;
  ensemble.observers = static_cast<int>(settings.integer(observers));
  ensemble.quorum = cluster.quorum;
  ensemble.tick = settings.duration(tick);
  ensemble.init_timeout = settings.integer(init_limit) * ensemble.tick;
  ensemble.sync_timeout = settings.integer(sync_limit) * ensemble.tick;
  config.leave_time = settings.distribution(leave_time);
  config.vote_time = settings.distribution(vote_time);
  config.lead_time = settings.distribution(lead_time);
  if (settings.has(first_sequence))
    config.first_sequence = static_cast<std::int32_t>(settings.integer(first_sequence));

  const auto bound = [&](const Setting& setting, int ticks) {
    return settings.has(setting) ? settings.duration(setting) : ticks * ensemble.tick;
  };
  config.min_session_timeout = bound(min_session_timeout, min_session_ticks);
  config.max_session_timeout = bound(max_session_timeout, max_session_ticks);
  if (config.min_session_timeout > config.max_session_timeout) {
    throw InputError(fmt::format("{} ({}) must not be above {} ({})", min_session_timeout.key,
                                 exact_text(config.min_session_timeout), max_session_timeout.key,
                                 exact_text(config.max_session_timeout)));
  }
}

void read_clients(const Table& settings, Config& config) {
  config.library = settings.choice<Library>(client);
  config.self_expiry = settings.boolean(self_expiry) && config.library != Library::kazoo;
  if (settings.has(expiration_percent))
    config.expiration_percent = static_cast<int>(settings.integer(expiration_percent));
  config.loss_on = settings.choice<LossOn>(loss_on);
  config.recipe = settings.choice<RecipeKind>(recipe);
  config.downgrade = settings.choice<Downgrade>(downgrade);
  config.parent = settings.choice<Parent>(parent);
  config.token = settings.choice<TokenKind>(token);
  config.protected_create = settings.boolean(protected_create);
  config.sync_before_list = settings.boolean(sync_before_list);
  config.check_own_node = settings.boolean(check_own_node);
  config.check_owner = settings.boolean(check_owner);
  config.reader_watches =
      config.library == Library::curator ? ReaderWatches::earliest : ReaderWatches::nearest;
  if (settings.has(reader_watches)) config.reader_watches = settings.choice<ReaderWatches>(reader_watches);
  if (config.recipe == RecipeKind::herd && config.token == TokenKind::sequence) {
    throw InputError("the herd recipe's node has no sequence number; use zookeeper.token = \"czxid\"");
  }
  if (config.recipe == RecipeKind::latch && config.library != Library::curator)
    throw InputError("zookeeper.recipe: the latch is Curator's; use zookeeper.client = \"curator\"");
  if (config.first_sequence > 0 && !config.protected_create && config.recipe != RecipeKind::herd) {
    throw InputError(
        "zookeeper.first_sequence needs zookeeper.protected_create: after an overflow only their GUIDs keep "
        "the nodes' names apart");
  }
}

std::shared_ptr<const protocols::Service> configure(const Table& settings,
                                                    const protocols::Cluster& cluster) {
  Config config;
  read_servers(settings, cluster, config);
  read_clients(settings, config);
  return std::make_shared<Ensemble>(config);
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol zookeeper{"zookeeper", "ZooKeeper",  protocols::Structure::consensus,
                                                 3,           all_settings, configure};
  return zookeeper;
}

}  // namespace locksim::zookeeper
