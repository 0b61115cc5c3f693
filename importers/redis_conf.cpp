// redis.conf and sentinel.conf, which share a syntax.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "importers/config.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

constexpr std::array<std::string_view, 14> redis_conf_names{"port",
                                                            "bind",
                                                            "dir",
                                                            "save",
                                                            "appendonly",
                                                            "appendfsync",
                                                            "maxmemory",
                                                            "maxmemory-policy",
                                                            "replicaof",
                                                            "requirepass",
                                                            "daemonize",
                                                            "include",
                                                            "cluster-enabled",
                                                            "min-replicas-to-write"};

constexpr std::array<Risk, 2> redis_conf_risks{{
    {"cluster-enabled", "yes",
     "A cluster's failover has other timers than Sentinel's, and can lose a lock in the same way."},
    {"no-appendfsync-on-rewrite", "yes",
     "Nothing is synced during a rewrite or a snapshot, so a power loss then forgets more locks."},
}};

// Without its quotes, and without a comment at its end.
std::vector<std::string_view> directive_in(std::string_view line) {
  std::vector<std::string_view> words = words_of(line);
  words.erase(std::find_if(words.begin(), words.end(), [](std::string_view w) { return w.starts_with('#'); }),
              words.end());
  for (std::string_view& word : words) word = unquoted(word);
  return words;
}

// Redis still takes the older names.
std::string directive_name(std::string_view word) {
  std::string name = lower_case(word);
  if (const std::size_t at = name.find("slave"); at != std::string::npos) name.replace(at, 5, "replica");
  return name;
}

void set_persistence(const Config& config, Draft& draft) {
  for (const auto& [name, words] :
       {std::pair{"appendonly", "yes no"}, std::pair{"appendfsync", "always everysec no"}}) {
    if (config.find(name) != nullptr && !config.is(name, words))
      throw InputError(
          fmt::format("{}: {} takes {}", config.find(name)->place(), name, listed(words_of(words))));
  }
  const Entry *append = config.find("appendonly"), *sync = config.find("appendfsync"),
              *save = config.find("save");
  std::string persistence = "rdb",
              origin = "there is no `save`: Redis takes snapshots from 6.2 on, and none before";
  if (config.is("appendonly", "yes")) {
    persistence = config.is("appendfsync", "always") ? "aof-always" : "aof-everysec";
    origin = sync != nullptr ? sync->place() + " appendfsync" : append->place() + " appendonly";
    if (config.is("appendfsync", "no"))
      draft.warn(sync->place() +
                 ": `appendfsync no` is modelled as everysec. A power loss may forget half a minute of "
                 "locks, not one second.");
  } else if (save != nullptr) {
    persistence = save->value.empty() ? "none" : "rdb";
    origin = save->place() +
             (save->value.empty() ? " save \"\", and no appendonly" : " save, on Redis's default schedule");
  }
  if (sync != nullptr && !config.is("appendonly", "yes"))
    draft.warn(sync->place() +
               ": appendfsync does nothing while appendonly is off, so a restart forgets recent locks.");
  for (const std::string_view key : {"redlock.persistence", "redis.persistence"})
    draft.set(key, persistence, origin);
}

// maxmemory is often given on the command line, so the policy alone decides.
void set_eviction(const Config& config, Draft& draft) {
  const Entry* policy = config.find("maxmemory-policy");
  const bool never = policy == nullptr || config.is("maxmemory-policy", "noeviction");
  const std::string origin =
      policy != nullptr ? policy->place() + " maxmemory-policy" : "Redis's default maxmemory-policy";
  for (const std::string_view key : {"redlock.noeviction", "redis.noeviction"})
    draft.set(key, never ? "true" : "false", origin);
  if (never) return;
  draft.warn(
      origin +
      " is not noeviction. At maxmemory Redis may evict a lock's key, which has a TTL, and let a second "
      "client in. A run shows that only if you add an `evict` fault.");
}

void set_min_replicas(const Config& config, Draft& draft) {
  const Entry *count = config.find("min-replicas-to-write"), *lag = config.find("min-replicas-max-lag");
  const std::optional<std::int64_t> least = config.integer("min-replicas-to-write"),
                                    seconds = config.integer("min-replicas-max-lag");
  // Either turns the rule off by being 0.
  if (count == nullptr || least == 0 || seconds == 0) return;
  const std::string origin = count->place() + " min-replicas-to-write";
  if (!least)
    return draft.warn(origin + " is a placeholder, so redis.min_replicas_to_write keeps its default.");
  draft.set("redis.min_replicas_to_write", std::to_string(*least), origin);
  if (seconds) {
    draft.set("redis.min_replicas_max_lag", fmt::format("{}s", *seconds),
              lag->place() + " min-replicas-max-lag");
  } else if (lag != nullptr) {
    draft.guess("redis.min_replicas_max_lag", "10s", "your min-replicas-max-lag, which is a placeholder");
  }
  draft.warn(
      origin +
      " counts only with protocol = \"redis\". It stops a primary that is cut off after a lag, but does "
      "not wait for replicas, so a failover can still lose a lock.");
}

}  // namespace

void read_redis_conf(Input& input, Config& config) {
  while (const std::optional<std::string_view> line = input.next_line()) {
    const std::vector<std::string_view> words = directive_in(*line);
    if (words.size() < 2) continue;
    const std::string name = directive_name(words[0]);
    if (name == "sentinel") input.refuse_line("it is a Sentinel's file, and not a redis.conf");
    if (name == "include")
      config.warn(input.place(input.line()) +
                  ": an included file is not read. Give it as another --redis-conf.");
    config.put(name, words[1], input, input.line());
  }
  if (!config.has_any(input, redis_conf_names))
    input.refuse("it is not a redis.conf: it has no port, save or appendonly");
}

System apply_redis_conf(const Config& config, Draft& draft) {
  set_persistence(config, draft);
  set_eviction(config, draft);
  set_min_replicas(config, draft);
  config.warn_of(redis_conf_risks, draft);
  if (const Entry* primary = config.find("replicaof"); primary != nullptr && !config.is("replicaof", "no"))
    return {.protocol = "redis", .origin = primary->place() + " replicaof"};
  return {.protocol = "redlock", .origin = "write \"redis\" if the lock is on one primary", .is_guess = true};
}

// "sentinel NAME PRIMARY VALUE...". Only the first primary that is monitored counts.
void read_sentinel_conf(Input& input, Config& config) {
  bool monitors = false;
  while (const std::optional<std::string_view> line = input.next_line()) {
    const std::vector<std::string_view> words = directive_in(*line);
    if (words.size() < 4 || lower_case(words[0]) != "sentinel") continue;
    const std::string name = directive_name(words[1]);
    if (name == "monitor") {
      if (words.size() != 6)
        input.refuse_line("`sentinel monitor` takes a name, an address, a port and a quorum");
      monitors = true;
      if (config.find(name) == nullptr) config.put(name, words[2], input, input.line());
    }
    if (const Entry* first = config.find("monitor"); first == nullptr || first->value != words[2]) {
      if (name == "monitor")
        config.warn(input.place(input.line()) + ": only the first primary is read, and not this one.");
    } else if (name == "monitor") {
      config.put("quorum", words[5], input, input.line());
    } else if (name.starts_with("known-") && words.size() > 4) {
      // Each Sentinel lists the others, so the files of two would add up to one too many.
      if (first->file == input.name())
        config.put(fmt::format("{}.{}:{}", name, words[3], words[4]), "", input, input.line());
    } else {
      config.put(name, words[3], input, input.line());
    }
  }
  if (!monitors) input.refuse("it is not a sentinel.conf: it has no `sentinel monitor`");
}

System apply_sentinel_conf(const Config& config, Draft& draft) {
  System system{.protocol = "redis"};
  config.copy_settings(system.protocol, draft);
  const std::int64_t quorum = config.integer("quorum").value_or(2);
  const std::vector<const Entry*> others = config.with_prefix("known-sentinel.");
  const std::int64_t sentinels =
      others.empty() ? std::clamp<std::int64_t>(2 * quorum - 1, 3, 9) : std::ssize(others) + 1;
  if (others.empty()) {
    draft.guess("redis.sentinels", std::to_string(sentinels), "how many Sentinels run");
  } else {
    draft.set("redis.sentinels", std::to_string(sentinels),
              others[0]->place() + " and the other known-sentinel, and itself");
  }
  if (quorum != sentinels / 2 + 1) {
    draft.warn(
        fmt::format("{}: a quorum of {} in {} Sentinels is not modelled. The model fails over when a "
                    "majority agrees; yours does so {}.",
                    config.find("quorum")->place(), quorum, sentinels,
                    quorum <= sentinels / 2 ? "more readily" : "less readily"));
  }
  if (const std::vector<const Entry*> replicas = config.with_prefix("known-replica."); !replicas.empty()) {
    system.servers = replicas.size() + 1;
    system.servers_origin = replicas[0]->place() + " and the other known-replica, and the primary";
  }
  config.warn_of({}, draft);
  return system;
}

}  // namespace locksim::importers
