// A controller takes its leader election as a `leaderElection` table or as flags. A manifest may hold either.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "importers/config.hpp"
#include "importers/flags.hpp"
#include "importers/yaml.hpp"
#include "sim/error.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

// Entries go by the name in the table. A flag has --leader-elect- or --leader-election- before its own.
struct ElectionKey {
  std::string_view name, flag;
  std::string_view setting{}, fallback{};
};

constexpr std::array<ElectionKey, 5> election_keys{{
    {"leaseDuration", "lease-duration", "lock.ttl", "15s"},
    {"renewDeadline", "renew-deadline", "kubernetes.renew_deadline", "10s"},
    {"retryPeriod", "retry-period", "kubernetes.retry_period", "2s"},
    {"leaderElect", ""},
    {"releaseOnCancel", "release-on-cancel"},
}};
// Stands for anything that shows the file to be a controller's.
constexpr std::string_view election_sign = "leader election";
constexpr std::string_view scheduler_sign = "kube-scheduler";

constexpr std::array<Risk, 1> election_risks{{
    {"leaderElect", "false f 0 no",
     "Every replica then works, with no lock at all, as under --protocol none."},
}};

// "retry-period" for leader-elect-retry-period, and "" for leader-elect. Nothing for other flags.
std::optional<std::string_view> election_flag(std::string_view flag) {
  take(flag, "enable-");
  if (!take(flag, "leader-election") && !take(flag, "leader-elect")) return std::nullopt;
  return flag.empty() || take(flag, "-") ? std::optional(flag) : std::nullopt;
}

bool is_election_switch(std::string_view flag) {
  const auto own = election_flag(flag);
  return own && (own->empty() || *own == "release-on-cancel");
}

bool is_template(std::string_view value) { return has(value, "$") || has(value, "{{") || has(value, "<%"); }

// Such as 1m10s. Nothing if it is no duration, since a message must not quote the file.
std::optional<Duration> election_duration(std::string_view text) {
  try {
    const Duration duration = parse_duration(text);
    return duration >= 0s && !has(text, ",") ? std::optional(duration) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

class ElectionReader {
 public:
  ElectionReader(const Input& input, Config& config) : input_(input), config_(config) {}

  void flag(std::string_view name, std::string_view value, std::size_t line) {
    const std::optional<std::string_view> own = election_flag(name);
    if (!own) return;
    config_.put(election_sign, "", input_, line);
    const auto key = std::ranges::find(election_keys, *own, &ElectionKey::flag);
    if (key != election_keys.end()) put(key->name, value, line);
  }

  // A ConfigMap holds a file as one string, which is read as YAML in its turn.
  void yaml(std::string_view text, std::size_t lines_before = 0) {
    for (const auto& [path, value, own_line] : yaml_scalars(text, input_.name())) {
      const std::size_t line = lines_before + own_line;
      const std::size_t slash = path.rfind('/');
      const std::string_view name = std::string_view(path).substr(slash + 1);
      const std::string_view table = std::string_view(path).substr(0, slash);
      if (value == "KubeSchedulerConfiguration") {
        config_.put(election_sign, "", input_, line);
        config_.put(scheduler_sign, "", input_, line);
      } else if (name == "image" && has(value, "/kube-scheduler")) {
        config_.put(scheduler_sign, "", input_, line);
      } else if (table.ends_with("/leaderElection") || table.ends_with("/leaderElectionConfig")) {
        field(name, value, line);
      } else if (lines_before == 0 && !path.empty() && has(value, "leaderElection") && has(value, "\n")) {
        yaml(value, line);
      } else {
        flag(name, value, line);
      }
    }
  }

 private:
  void field(std::string_view name, std::string_view value, std::size_t line) {
    config_.put(election_sign, "", input_, line);
    if (name == "enabled") name = "leaderElect";
    if (name == "leaderElectionReleaseOnCancel") name = "releaseOnCancel";
    if (std::ranges::count(election_keys, name, &ElectionKey::name) > 0) put(name, value, line);
  }

  void put(std::string_view name, std::string_view value, std::size_t line) {
    const Entry* earlier = config_.find(name);
    const std::optional<Duration> length = election_duration(value);
    if (earlier != nullptr &&
        (length ? election_duration(earlier->value) != length : earlier->value != value)) {
      config_.warn(
          fmt::format("{} and {} differ in {}, and the second holds. Import one controller at a time.",
                      earlier->place(), input_.place(line), name));
    }
    config_.erase(name);
    config_.put(name, value, input_, line);
  }

  const Input& input_;
  Config& config_;
};

void set_election_timing(const Config& config, const ElectionKey& key, Draft& draft) {
  const Entry* entry = config.find(key.name);
  const std::string origin = entry == nullptr ? "" : fmt::format("{} {}", entry->place(), key.name);
  if (entry != nullptr && is_template(entry->value)) {
    draft.warn(fmt::format("{} is a placeholder, so {} keeps its default.", origin, key.setting));
  } else if (entry != nullptr) {
    const std::optional<Duration> value = election_duration(entry->value);
    if (!value) throw InputError(origin + " is not a duration with a unit, such as 15s or 1m10s");
    // A component's configuration takes zero for unset.
    if (*value > 0s) return draft.set(key.setting, exact_text(*value), origin);
  }
  draft.set(key.setting, key.fallback,
            "the default of Kubernetes and controller-runtime; check your program's");
}

void set_release(const Config& config, Draft& draft) {
  constexpr std::string_view key = "kubernetes.release";
  const bool on = config.is("releaseOnCancel", "true t 1 yes");
  if (on || config.is("releaseOnCancel", "false f 0 no")) {
    draft.set(key, on ? "on-cancel" : "never", config.find("releaseOnCancel")->place() + " releaseOnCancel");
  } else if (const Entry* scheduler = config.find(scheduler_sign)) {
    draft.set(key, "on-cancel", scheduler->place() + " kube-scheduler, which sets ReleaseOnCancel");
  } else {
    draft.guess(key, "never", "on-cancel, if your program sets ReleaseOnCancel");
  }
}

}  // namespace

void read_kubernetes(Input& input, Config& config) {
  const std::string text = plain_text(input.whole(), input.name());
  ElectionReader reader(input, config);
  std::optional<InputError> not_yaml;
  try {
    reader.yaml(text);
  } catch (const InputError& error) {
    not_yaml = error;
  }
  // A flag overrides the table.
  for (const auto& [name, value, line] : flags_in(text, {is_election_switch})) reader.flag(name, value, line);
  const bool found = config.has_any(input, std::array{election_sign});
  // A file of flags need not be YAML.
  if (not_yaml && (!found || has(text, "leaderElection:"))) throw InputError(*not_yaml);
  if (!found)
    input.refuse("it does not configure a leader election: it has no leaderElection or --leader-elect");
}

System apply_kubernetes(const Config& config, Draft& draft) {
  for (const ElectionKey& key : election_keys) {
    if (!key.setting.empty()) set_election_timing(config, key, draft);
  }
  set_release(config, draft);
  draft.guess("kubernetes.exit", "at-once", "after-work, if your program finishes its work before it exits");
  draft.guess("kubernetes.api_servers", "2", "how many API servers you run");
  draft.guess("clients.1.count", "2", "how many replicas you run");
  draft.guess("clients.1.hold", "1h", "how long a leader works before it steps down");
  config.warn_of(election_risks, draft);
  return {.protocol = "kubernetes"};
}

}  // namespace locksim::importers
