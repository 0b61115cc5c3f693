#include "playground/engine.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/challenge/library.hpp"
#include "analysis/report/result_json.hpp"
#include "playground/requests.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/library.hpp"
#include "values/words.hpp"

namespace locksim::playground {
namespace {

Json ask(const Json& request) {
  return Json::parse(
      answer(request.dump(), [](std::uint64_t done, std::uint64_t total) { CHECK(done <= total); }));
}

std::string_view text_named(std::span<const EmbeddedFile> files, std::string_view name) {
  return std::ranges::find(files, name, &EmbeddedFile::name)->content;
}

using Changes = std::vector<std::pair<std::string, std::string>>;

Json played(std::string_view name, const Changes& changes = {}) {
  return ask({{"ask", "play"}, {"toml", text_named(built_in_scenarios(), name)}, {"set", changes}});
}

// When the first client's lease is due, as it stands at a time. -1 if nobody counts.
double due(const Json& reply, double at) {
  double ends = -1;
  for (const Json& reading : reply["leases"].front()) {
    if (reading["since"] <= at) ends = reading["ends"].is_null() ? -1 : reading["ends"].get<double>();
  }
  return ends;
}

// When the service stops taking the first client for the holder.
double dropped(const Json& reply) {
  for (const Json& span : reply["run"]["spans"]) {
    if (span["style"] == "service") return span["to"];
  }
  return -1;
}

TEST_CASE("an edit gives the run that its text gives, and a saved run that names its digest") {
  const Json reply = played("gc-pause", {{"protocol", "etcd"}, {"lock.ttl", "4s"}});
  const std::string digest = digest_text(evaluate(plan_of(read_text(reply["toml"])), 1).digest);
  CHECK(reply["run"]["digest"] == digest);
  CHECK(reply["values"]["lock.ttl"] == "4s");
  CHECK(read_text(reply["saved"]).saved->digest == digest);
  CHECK(reply["violations"][0]["property"] == "mutual_exclusion");
}

TEST_CASE("a fault that is added leaves the past as it was") {
  const auto past = [](const Json& reply) {
    const Json& events = reply["run"]["events"];
    std::vector<std::pair<double, std::string>> lines;
    for (std::size_t i = 0; events["at"].at(i) < 5; ++i) {
      lines.emplace_back(events["at"][i], reply["run"]["texts"][events["text"][i].get<std::size_t>()]);
    }
    return lines;
  };
  for (const char* protocol : {"redlock", "zookeeper", "etcd"}) {
    Changes changes{{"protocol", protocol}, {"duration", "12s"}};
    const Json before = played("baseline", changes);
    changes.insert(changes.end(),
                   {{"faults.1.kind", "crash"}, {"faults.1.target", "s1"}, {"faults.1.at", "5s"}});
    const Json after = played("baseline", changes);
    CHECK(before["run"]["digest"] != after["run"]["digest"]);
    CHECK(past(before).size() > 100);
    CHECK(past(before) == past(after));
  }
}

TEST_CASE("a dead holder's lease is shown to run out when the service ends it") {
  // ZooKeeper expires sessions on whole ticks, and etcd looks twice a second.
  for (const auto& [protocol, late] :
       {std::pair{"redlock", 0.3}, {"redis", 0.3}, {"zookeeper", 2.1}, {"etcd", 0.6}}) {
    const Json reply = played("holder-crash", {{"protocol", protocol}, {"duration", "20s"}});
    CAPTURE(reply["values"].dump());
    CHECK(dropped(reply) - due(reply, 5) >= -0.002);
    CHECK(dropped(reply) - due(reply, 5) <= late);
    CHECK(due(reply, 19) == -1);
  }
}

TEST_CASE("a lease that rivals time is shown by the clock of the rival") {
  const Json reply = played("kubernetes-clock-rate");
  // c2 looks every 1 to 2.2 s, and counts 15 s in 7.5 s.
  CHECK(due(reply, 10) > 10 + 7.5 - 4.2);
  CHECK(due(reply, 10) <= 10 + 7.5);
  const double last = due(reply, dropped(reply) - 0.1);
  CHECK(dropped(reply) - last >= 0);
  CHECK(dropped(reply) - last <= 2.3);
  CHECK(due(reply, 40) == -1);
}

TEST_CASE("a lease follows the clock that its servers count on") {
  const auto moved = [](const char* protocol, const char* target) {
    const Json reply = played("holder-crash", {{"protocol", protocol},
                                               {"duration", "8s"},
                                               {"faults.2.kind", "clock-step"},
                                               {"faults.2.target", target},
                                               {"faults.2.at", "6s"},
                                               {"faults.2.by", "-20s"}});
    return due(reply, 6) - due(reply, 5.9);
  };
  CHECK(moved("redlock", "majority") == doctest::Approx(20).epsilon(0.001));
  CHECK(std::abs(moved("redlock", "minority")) < 0.01);
  CHECK(moved("etcd", "servers") == 0);
}

TEST_CASE("a refusal has its line") {
  const auto refusal_of = [](const std::string& toml) { return ask({{"ask", "play"}, {"toml", toml}}); };
  CHECK(refusal_of("[lock]\n\nttll = \"5s\"") ==
        Json{{"error", "lock.ttll: unknown key; did you mean lock.ttl?"}, {"line", 3}});
  CHECK(refusal_of("title = \"\"\nseed = = 1")["line"] == 2);
  CHECK(refusal_of("[[clients]]\n[[faults]]\nkind = \"pause\"\ntarget = \"nobody\"\nat = \"1s\"")["line"] ==
        4);
  CHECK(refusal_of(std::string(300'000, '#'))["error"].get<std::string>().ends_with("the limit of 256 KiB"));
}

TEST_CASE("every kind of fault is offered, and every offer can be played") {
  const Json offers = ask({{"ask", "catalogue"}})["offers"];
  for (const std::string_view kind : split(keys::fault::kind.range, '|')) {
    CAPTURE(std::string(kind));
    CHECK(std::ranges::any_of(
        offers, [&](const Json& offer) { return offer["fault"]["kind"] == std::string(kind); }));
  }
  for (const Json& offer : offers) {
    Changes changes{{"duration", "2s"},
                    {"faults.1.at", "1s"},
                    {"faults.1.target", offer["only"] == "server" ? "s1" : "c1"}};
    for (const auto& [key, value] : offer["fault"].items()) changes.emplace_back("faults.1." + key, value);
    if (offer["lasts"]) changes.emplace_back("faults.1.for", "1s");
    CAPTURE(offer.dump());
    CHECK(played("baseline", changes)["firings"].size() == 1);
  }
}

TEST_CASE("an answer outside the rules fails, even if it would meet the goal") {
  const std::string_view challenge = text_named(built_in_challenges(), "02-save-the-counter");
  const auto graded = [&](const Changes& changes) {
    const Json reply = ask({{"ask", "play"}, {"toml", challenge}, {"set", changes}});
    return ask({{"ask", "grade"}, {"toml", reply["saved"]}, {"challenge", challenge}});
  };
  CHECK(graded({{"resource.guard", "version"}})["passed"] == true);
  CHECK(graded({})["passed"] == false);
  CHECK(graded({{"faults.1.for", "1s"}})["findings"][0]["key"] == "faults.1.for");
}

}  // namespace
}  // namespace locksim::playground
