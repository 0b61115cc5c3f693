#include "protocols/etcd/etcd.hpp"

#include <fmt/core.h>

#include <numeric>

#include "protocols/etcd/client.hpp"
#include "protocols/etcd/server.hpp"

namespace locksim::etcd {
namespace {

using Type = Setting::Type;

constexpr Setting version{
    "etcd.version", Type::choice, "3.5", "3.4|3.5|3.6",
    "Server and client: as 3.4.23, 3.5.16 or 3.6.14. 3.5 adds PreVote, a waiter's check that its own key "
    "still exists, and a stalled leader's check that it still leads before it revokes a lease. 3.6 keeps "
    "lease checkpoints across a restart, and its client probes an idle connection after 2 hours, not 15 s."};
constexpr Setting client_version{
    "etcd.client_version", Type::choice, "", "3.4|3.5|3.6",
    "The client library's release, if it is not `version`. It decides whether a waiter checks its own key, "
    "and when an idle connection is probed."};
constexpr Setting lease_checkpoints{
    "etcd.lease_checkpoints", Type::choice, "off", "off|on|persisted",
    "`on`: every 5 minutes the leader logs what is left of each longer lease, and a new leader goes on from "
    "there. Before 3.6, a member forgets that when it restarts, unless this is `persisted`."};
constexpr Setting operator_deletes{
    "etcd.operator_deletes", Type::choice, "key", "key|lease",
    "What the operator of a `delete-lock` fault removes. A holder hears nothing of "
    "a deleted `key`, and hears "
    "of a revoked `lease` at its next keep-alive."};
constexpr Setting heartbeat{"etcd.heartbeat",
                            Type::duration,
                            "100ms",
                            "1ms..10s",
                            "Raft's tick. The leader sends a heartbeat on each.",
                            "heartbeat-interval"};
constexpr Setting election_timeout{
    "etcd.election_timeout",
    Type::duration,
    "1s",
    "5ms..50s",
    "A follower stands for election after 1 to 2 times this much silence. It counts in whole heartbeats, and "
    "must be at least 5 of them. The shortest lease is 1.5 times as long, rounded up to seconds.",
    "election-timeout"};
constexpr Setting pre_vote{"etcd.pre_vote",
                           Type::boolean,
                           "",
                           "",
                           "A member asks whether it would win before it starts a new term. The default is "
                           "off in 3.4 and on from 3.5.",
                           "pre-vote"};
constexpr Setting snapshot_count{
    "etcd.snapshot_count",
    Type::integer,
    "100000",
    "1..1000000",
    "A server takes a snapshot and cuts its log after this many entries. In 3.6 the default is 10,000.",
    "snapshot-count"};
constexpr Setting catch_up_entries{
    "etcd.snapshot_catchup_entries",
    Type::integer,
    "5000",
    "0..1000000",
    "Entries kept behind a snapshot. A follower that lags further is sent the snapshot.",
    "snapshot-catchup-entries experimental-snapshot-catchup-entries"};
constexpr Setting append_entries{
    "etcd.append_entries", Type::integer, "8192", "1..1000000",
    "How many entries fit into one append, which etcd limits to 1 MiB. Lower it to stand for large values."};
constexpr Setting endpoints{
    "etcd.endpoints", Type::choice, "all", "all|one",
    "`all`: a client's calls take turns among the servers, and `via` places only its keep-alives. `one`: it "
    "knows no server but `via`."};
constexpr Setting keepalive_time{
    "etcd.keepalive_time",
    Type::duration,
    "",
    "10s..",
    "The client pings a connection that has been silent this long. By default it "
    "does "
    "not, so a call to a frozen or unreachable server hangs for as long as that lasts.",
    "DialKeepAliveTime"};
constexpr Setting keepalive_timeout{
    "etcd.keepalive_timeout",
    Type::duration,
    "20s",
    "1ms..",
    "The client closes a connection whose ping has gone unanswered this long. With `keepalive_time` set, it "
    "also closes one whose host has acknowledged nothing for this long, ping or no ping.",
    "DialKeepAliveTimeout"};

constexpr std::array settings{&version,         &client_version, &heartbeat,         &election_timeout,
                              &pre_vote,        &snapshot_count, &catch_up_entries,  &append_entries,
                              &endpoints,       &keepalive_time, &keepalive_timeout, &lease_checkpoints,
                              &operator_deletes};

class Etcd : public protocols::Service {
 public:
  Etcd(const Config& config, Duration longest_ttl)
      : config_(config), has_long_lease_(config.granted_ttl(longest_ttl) > lease_checkpoint_interval) {}

  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    return std::make_unique<Server>(config_, id);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Client>(config_, options);
  }

  protocols::Features features() const override {
    return {.tokens = true,
            .renewal = true,
            .read_locks = true,
            .stored_count = true,
            .spreads_calls = config_.endpoints == Endpoints::all};
  }
  protocols::Periods periods(Duration ttl) const override {
    // A renewal waits for the first pass of the send loop after a third of the TTL. The pattern repeats when
    // the deadline loop is back in step.
    const Duration renewal = (effective_ttl(ttl) / 3 / retry_conn_wait + 1) * retry_conn_wait;
    return {Duration(std::lcm(renewal.count(), deadline_loop_period.count())),
            std::max(config_.election_timeout(), lease_scan_period)};
  }
  Duration effective_ttl(Duration ttl) const override { return config_.granted_ttl(ttl); }
  std::string ttl_rule() const override {
    return "a lease lasts whole seconds, and at least 1.5 election timeouts";
  }
  void declare(protocols::Semantics& semantics) const override {
    semantics.remedies = {{.set = {{&keepalive_time, "10s"}}, .against = {"silent_server"}}};
    if (has_long_lease_)
      semantics.remedies.push_back(
          {.set = {{&lease_checkpoints, "persisted"}}, .against = {"refreshed_lease"}});
  }
  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    std::vector<protocols::Ignored> idle;
    if (!config_.keepalive_time) idle.push_back({keepalive_timeout.key, "etcd.keepalive_time is not set"});
    if (!has_long_lease_)
      idle.push_back({lease_checkpoints.key, "only a lease of more than 5 minutes gets a checkpoint"});
    return idle;
  }
  std::vector<std::string_view> follows() const override {
    return {"renew",  "renew_every", "renew_after_error", "lease_per_acquire", "give_up_after",
            "unlock", "retries"};
  }
  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{"etcd.version=3.4", "etcd.client_version=3.4",
                                         "etcd.client_version=3.5"};
  }
  std::vector<std::string_view> compared_faults() const override {
    return {
        "pause",           "crash",           "partition",  "delay", "stop of a server", "stop of a client",
        "rolling-restart", "transfer-leader", "delete-lock"};
  }
  bool offers(protocols::Operation operation) const override {
    return operation != protocols::Operation::evict;
  }

 private:
  Config config_;
  bool has_long_lease_;
};

std::shared_ptr<const protocols::Service> configure(const Table& table, const protocols::Cluster& cluster) {
  return std::make_shared<Etcd>(read_config(table, cluster), cluster.longest_ttl);
}

}  // namespace

Config read_config(const Table& table, const protocols::Cluster& cluster) {
  Config config{.servers = static_cast<std::size_t>(cluster.servers),
                .quorum = static_cast<std::size_t>(cluster.quorum),
                .version = table.choice<Version>(version),
                .heartbeat = table.duration(heartbeat),
                .snapshot_count = table.integer(snapshot_count),
                .catch_up_entries = table.integer(catch_up_entries),
                .append_entries = table.integer(append_entries),
                .endpoints = table.choice<Endpoints>(endpoints),
                .keepalive_timeout = table.duration(keepalive_timeout),
                .checkpoints = table.choice<Checkpoints>(lease_checkpoints),
                .deletion = table.choice<Deletion>(operator_deletes)};
  if (config.version == Version::v3_6 && !table.has(snapshot_count))
    config.snapshot_count = snapshot_count_from_3_6;
  config.election_ticks = static_cast<int>(table.duration(election_timeout) / config.heartbeat);
  if (config.election_ticks < min_election_ticks) {
    throw InputError(fmt::format("{} is {}, but etcd wants at least {} times {}, which is {}",
                                 election_timeout.key, exact_text(table.duration(election_timeout)),
                                 min_election_ticks, heartbeat.key,
                                 exact_text(min_election_ticks * config.heartbeat)));
  }
  config.client_version = table.has(client_version) ? table.choice<Version>(client_version) : config.version;
  config.pre_vote = table.has(pre_vote) ? table.boolean(pre_vote) : config.version != Version::v3_4;
  if (table.has(keepalive_time)) config.keepalive_time = table.duration(keepalive_time);
  return config;
}

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol etcd{"etcd", "etcd",   protocols::Structure::consensus,
                                            3,      settings, configure};
  return etcd;
}

}  // namespace locksim::etcd
