#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "importers/config.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

constexpr std::array<std::string_view, 9> zoo_cfg_names{
    "tickTime", "initLimit",         "syncLimit",         "dataDir",          "clientPort",
    "server.",  "minSessionTimeout", "maxSessionTimeout", "dynamicConfigFile"};

constexpr std::array<Risk, 4> zoo_cfg_risks{{
    {"forceSync", "no",
     "A write is acknowledged before it is on disk, so a power loss can undo a grant and let a second client "
     "in."},
    {"leaderServes", "no",
     "The model's leader takes clients too, so its death cuts off clients that would stay connected."},
    {"readonlymode.enabled", "true",
     "A server that is cut off goes on answering, so a holder may take it for a live session."},
    {"localSessionsEnabled", "true",
     "A session lives on one server until its first ephemeral node, and cannot move to another before then."},
}};

}  // namespace

// A file of Java properties: NAME=VALUE, NAME: VALUE or NAME VALUE.
void read_zoo_cfg(Input& input, Config& config) {
  while (const std::optional<std::string_view> line = input.next_line()) {
    if (line->empty() || line->starts_with('#') || line->starts_with('!')) continue;
    std::string_view name = line->substr(0, line->find_first_of("=: \t"));
    std::string_view value = trimmed(line->substr(name.size()));
    if (!take(value, "=")) take(value, ":");
    value = unquoted(value.substr(0, value.find('#')));
    take(name, "zookeeper.");
    for (const std::string_view known : zoo_cfg_names) {
      if (name != known && lower_case(name) == lower_case(known))
        input.refuse_line(
            fmt::format("ZooKeeper reads {} only in that spelling, and ignores this line", known));
    }
    config.put(name, value, input, input.line());
    // ZooKeeper's way to ask for the default.
    if (name.ends_with("SessionTimeout") && value == "-1") config.erase(name);
  }
  if (!config.has_any(input, zoo_cfg_names))
    input.refuse("it is not a zoo.cfg: it has no tickTime, dataDir or server.N");
}

System apply_zoo_cfg(const Config& config, Draft& draft) {
  System system{.protocol = "zookeeper"};
  config.copy_settings(system.protocol, draft);
  if (config.find("tickTime") == nullptr)
    draft.set("zookeeper.tick", "3s", "ZooKeeper's default, as there is no tickTime");
  const std::vector<const Entry*> members = config.with_prefix("server.");
  const auto is_observer = [](const Entry* member) { return has(lower_case(member->value), ":observer"); };
  const std::size_t observers = std::count_if(members.begin(), members.end(), is_observer);
  if (observers > 0) {
    const Entry* first = *std::find_if(members.begin(), members.end(), is_observer);
    draft.set("zookeeper.observers", std::to_string(observers), first->place() + " :observer");
  }
  if (!members.empty()) {
    system.servers = members.size() - observers;
    system.servers_origin = members[0]->place() + " and the other server.N that vote";
  } else if (const Entry* dynamic = config.find("dynamicConfigFile")) {
    draft.warn(dynamic->place() +
               ": the servers are in the dynamicConfigFile. Give it as a second --zoo-cfg.");
  } else {
    system.servers = 1;
    system.servers_origin = "there is no server.N, so it stands alone";
  }
  if (const std::vector<const Entry*> groups = config.with_prefix("group."); !groups.empty()) {
    draft.warn(groups[0]->place() +
               ": groups and weights are not modelled. The model needs a plain majority, so it rides out "
               "other failures than yours does.");
  }
  config.warn_of(zoo_cfg_risks, draft);
  return system;
}

}  // namespace locksim::importers
