#include "values/settings.hpp"

#include <doctest/doctest.h>

#include "tests/support/refusal.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Type = Setting::Type;
using Names = std::vector<std::string>;

// As locksim would write what it read, or else the refusal.
std::string reading(Type type, std::string_view text, std::string_view range = "") {
  try {
    return value_text(parse_value({"key", type, "", range}, text));
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST_CASE("durations are read as people type them") {
  const std::vector<std::pair<std::string_view, Duration>> cases{
      {"500ms", 500ms},
      {"500 ms", 500ms},
      {"500\u00a0ms", 500ms},
      {"2S", 2s},
      {"1m30s", 90s},
      {"1h 2m 3s", 3723s},
      {"1.5s", 1500ms},
      {".5 seconds", 500ms},
      {"“10s”", 10s},
      {" '3 min' ", 3min},
      {"250µs", 250us},
      {"-30s", -30s},
      {"\u221230s", -30s},
      {"+1d", 24h},
      {"0", 0s},
      {"0.0", 0s},
      {"1e-3s", 1ms},
      {"1_000ms", 1s},
      {"365d", max_duration},
      {"0.1s", 100ms},
      {"1.0000000015s", 1s + 2ns},
      {"0.33333333333333333333333333333s", 333'333'333ns},
      {"31535999.999999999s", max_duration - 1ns}};
  for (const auto& [text, value] : cases)
    CHECK_MESSAGE(parse_duration(text).count() == value.count(), std::string(text));
}

TEST_CASE("a duration that could mean several things, or nothing, is refused with the cause") {
  CHECK_REFUSED(parse_duration("10"), "has no unit; write \"10s\" or \"10ms\"");
  CHECK_REFUSED(parse_duration("1,5s"), "a point for decimals");
  for (const char* text :
       {"", "s", "1m30", "30s1m", "1s1s", "5 parsecs", "1.2.3s", "--1s", "1s-", "1 000ms", "inf"}) {
    CHECK_REFUSED(parse_duration(text), "is not a duration");
  }
  for (const char* text : {"365d1ns", "366d", "-366d", "9223372036854775808ns", "1e999999999999999999999s",
                           "999999999999999999999999999999999999999999d"}) {
    CHECK_REFUSED(parse_duration(text), "limit of 365d");
  }
  CHECK_REFUSED(parse_duration("0.4ns"), "shorter than 1ns");
  CHECK_REFUSED(parse_duration("1e-999999999999s"), "shorter than 1ns");
}

TEST_CASE("numbers") {
  CHECK(parse_integer("10,000") == 10'000);
  CHECK(parse_integer("1e6") == 1'000'000);
  CHECK(parse_integer("3.0") == 3);
  CHECK(parse_integer("010") == 10);
  CHECK(parse_integer("9223372036854775807") == INT64_MAX);
  CHECK_REFUSED(parse_integer("9223372036854775808"), "too large");
  for (const char* text : {"2.5", "1,5", "0,100", "3x", ""})
    CHECK_REFUSED(parse_integer(text), "not a whole number");
  CHECK(parse_number("1.05") == 1.05);
  for (const char* text : {"nan", "inf", "1e999", "5%"}) CHECK_REFUSED(parse_number(text), "not a number");
  CHECK(parse_chance("5%") == 0.05);
  CHECK(parse_chance("0.1 %") == 0.001);
}

TEST_CASE("ranges include both ends, and without a low end nothing is negative") {
  CHECK(reading(Type::integer, "51", "1..51") == "51");
  CHECK(reading(Type::integer, "52", "1..51") == "\"52\" is out of range; it must be from 1 to 51");
  CHECK(reading(Type::duration, "-1s") == "\"-1s\" is out of range; it must be at least 0");
  CHECK(reading(Type::chance, "5").ends_with("a percentage needs its %"));
  CHECK(reading(Type::distribution, "uniform(-1s, 1s)").ends_with("at least 0"));
  CHECK(reading(Type::distribution, "uniform(-1s, 1s)", "-1h..") == "uniform(-1s, 1s)");
}

TEST_CASE("choices and booleans") {
  constexpr std::string_view guards = "none|fence|fence-writes";
  CHECK(reading(Type::choice, "Fence_Writes", guards) == "fence-writes");
  CHECK(reading(Type::choice, "fense", guards).ends_with("did you mean fence?"));
  CHECK(reading(Type::choice, "lock", guards).ends_with("write none, fence or fence-writes"));
  CHECK(reading(Type::choice, "3.6", "3.4|3.5").ends_with("write 3.4 or 3.5"));
  CHECK(reading(Type::boolean, "Yes") == "true");
  CHECK(reading(Type::boolean, "maybe").ends_with("neither true nor false"));
}

TEST_CASE("distributions") {
  CHECK(reading(Type::distribution, "Uniform ( 1 s,2S )") == "uniform(1s, 2s)");
  CHECK(reading(Type::distribution, "exponential(1m30s)") == "exp(90s)");
  CHECK(reading(Type::distribution, "lognormal(0.25ms, 1ms)") == "lognormal(250us, 1ms)");
  CHECK(reading(Type::distribution, "pareto(1ms, 1.5)") == "pareto(1ms, 1.5)");
  CHECK(reading(Type::distribution, "samples([2ms, 1 ms])") == "samples([1ms, 2ms])");
  CHECK(reading(Type::distribution, "uniform(1s)").starts_with("uniform(low, high) cannot take"));
  CHECK(reading(Type::distribution, "uniform(1, 2s)").starts_with("\"1\" has no unit"));
  CHECK(reading(Type::distribution, "exp(1s").ends_with("closing bracket"));
  CHECK(reading(Type::distribution, "normal(1s, 2s)").ends_with("or samples(FILE)"));
  CHECK(reading(Type::distribution, "samples(a.txt)").starts_with("no files can be read"));
  CHECK(reading(Type::duration, "exp(1s)").ends_with("takes no distribution"));
}

TEST_CASE("names read back exactly, whatever is in them") {
  constexpr Setting setting{"key", Type::names};
  for (const char* text : {"s1,s2", "[s1, s2]", "[\"s1\", 's2']", "[“s1”, “s2”]"}) {
    CHECK(std::get<Names>(parse_value(setting, text)) == Names{"s1", "s2"});
  }
  for (const Names& names :
       {Names{"a,b"}, Names{"[x]"}, Names{" a", "\"q\\\"", "it's", "订单", "‘c’", "d\\"}}) {
    CHECK(std::get<Names>(parse_value(setting, value_text(names))) == names);
  }
  CHECK_REFUSED(parse_value(setting, "a,,b"), "lacks a name");
  CHECK_REFUSED(parse_value(setting, "\xff"), "not UTF-8");
}

TEST_CASE("a table gives the user's value, or else the default") {
  enum class Colour : std::uint8_t { red, green };
  constexpr Setting colour{"colour", Type::choice, "green", "red|green"};
  constexpr Setting hold{"hold", Type::distribution};
  Table table;
  CHECK(table.choice<Colour>(colour) == Colour::green);
  table.set_text(colour, "RED");
  CHECK(table.choice<Colour>(colour) == Colour::red);
  table.erase(colour);
  CHECK_FALSE(table.has(colour));
  CHECK_THROWS_AS(table.distribution(hold), Bug);
  table.set(hold, Duration(2s));
  CHECK(table.distribution(hold).text() == "2s");
}

TEST_CASE("the nearest word is offered only if it is near") {
  constexpr std::array<std::string_view, 4> known{"ttl", "hold", "think", "at"};
  CHECK(std::string(nearest("TLL", known)) == "ttl");
  CHECK(std::string(nearest("hodl", known)) == "hold");
  CHECK(nearest("latency", known).empty());
  CHECK(nearest("by", known).empty());
}

}  // namespace
}  // namespace locksim
