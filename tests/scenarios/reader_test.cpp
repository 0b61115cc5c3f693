#include "scenarios/format/reader.hpp"

#include <doctest/doctest.h>

#include "scenarios/format/schema.hpp"
#include "scenarios/library.hpp"
#include "tests/support/refusal.hpp"

namespace locksim {
namespace {

const protocols::Registry registry = protocols::built_in_protocols();

Scenario read(std::string_view toml) { return read_scenario(toml, "f.toml", registry); }
std::string tidied(std::string_view toml) { return write_scenario(read(toml), registry); }

std::string changed(std::string_view toml, std::string_view key, std::string_view value) {
  Scenario scenario = read(toml);
  set_key(scenario, key, value, registry);
  return write_scenario(scenario, registry);
}

constexpr std::string_view clean = R"(title = "Two"
protocol = "zookeeper"

[lock]
ttl = "90s"

[network]
loss = 0.05

[etcd]
version = "3.4"

[[clients]]
hold = "500ms"

[[faults]]
kind = "power-loss"
target = ["s1", "s2"]

[expect.etcd]
progress = "held"
overlaps = "0"
)";

TEST_CASE("a file as people type it is read as the clean one") {
  CHECK(tidied(clean) == std::string(clean));
  CHECK(
      tidied(
          "\ufeffprotocol = 'ZooKeeper'\r\ntitle =\u00a0“Two”\r\nlock.ttl = ‘1m30s’\r\netcd.version = 3.4\r\n"
          "faults = [{target = 's1, s2', kind = 'Power_Loss'}]\r\n[expect.ETCD]\r\nprogress = 'held'\r\n"
          "overlaps = 0\r\n[clients]\r\nhold = '500 MS'\r\n[network]\r\nloss = '5%'") == std::string(clean));
}

TEST_CASE("an error names the file, the line, the key and what would be right") {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"[lock]\n\nttl = 10", "f.toml:3: lock.ttl: \"10\" has no unit"},
      {"[lock]\nttl = 10s", "text needs quotes, as in ttl = \"10s\""},
      {"[lock]\ntll = '1s'", "f.toml:2: lock.tll: unknown key; did you mean lock.ttl?"},
      {"[lock]\nzzzzzz = 1", "[lock] has ttl, max_stall"},
      {"[lock]\nduration = '1s'", "duration belongs at the top of the file"},
      {"ttl = '1s'", "did you mean lock.ttl?"},
      {"hold = '1s'", "hold is a key of [[clients]]"},
      {"[[client]]", "f.toml:1: client: unknown key; did you mean clients?"},
      {"[Lock]\nttl = '1s'", "did you mean lock?"},
      {"[[lock]]", "write it as a table, [lock]"},
      {"clients = 3", "write each as a table, [[clients]]"},
      {"[[clients]]\n[[clients]]\nhodl = '1s'", "f.toml:3: clients.2.hodl: unknown key; did you mean hold?"},
      {"[[faults]]\nduration = '1s'", "a fault's length is `for`"},
      {"[[faults]]\ntarget = []", "the list is empty"},
      {"duration = ['1s', '2s']", "one value, not a list"},
      {"duration = 00:01:00", "is not a duration"},
      {"'lock.ttl' = '1s'\nlock.ttl = '2s'", "given twice"},
      {"seed = 1\nseed = 2", "f.toml:2:"},
      {"protocol = 'zk'", "f.toml:1: protocol: unknown protocol"},
      {"[expect.zk]", "f.toml:1: expect.zk: unknown protocol"},
      {"[expect]\nprogress = 'held'", "under [expect.PROTOCOL]"},
      {"[saved]\nformat = 1\nmodel = 1", "it lacks `digest`"},
      {"future = 1\n[saved]\nformat = 2", "f.toml:3: saved.format: a newer locksim saved this file"},
      {"title = '\xe9'", "save it as UTF-8"}};
  for (const auto& line : cases) CHECK_REFUSED(read(line.first), line.second);
}

TEST_CASE("deep nesting is refused, not a stack overflow") {
  std::string key = "a";
  for (int i = 0; i < 100'000; ++i) key += ".a";
  CHECK_REFUSED(read(key + " = 1"), "nested deeper");
  CHECK_REFUSED(read("a = " + std::string(100'000, '[')), "not valid TOML");
}

TEST_CASE("--set reaches every key, adds one table, and removes with an empty value") {
  CHECK(changed("", "lock.ttl", "5 s") == "[lock]\nttl = \"5s\"\n");
  CHECK(changed("lock.ttl = '1s'", "lock.ttl", "").empty());
  CHECK(changed("[[clients]]", "clients.2.hold", "exp(2s)") ==
        "[[clients]]\n\n[[clients]]\nhold = \"exp(2s)\"\n");
  CHECK(changed("", "expect.Etcd.progress", "held") == "[expect.etcd]\nprogress = \"held\"\n");
  CHECK(changed("expect.all.grants = 1", "expect.all.grants", ">2") == "[expect.all]\ngrants = \">2\"\n");
  CHECK(changed("expect.all.grants = 1", "expect.all.grants", "").empty());
  CHECK(changed("[[faults]]\n[[faults]]", "faults.1", "") == "[[faults]]\nname = \"f2\"\n");
  CHECK_REFUSED(changed("[[clients]]", "clients.3.hold", "1s"),
                "has 1 [[clients]]; clients.2.KEY=VALUE adds another");
  CHECK_REFUSED(changed("[[clients]]", "clients.0.hold", "1s"), "counting from 1");
  CHECK_REFUSED(changed("[[clients]]", "clients.hold", "1s"), "as in clients.1.hold");
  CHECK_REFUSED(changed("", "lok.ttl", "1s"), "did you mean lock.ttl?");
  CHECK(&find_setting("faults.7.for", registry) == &keys::fault::length);
}

TEST_CASE("a refused --set changes nothing") {
  Scenario scenario;
  CHECK_REFUSED(set_key(scenario, "clients.1.hold", "soon", registry), "clients.1.hold: \"soon\"");
  CHECK(scenario.clients.empty());
}

TEST_CASE("any text survives being written") {
  std::string lesson;
  for (int i = 0; i < 40; ++i) lesson += "say \"\"\" \\  订单\t\x1b\n \u3000x ";
  for (const std::string& text :
       {lesson, lesson + "\"", " " + lesson, std::string(300, '.'), std::string()}) {
    Scenario scenario;
    scenario.settings.set(keys::lesson, text);
    scenario.clients.emplace_back().set(keys::client::locks, std::vector<std::string>{"a,b"});
    const Scenario again = read(write_scenario(scenario, registry));
    CHECK(again.settings.text(keys::lesson) == text);
    CHECK(again.clients[0].names(keys::client::locks) == std::vector<std::string>{"a,b"});
  }
}

TEST_CASE("every built-in scenario is written so that it reads back the same") {
  for (const EmbeddedFile& file : built_in_scenarios()) {
    INFO(std::string(file.name));
    CHECK(tidied(tidied(file.content)) == tidied(file.content));
  }
}

TEST_CASE("every declaration has help, and a default within its own range") {
  std::vector<const Setting*> all = plain_settings(registry);
  for (const TableArray& array : table_arrays)
    all.insert(all.end(), array.settings.begin(), array.settings.end());
  for (const Setting* setting : all) {
    INFO(std::string(setting->key));
    CHECK(setting->help.ends_with('.'));
    if (!setting->fallback.empty()) CHECK_NOTHROW(parse_value(*setting, setting->fallback));
  }
}

}  // namespace
}  // namespace locksim
