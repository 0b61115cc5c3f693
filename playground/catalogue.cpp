// What the page offers: protocols, settings, faults, scenarios and challenges, from their declarations.

#include "scenarios/catalogue.hpp"

#include <algorithm>

#include "analysis/challenge/library.hpp"
#include "playground/requests.hpp"
#include "scenarios/format/schema.hpp"
#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::playground {
namespace {

// A fault as a button.
struct Offer {
  std::string_view kind, label, help;
  std::string_view ending = "End it";  // The button that ends it.
  std::string_view key{}, value{};     // What it needs besides a target and a time.
  std::string_view only{};             // "client" or "server", if it does nothing to the others.
  std::string_view target{};  // If it is not the node that was chosen. Such a fault runs its own course.
};

// The commonest come first. A kind that is missing here is offered under its own name.
constexpr std::array<Offer, 20> offers{{
    {"pause", "Freeze", "It stops dead, as in a long garbage collection, and never knows", "Wake it"},
    {"crash", "Kill", "The process dies and forgets what was in its memory", "Restart it"},
    {"partition", "Cut off", "It keeps running, but its messages do not get through", "Reconnect it"},
    {"delay", "Slow down", "Each of its messages takes 2 s longer", "End the delay", "by", "2s"},
    {"clock-step", "Clock forward", "Its wall clock jumps 30 s ahead", "Correct its clock", "by", "30s"},
    {"clock-step", "Clock back", "Its wall clock jumps 30 s back", "Correct its clock", "by", "-30s"},
    {"hang", "Hang", "Its work stops, but its lock library carries on", "Let it work", "", "", "client"},
    {"long-hold", "Long job", "Its next piece of work under the lock takes 20 s", "", "by", "20s", "client"},
    {"power-loss", "Cut the power", "It dies in silence, and unsynced writes are lost", "Restore the power"},
    {"disconnect", "Reset connections", "Its open connections break, once"},
    {"clock-drift", "Fast clocks", "Both its clocks run at twice the true rate", "End the drift", "rate",
     "2"},
    {"slow-disk", "Slow disk", "Each sync takes 2 s longer", "Mend its disk", "by", "2s", "server"},
    {"disk-loss", "Wipe the disk", "It restarts with an empty disk", "Restart it", "", "", "server"},
    {"restore", "Restore a backup", "It restarts with the disk of time zero", "Restart it", "", "", "server"},
    {"stop", "Stop", "It is asked to shut down in good order", "Start it"},
    {"rolling-restart", "Rolling restart", "All the servers are stopped in turn, for 5 s each", "", "by",
     "5s", "server", "servers"},
    {"delete-lock", "Delete its lock", "An operator removes its claim on the lock, and nobody tells it", "",
     "", "", "client"},
    {"transfer-leader", "Move the leader", "If it leads, an operator has it replaced", "", "", "", "server"},
    {"evict", "Evict its keys", "It drops its lock keys to free memory", "", "", "", "server"},
    {"defrag", "Defragment", "Its storage blocks, but it stays in the cluster", "Finish it", "", "",
     "server"},
}};

// Whether the planner accepts this fault, with one more key if one is given.
bool is_accepted(const Offer& offer, std::string_view key = {}, std::string_view value = {}) {
  Scenario scenario;
  scenario.clients.emplace_back();
  Table& fault = scenario.faults.emplace_back();
  const auto set = [&fault](std::string_view name, std::string_view text) {
    if (!name.empty()) fault.set_text(array_setting(*find_table_array("faults"), name, registry()), text);
  };
  set("kind", offer.kind);
  set("target", offer.only == "client" ? "c1" : "s1");
  set("at", "1s");
  set(offer.key, offer.value);
  set(key, value);
  try {
    plan_of(scenario);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Json offers_json() {
  std::vector<Offer> all(offers.begin(), offers.end());
  for (const std::string_view kind : split(keys::fault::kind.range, '|')) {
    for (const std::string_view only : {"", "client"}) {
      for (const std::string_view key : {"", "by", "rate"}) {
        const Offer plain{kind, kind, "", "End it", key, key == "by" ? "2s" : "2", only};
        if (std::ranges::count(all, kind, &Offer::kind) == 0 && is_accepted(plain)) all.push_back(plain);
      }
    }
  }
  Json list = Json::array();
  for (const Offer& offer : all) {
    Json fault{{"kind", offer.kind}};
    if (!offer.key.empty()) fault[std::string(offer.key)] = offer.value;
    if (!offer.target.empty()) fault["target"] = offer.target;
    list.push_back({{"fault", fault},
                    {"label", offer.label},
                    {"help", offer.help},
                    {"ending", offer.ending},
                    {"only", offer.only},
                    {"lasts", offer.target.empty() && is_accepted(offer, "for", "1s")},
                    {"onLinks", is_accepted(offer, "from", "s2")}});
  }
  return list;
}

Json settings_json() {
  Json list = Json::array();
  const auto add = [&list](const Setting& setting, std::string_view array) {
    std::vector<std::string_view> choices;
    if (setting.type == Setting::Type::choice) choices = split(setting.range, '|');
    if (setting.type == Setting::Type::boolean) choices = {"true", "false"};
    if (setting.key == keys::protocol.key) {
      for (const protocols::Protocol* protocol : registry()) choices.push_back(protocol->name);
    }
    const bool bare = setting.type == Setting::Type::boolean || setting.type == Setting::Type::integer ||
                      setting.type == Setting::Type::number;
    list.push_back({{"array", array},
                    {"key", setting.key},
                    {"fallback", setting.fallback},
                    {"choices", choices},
                    {"quoted", !bare},
                    {"help", setting.help}});
  };
  for (const Setting* setting : plain_settings(registry())) add(*setting, "");
  for (const TableArray& array : table_arrays) {
    for (const Setting* setting : array.settings) add(*setting, array.name);
  }
  return list;
}

}  // namespace

Json catalogue_json() {
  Json titles, scenarios;
  for (const protocols::Protocol* protocol : registry())
    titles[std::string(protocol->name)] = protocol->title;
  const auto add = [&](std::string_view name, std::string_view group, const Table& settings,
                       std::string_view toml) {
    scenarios.push_back(
        {{"name", name}, {"group", group}, {"title", settings.text(keys::title)}, {"toml", toml}});
  };
  for (const EmbeddedFile& file : built_in_challenges()) {
    add(file.name, "Challenges", read_text(file.content).settings, file.content);
  }
  for (const BuiltIn& entry : catalogue(registry())) add(entry.name, entry.group, entry.settings, entry.toml);
  return {{"protocols", titles},
          {"settings", settings_json()},
          {"offers", offers_json()},
          {"scenarios", scenarios}};
}

}  // namespace locksim::playground
