// Redisson's Config as YAML or JSON, in a file of its own or as a string in Spring's application.yaml.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "importers/config.hpp"
#include "importers/yaml.hpp"
#include "sim/error.hpp"
#include "values/quantity.hpp"

namespace locksim::importers {
namespace {

constexpr std::array<std::string_view, 5> redisson_modes{"singleServerConfig", "sentinelServersConfig",
                                                         "masterSlaveServersConfig",
                                                         "replicatedServersConfig", "clusterServersConfig"};
constexpr std::array<std::string_view, 3> redisson_lock_names{"lockWatchdogTimeout", "checkLockSyncedSlaves",
                                                              "slavesSyncTimeout"};
constexpr std::array<std::string_view, 1> redisson_signs{"redisson."};

// What the model keeps at Redisson's default, in milliseconds.
constexpr std::array<std::pair<std::string_view, std::int64_t>, 4> redisson_constants{
    {{"connectTimeout", 10'000},
     {"subscriptionTimeout", 7'500},
     {"pingConnectionInterval", 30'000},
     {"scanInterval", 1'000}}};

constexpr std::array<Risk, 1> redisson_risks{{
    {"subscriptionMode", "slave",
     "Waiters then listen to a replica, and miss an unlock if it lags or is down."},
}};

// An entry's name is its path below the mode's table, such as "retryDelay/baseDelay".
void read_redisson_yaml(std::string_view text, std::size_t lines_before, const Input& input, Config& config) {
  for (const auto& [path, value, own_line] : yaml_scalars(text, input.name())) {
    const std::size_t line = lines_before + own_line;
    const std::string_view key = std::string_view(path).substr(path.rfind('/') + 1);
    const auto mode = std::ranges::find_if(
        redisson_modes, [&path](std::string_view name) { return has(path, fmt::format("/{}/", name)); });
    if (mode != redisson_modes.end()) {
      const Entry* earlier = config.find("redisson.mode");
      if (earlier != nullptr && earlier->value != *mode)
        throw InputError(fmt::format("{} has {}, and {} has {}; import one of them", earlier->place(),
                                     earlier->value, input.place(line), *mode));
      if (earlier == nullptr || earlier->file != input.name())
        config.put("redisson.mode", *mode, input, line);
      const std::string_view name = after(path, fmt::format("/{}/", *mode));
      config.put(name.ends_with("Addresses") ? fmt::format("{}.{}", name, value) : std::string(name), value,
                 input, line);
    } else if (std::ranges::count(redisson_lock_names, key) > 0) {
      config.put("redisson.lock", "", input, line);
      config.put(key, value, input, line);
    } else if (lines_before == 0 && !path.empty() && has(value, "\n") &&
               std::ranges::any_of(redisson_modes,
                                   [&value](std::string_view name) { return has(value, name); })) {
      read_redisson_yaml(value, line, input, config);
    }
  }
}

// Nothing if it is absent, or a placeholder.
std::optional<Duration> redisson_milliseconds(const Config& config, std::string_view name) {
  const std::optional<std::int64_t> number = config.integer(name);
  if (!number) return std::nullopt;
  if (*number > max_duration / 1ms)
    throw InputError(fmt::format("{}: {} is too long", config.find(name)->place(), name));
  return *number * 1ms;
}

// Java writes 1.5 s as PT1.5S.
std::optional<Duration> java_duration(const Entry* entry) {
  std::string_view text = entry != nullptr ? std::string_view(entry->value) : "";
  if (!take(text, "PT")) return std::nullopt;
  const std::optional<double> seconds = take_number(text);
  return text == "S" ? duration_of(seconds, 1s) : std::nullopt;
}

void set_redisson_delay(const Config& config, Draft& draft) {
  constexpr std::string_view key = "redis.retry_interval";
  if (const std::optional<Duration> interval = redisson_milliseconds(config, "retryInterval"))
    draft.set(key, exact_text(*interval), config.find("retryInterval")->place() + " retryInterval");
  const std::vector<const Entry*> parts = config.with_prefix("retryDelay/");
  if (parts.empty()) return;
  const std::string origin = parts[0]->place() + " retryDelay";
  const std::optional<Duration> constant = java_duration(config.find("retryDelay/delay")),
                                least = java_duration(config.find("retryDelay/baseDelay")),
                                most = java_duration(config.find("retryDelay/maxDelay"));
  if (constant) {
    draft.set(key, exact_text(*constant), origin);
  } else if (!least || !most || *least > *most) {
    draft.warn(
        fmt::format("{} is not given in seconds, as in PT1.5S, so {} keeps its default.", origin, key));
  } else if (*least != 1s || *most != 2s) {
    draft.set(key, fmt::format("uniform({}, {})", exact_text(*least / 2), exact_text(*most)), origin);
    draft.warn(origin + " grows with each try. The model draws every delay from its whole range.");
  }
}

void set_redisson_watchdog(const Config& config, Draft& draft) {
  const Entry* entry = config.find("lockWatchdogTimeout");
  if (entry == nullptr) {
    draft.set("lock.ttl", "30s", "Redisson's default lockWatchdogTimeout");
  } else if (const std::optional<Duration> timeout = redisson_milliseconds(config, "lockWatchdogTimeout")) {
    draft.set("lock.ttl", exact_text(*timeout), entry->place() + " lockWatchdogTimeout");
  } else {
    draft.guess("lock.ttl", "30s", "your lockWatchdogTimeout");
    draft.warn(entry->place() + " lockWatchdogTimeout is a placeholder, so lock.ttl is a guess.");
  }
}

// A sentinel.conf knows the deployment better, and has had its turn.
void set_redisson_servers(const Config& config, const Entry& mode, Draft& draft, System& system) {
  const std::string origin = fmt::format("{} {}", mode.place(), mode.value);
  const Value* sentinels = draft.find("redis.sentinels");
  if (mode.value == "sentinelServersConfig") {
    const std::size_t listed = config.with_prefix("sentinelAddresses.").size();
    // One address may be a name for them all, and Redisson finds the others.
    if (listed < 3) return draft.guess("redis.sentinels", "3", "how many Sentinels run");
    if (sentinels == nullptr || sentinels->is_guess)
      draft.set("redis.sentinels", std::to_string(listed), origin + " sentinelAddresses");
  } else if (mode.value == "replicatedServersConfig" || mode.value == "clusterServersConfig") {
    draft.warn(origin +
               " is not modelled. One primary with Sentinels stands in, whose failover has other timers.");
  } else if (sentinels != nullptr) {
    draft.warn(origin + " does not ask the Sentinels, but the model's client does.");
  } else {
    draft.set("redis.sentinels", "0", origin);
    system.servers = 1 + config.with_prefix("slaveAddresses.").size();
    system.servers_origin = origin;
    draft.warn(origin +
               " is modelled without a failover. If something promotes a replica behind that address, it can "
               "lose a lock: set cluster.servers and redis.sentinels to see how.");
  }
}

}  // namespace

void read_redisson(Input& input, Config& config) {
  read_redisson_yaml(input.whole(), 0, input, config);
  if (!config.has_any(input, redisson_signs))
    input.refuse("it is not Redisson's configuration: it has no table such as singleServerConfig");
}

System apply_redisson(const Config& config, Draft& draft) {
  System system{.protocol = "redis"};
  draft.set("redis.client", "redisson", "--redisson");
  // retryDelay came to replace retryInterval in 3.48.
  draft.guess("redis.redisson_version", config.find("retryInterval") != nullptr ? "3.31" : "4.7",
              "3.31 for a release before 3.44, and otherwise 4.7");
  config.copy_settings(system.protocol, draft);
  set_redisson_delay(config, draft);
  set_redisson_watchdog(config, draft);
  if (const Entry* mode = config.find("redisson.mode")) set_redisson_servers(config, *mode, draft, system);
  for (const auto& [name, usual] : redisson_constants) {
    if (const std::int64_t given = config.integer(name).value_or(usual); given != usual) {
      draft.warn(fmt::format("{}: `{} {}` is not modelled. The model keeps it at {} ms.",
                             config.find(name)->place(), name, given, usual));
    }
  }
  config.warn_of(redisson_risks, draft);
  return system;
}

}  // namespace locksim::importers
