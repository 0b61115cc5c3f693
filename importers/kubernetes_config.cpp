// A controller takes its leader election as a `leaderElection` table or as flags. A manifest may hold either.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "importers/config.hpp"
#include "importers/flags.hpp"
#include "importers/yaml.hpp"
#include "sim/error.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

// Entries go by the name in the table. Outside it, "leader elect" or "leader election" stands before that.
struct ElectionKey {
  std::string_view name;
  std::string_view setting{}, fallback{};
};

constexpr std::array<ElectionKey, 5> election_keys{{
    {"leaseDuration", "lock.ttl", "15s"},
    {"renewDeadline", "kubernetes.renew_deadline", "10s"},
    {"retryPeriod", "kubernetes.retry_period", "2s"},
    {"leaderElect"},
    {"releaseOnCancel"},
}};
// Stands for anything that shows the file to be a controller's.
constexpr std::string_view election_sign = "leader election";
constexpr std::string_view scheduler_sign = "kube-scheduler";

constexpr std::array<Risk, 1> election_risks{{
    {"leaderElect", "false f 0 no",
     "Every replica then works, with no lock at all, as under --protocol none."},
}};

// Flags, variables and keys spell one name as retry-period, RETRY_PERIOD and retryPeriod.
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (std::isalpha(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

// "retryperiod" for leader-elect-retry-period, and "" for leader-elect. Nothing for other names.
std::optional<std::string> election_part(std::string_view name) {
  const std::string letters = letters_of(name);
  std::string_view rest = letters;
  take(rest, "enable");
  if (!take(rest, "leaderelection") && !take(rest, "leaderelect")) return std::nullopt;
  return std::string(rest);
}

bool is_election_switch(std::string_view flag) {
  const auto part = election_part(flag);
  return part == "" || part == "releaseoncancel";
}

std::string election_variable(std::string_view word) {
  const bool is_variable = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
  return is_variable ? std::string(word) : "";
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

  // A flag, a variable, or a key outside the table.
  void flag(std::string_view name, std::string_view value, std::size_t line) {
    if (election_part(name)) return field(name, value, line);
    suspect(name, line);
  }

  // A ConfigMap holds a file as one string, which is read as YAML in its turn.
  void yaml(std::string_view text, std::size_t lines_before = 0) {
    for (const auto& [path, value, own_line] : yaml_scalars(text, input_.name())) {
      const std::size_t line = lines_before + own_line;
      const std::size_t slash = path.rfind('/');
      const std::string_view name = std::string_view(path).substr(slash + 1);
      const std::string_view parents = std::string_view(path).substr(0, slash);
      const auto table = election_part(parents.substr(parents.rfind('/') + 1));
      if (value == "KubeSchedulerConfiguration") {
        config_.put(election_sign, "", input_, line);
        config_.put(scheduler_sign, "", input_, line);
      } else if (table == "" || table == "config") {
        field(name, value, line);
      } else if (lines_before == 0 && !path.empty() && has(value, "leaderElection") && has(value, "\n")) {
        yaml(value, line);
      } else {
        flag(name, value, line);
      }
    }
  }

  // Its command or its image.
  void find_scheduler(std::string_view text) {
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      for (const std::string_view word : words_of(line, " \t\"'[],/:=")) {
        if (word.starts_with('#')) break;
        if (word == scheduler_sign) return config_.put(scheduler_sign, "", input_, number);
      }
    }
  }

 private:
  void field(std::string_view name, std::string_view value, std::size_t line) {
    config_.put(election_sign, "", input_, line);
    std::string part = election_part(name).value_or(letters_of(name));
    if (part.empty() || part == "enabled" || part == "enable") part = "leaderelect";
    const auto key =
        std::ranges::find(election_keys, part, [](const ElectionKey& each) { return letters_of(each.name); });
    if (key == election_keys.end()) return suspect(name, line);
    // A chart leaves a value empty for the default.
    if (!value.empty()) put(key->name, value, line);
  }

  // Programs have names of their own for the timings, and not all of those are the election's.
  void suspect(std::string_view name, std::size_t line) {
    for (const ElectionKey& key : election_keys) {
      if (key.setting.empty() || !has(letters_of(name), letters_of(key.name))) continue;
      config_.warn(fmt::format("{} looks like {} under another name, and is not read. If it is, set {}.",
                               input_.place(line), key.name, key.setting));
    }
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
  for (const auto& [name, value, line] : flags_in(text, {is_election_switch, election_variable}))
    reader.flag(name, value, line);
  reader.find_scheduler(text);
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
