#include "importers/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/report/text.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/planning/plan.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

using Use = Format::Use;

// Of two systems, the earlier is the scenario's protocol.
constexpr std::array<Format, 12> all_formats{{
    {"--zoo-cfg", "ZooKeeper's zoo.cfg, or its dynamic file.", "tickTime|clientPort=", read_zoo_cfg,
     apply_zoo_cfg},
    {"--kubernetes", "A controller's leaderElection, its --leader-elect flags, or a manifest that has them.",
     "leaderElection|leader-elect", read_kubernetes, apply_kubernetes},
    {"--etcd", "etcd's YAML, its flags or variables, or a manifest that runs it.",
     "initial-cluster|election-timeout|ETCD_", read_etcd, apply_etcd},
    {"--sentinel-conf", "Sentinel's sentinel.conf.", "sentinel monitor", read_sentinel_conf,
     apply_sentinel_conf},
    {"--redisson", "Redisson's YAML or JSON, or a Spring file that holds it.",
     "ServerConfig|ServersConfig|lockWatchdogTimeout", read_redisson, apply_redisson},
    {"--redis-conf", "A redis.conf.", "appendonly|maxmemory", read_redis_conf, apply_redis_conf},
    {"--jvm-gc", "A JVM's GC log, for the pauses of each client.", "][gc|[GC |[Full GC|][safepoint", nullptr,
     nullptr, read_jvm_gc, Use::pauses},
    {"--go-gc", "Go's gctrace, for the pauses of each client.", " ms clock", nullptr, nullptr, read_go_gc,
     Use::pauses},
    {"--ping", "ping's output, for the network's latency and loss.", "icmp_seq|ms TTL=", nullptr, nullptr,
     read_ping, Use::round_trips},
    {"--prometheus", "A Prometheus histogram, as /metrics gives it.", "_bucket{le=|,le=\"", nullptr, nullptr,
     read_prometheus, Use::chosen_key},
    {"--hgrm", "HdrHistogram's table of percentiles.", "TotalCount", nullptr, nullptr, read_hgrm,
     Use::chosen_key},
    {"--csv", "A column of a CSV file, such as Grafana's.", "\"Time\",", nullptr, nullptr, read_csv,
     Use::chosen_key},
}};

std::string suggestion(const Format& refusing, const Input& input) {
  for (const Format& format : all_formats) {
    const std::vector<std::string_view> signs = split(format.signs, '|');
    if (std::none_of(signs.begin(), signs.end(),
                     [&input](std::string_view sign) { return has(input.head(), sign); }))
      continue;
    return &format == &refusing ? "" : fmt::format("\nIt looks like a file for {}.", format.flag);
  }
  return "";
}

bool is_fault_length(std::string_view key) { return key.starts_with("faults.") && key.ends_with(".for"); }

void check_into(const std::string& key, const protocols::Registry& registry) {
  if (key.empty()) throw InputError("say which key its values are for, as in --into disk.fsync");
  const bool is_plain = std::count(key.begin(), key.end(), '.') == 1;
  if (find_setting(key, registry).type != Setting::Type::distribution ||
      !(is_plain || key.starts_with("clients.1.") || is_fault_length(key))) {
    throw InputError(
        fmt::format("--into cannot take {}; it takes a distribution, such as disk.fsync, "
                    "cluster.service_time, clients.1.hold or faults.1.for",
                    key));
  }
}

// The measurements of one thing, from any number of files.
struct Pool {
  Tally values;
  std::string files;
  bool is_rounded = false;
  // From the logs that have times.
  Duration span{};
  std::int64_t timed = 0;
  std::int64_t sent = 0;

  void add(const Measurement& measurement) {
    const Measured& found = measurement.found;
    const bool is_halved = measurement.format->use == Use::round_trips;
    values.add(found.values, is_halved ? 2 : 1);
    files +=
        fmt::format("{}{}{}, {}{} {}", files.empty() ? "" : "; ", measurement.file,
                    found.first_line == 0 ? "" : fmt::format(":{}-{}", found.first_line, found.last_line),
                    is_halved ? "half of each of " : "", with_commas(found.values.count()), found.basis);
    is_rounded = is_rounded || found.values.is_rounded() || values.is_rounded();
    span = std::min(span + found.span, 100 * max_duration);
    timed += found.span > 0s ? found.values.count() : 0;
    sent += found.sent;
  }

  void set(std::string_view key, Draft& draft) const {
    draft.set(
        key, values.distribution().text(),
        fmt::format(
            "{}; the longest is {}{}", files, rounded_text(values.longest()),
            is_rounded
                ? fmt::format(". The {} longest values are exact, and the others rounded up to two digits",
                              Tally::exact_values)
                : ""));
  }
};

// Returns the prefix of the new fault's keys.
std::string add_fault(std::string_view name, std::string_view kind, std::string_view target, Draft& draft) {
  int number = 1;
  while (draft.find(fmt::format("faults.{}.name", number)) != nullptr) ++number;
  std::string prefix = fmt::format("faults.{}.", number);
  draft.set(prefix + "name", name, "");
  draft.set(prefix + "kind", kind, "");
  draft.set(prefix + "target", target, "");
  return prefix;
}

void add_pauses(std::string_view name, const Pool& pool, Draft& draft) {
  const std::string fault = add_fault(name, "pause", "each-client", draft);
  if (pool.timed == 0) {
    draft.guess(fault + "every", "exp(10s)", "how often a client pauses, which the file does not say");
  } else {
    const Duration gap = std::clamp<Duration>(pool.span / pool.timed / 1us * 1us, 1us, max_duration);
    draft.set(fault + "every", fmt::format("exp({})", exact_text(gap)),
              fmt::format("{} in the {} that the log covers", counted(pool.timed, "pause"),
                          rounded_text(pool.span)));
    if (pool.span < 24h) {
      draft.warn(
          fmt::format("The pauses of `{}` are from only {} of logs. The rare, long ones that break a lock "
                      "are likely to be missing.",
                      name, rounded_text(pool.span)));
    }
  }
  pool.set(fault + "for", draft);
}

void add_loss(const Pool& pings, Draft& draft) {
  // A ping is lost if either of its two packets is.
  const double loss =
      1 - std::sqrt(static_cast<double>(pings.values.count()) / static_cast<double>(pings.sent));
  draft.set("network.loss", fmt::format("{:.3g}", std::min(loss, 0.9)),
            fmt::format("{} of {} got no reply, and each is two packets",
                        with_commas(pings.sent - pings.values.count()), counted(pings.sent, "ping")));
}

void add_guesses(bool has_pauses, Draft& draft) {
  draft.guess("lock.ttl", "10s", "the TTL or session timeout that your clients ask for");
  if (!has_pauses) {
    const std::string pause = add_fault("pause", "pause", "each-client", draft);
    draft.guess(pause + "every", "exp(1h)", "how often a client pauses; --jvm-gc and --go-gc measure it");
    draft.guess(pause + "for", "lognormal(100ms, 2s)", "the median and the 99th percentile of a pause");
  }
  const std::string crash = add_fault("server-crash", "crash", "each-server", draft);
  draft.guess(crash + "every", "exp(30d)", "how often each server goes down");
  draft.guess(crash + "for", "exp(2m)", "how long it stays down");
}

// With the default of 50 ms, nobody would get a lock over a long link.
void allow_for_latency(Draft& draft) {
  const Value* latency = draft.find("network.latency");
  if (latency == nullptr || value_text(draft.find("protocol")->value) != "redlock") return;
  const Duration round_trip = 2 * std::get<sim::Distribution>(latency->value).median();
  if (round_trip > 25ms && round_trip < 1h)
    draft.guess("redlock.node_timeout", exact_text(3 * round_trip),
                "your client's timeout, which must exceed a round trip");
}

}  // namespace

std::span<const Format> formats() { return all_formats; }

void Import::read(const Format& format, Input& input, const std::string& into, const Series& series) {
  try {
    if (format.read_config != nullptr) return format.read_config(input, configs_[format.flag]);
    if (format.use == Use::chosen_key) check_into(into, *registry_);
    measurements_.push_back({&format, input.name(), into, format.measure(input, series)});
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}{}", format.flag, error.what(), suggestion(format, input)));
  }
}

void Import::choose_system(std::string_view protocol, Draft& draft) const {
  std::vector<System> systems;
  for (const Format& format : all_formats) {
    const auto config = configs_.find(format.flag);
    if (config == configs_.end()) continue;
    systems.push_back(format.apply_config(config->second, draft));
    if (systems.back().origin.empty()) systems.back().origin = format.flag;
  }
  System chosen{"redlock", "redlock, redis, zookeeper or etcd", true};
  if (!protocol.empty()) {
    chosen = {protocols::find_protocol(*registry_, protocol).name, "--protocol"};
    const auto same = std::find_if(systems.begin(), systems.end(),
                                   [&](const System& s) { return s.protocol == chosen.protocol; });
    if (same != systems.end())
      chosen = {same->protocol, "--protocol", false, same->servers, same->servers_origin};
  } else if (!systems.empty()) {
    chosen = systems[0];
    if (std::any_of(systems.begin(), systems.end(),
                    [&](const System& s) { return !s.is_guess && s.protocol != chosen.protocol; }))
      draft.warn(
          fmt::format("The files are of several systems. `protocol` and cluster.servers are those of {}; "
                      "--protocol chooses another.",
                      chosen.protocol));
  }
  if (chosen.is_guess) {
    draft.guess("protocol", chosen.protocol, chosen.origin);
  } else {
    draft.set("protocol", chosen.protocol, chosen.origin);
  }
  const int usual = protocols::find_protocol(*registry_, chosen.protocol).default_servers;
  if (chosen.servers > 0) {
    draft.set("cluster.servers", std::to_string(chosen.servers), chosen.servers_origin);
  } else if (usual > 0) {
    draft.guess("cluster.servers", std::to_string(usual), "how many servers you run");
  }
}

Draft Import::draft(std::string_view protocol) const {
  Draft draft(*registry_);
  std::map<std::string, Pool> keys, pauses;
  Pool pings;
  try {
    choose_system(protocol, draft);
    for (const Measurement& one : measurements_) {
      const Use use = one.format->use;
      if (use == Use::round_trips) pings.add(one);
      Pool& pool = use == Use::pauses          ? pauses[std::string(one.format->flag.substr(2))]
                   : is_fault_length(one.into) ? pauses["pause"]
                                               : keys[use == Use::round_trips ? "network.latency" : one.into];
      pool.add(one);
      for (const std::string& warning : one.found.warnings) draft.warn(one.file + ": " + warning);
    }
    draft.guess("clients.1.count", "3", "how many clients want the lock");
    draft.guess("clients.1.hold", "1s", "how long one works under it");
    draft.guess("clients.1.think", "exp(5s)", "how long it waits before it asks again");
    for (const auto& [key, pool] : keys) pool.set(key, draft);
    if (pings.sent > 0) add_loss(pings, draft);
    allow_for_latency(draft);
    for (const auto& [name, pool] : pauses) add_pauses(name, pool, draft);
    add_guesses(!pauses.empty(), draft);
    make_plan(read_scenario(draft.toml(), "the scenario", *registry_),
              protocols::find_protocol(*registry_, value_text(draft.find("protocol")->value)));
  } catch (const InputError& error) {
    throw InputError(fmt::format("the files do not make a scenario: {}", error.what()));
  }
  return draft;
}

}  // namespace locksim::importers
