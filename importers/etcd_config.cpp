// etcd takes the same settings as a YAML file, as flags and as ETCD_ variables. A manifest holds the last
// two.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "importers/config.hpp"
#include "importers/flags.hpp"
#include "importers/yaml.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

constexpr std::array<std::string_view, 10> etcd_names{
    "heartbeat-interval", "election-timeout", "snapshot-count",     "pre-vote",
    "initial-cluster",    "data-dir",         "listen-client-urls", "advertise-client-urls",
    "listen-peer-urls",   "etcd image"};

constexpr std::array<Risk, 3> etcd_risks{{
    {"unsafe-no-fsync", "true",
     "A write is acknowledged before it is on disk, so a power loss can undo a grant and let a second client "
     "in."},
    {"force-new-cluster", "true",
     "At each restart this member drops the others and goes on alone, so two clusters can grant one lock."},
    {"initial-election-tick-advance", "false",
     "A cluster that restarts waits a whole election timeout, and is down longer than the model's."},
}};

// What 3.6 calls a feature gate was a flag before, and still may be.
struct Feature {
  std::string_view gate, flag;
};
constexpr Feature lease_checkpoint{"LeaseCheckpoint", "experimental-enable-lease-checkpoint"};
constexpr Feature lease_checkpoint_persist{"LeaseCheckpointPersist",
                                           "experimental-enable-lease-checkpoint-persist"};

// "heartbeat-interval" for ETCD_HEARTBEAT_INTERVAL, and empty for other words.
std::string name_of_variable(std::string_view word) {
  if (!take(word, "ETCD_")) return "";
  std::string name = lower_case(word);
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

bool is_switch(std::string_view name) {
  return name == "pre-vote" || name == lease_checkpoint.flag || name == lease_checkpoint_persist.flag ||
         std::any_of(etcd_risks.begin(), etcd_risks.end(), [name](const Risk& r) { return r.name == name; });
}

void read_etcd_yaml(std::string_view text, const Input& input, Config& config) {
  for (const auto& [path, value, line] : yaml_scalars(text, input.name())) {
    if (path.empty() || value.empty()) continue;
    const std::size_t slash = path.rfind('/');
    const std::string_view key = std::string_view(path).substr(slash + 1);
    const std::string_view image = std::string_view(value).substr(value.rfind('/') + 1);
    if (key == "image" && image.starts_with("etcd")) {
      config.put("etcd image", after(image.substr(0, image.find('@')), ":"), input, line);
    } else if (slash == 0 || path.substr(0, slash).ends_with("/etcd/local/extraArgs")) {
      config.put(key, value, input, line);
    } else if (const std::string name = name_of_variable(key); !name.empty()) {
      config.put(name, value, input, line);
    }
  }
}

void set_etcd_version(const Config& config, Draft& draft) {
  const Entry* image = config.find("etcd image");
  std::string_view tag = image == nullptr ? std::string_view() : image->value;
  take(tag, "v");
  const std::optional<double> minor =
      take(tag, "3.") ? number_in(tag.substr(0, tag.find_first_of(".-"))) : std::nullopt;
  if (!minor) {
    // Only 3.6 and later take feature gates.
    return draft.guess("etcd.version", config.find("feature-gates") != nullptr ? "3.6" : "3.5",
                       "3.4, 3.5 or 3.6, whichever is nearest to yours");
  }
  const std::string_view modelled = *minor <= 4 ? "3.4" : *minor == 5 ? "3.5" : "3.6";
  draft.set("etcd.version", modelled, image->place() + " image");
  if (*minor < 4 || *minor > 6)
    draft.warn(fmt::format("{}: etcd 3.{} is not modelled, and {} stands in for it.", image->place(), *minor,
                           modelled));
}

// Where the files turn the feature on; empty if they do not.
std::string origin_if_on(const Config& config, const Feature& feature, Draft& draft) {
  std::string origin, value = "false";
  if (const Entry* flag = config.find(feature.flag)) {
    origin = fmt::format("{} {}", flag->place(), feature.flag);
    value = lower_case(flag->value);
  }
  if (const Entry* gates = config.find("feature-gates")) {
    for (const std::string_view gate : words_of(gates->value, ", ")) {
      if (gate.substr(0, gate.find('=')) != feature.gate) continue;
      origin = fmt::format("{} feature-gates {}", gates->place(), feature.gate);
      value = lower_case(after(gate, "="));
    }
  }
  const auto is = [&](std::string_view words) { return std::ranges::count(words_of(words), value) > 0; };
  if (is("true t yes 1")) return origin;
  if (!is("false f no 0")) draft.warn(origin + " is neither true nor false, and is taken for false.");
  return "";
}

void set_lease_checkpoints(const Config& config, Draft& draft) {
  const std::string on = origin_if_on(config, lease_checkpoint, draft);
  const std::string persisted = origin_if_on(config, lease_checkpoint_persist, draft);
  if (!on.empty()) {
    draft.set("etcd.lease_checkpoints", persisted.empty() ? "on" : "persisted", on);
  } else if (!persisted.empty()) {
    draft.warn(persisted + " needs lease checkpoints to be enabled, or etcd refuses to start.");
  }
}

}  // namespace

void read_etcd(Input& input, Config& config) {
  const std::string text = plain_text(input.whole(), input.name());
  for (const auto& [name, value, line] : flags_in(text, {is_switch, name_of_variable}))
    config.put(name, value, input, line);
  try {
    read_etcd_yaml(text, input, config);
  } catch (const InputError& error) {
    // A file of flags need not be YAML.
    if (!config.has_any(input, etcd_names)) throw;
    if (has(text, "image:")) config.warn(fmt::format("{}. Only its flags are read.", error.what()));
  }
  if (!config.has_any(input, etcd_names))
    input.refuse("it does not configure etcd: it has no data-dir, initial-cluster or election-timeout");
}

System apply_etcd(const Config& config, Draft& draft) {
  System system{.protocol = "etcd"};
  set_etcd_version(config, draft);
  config.copy_settings(system.protocol, draft);
  set_lease_checkpoints(config, draft);
  const Entry* cluster = config.find("initial-cluster");
  if (cluster != nullptr) {
    // A member with two addresses is listed twice.
    std::set<std::string_view> members;
    for (const std::string_view member : words_of(cluster->value, ", \n")) {
      if (has(member, "=")) members.insert(member.substr(0, member.find('=')));
    }
    system.servers = members.size();
    system.servers_origin = cluster->place() + " initial-cluster";
    if (members.size() == 1)
      draft.warn(cluster->place() +
                 ": initial-cluster has one member. If others joined later, as with kubeadm, correct "
                 "cluster.servers.");
  }
  config.warn_of(etcd_risks, draft);
  return system;
}

}  // namespace locksim::importers
