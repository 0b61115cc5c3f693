#include "values/samples.hpp"

#include <doctest/doctest.h>

#include "tests/support/refusal.hpp"
#include "values/distribution_text.hpp"

namespace locksim {
namespace {

std::string read(std::string_view content, const std::string& options = "") {
  const FileReader files = [content](std::string_view) { return std::string(content); };
  return parse_distribution("samples(f" + options + ")", files).text();
}

TEST_CASE("sample files as people save them give the clean file's values") {
  const std::vector<std::pair<std::string_view, std::string>> cases{
      {"1.5ms\n20ms\n", ""},
      {"\ufeff1.5 ms\r\n\r\n20 ms", ""},
      {"1.5ms\r0.02s\r", ""},
      {"# from the GC log\npause\n1.5ms\n\n20ms\n", ""},
      {"1.5\n20\n", ", ms"},
      {"1.5e-3\n2e-2\n", ", unit=s"},
      {"pause_ms\n1.5\n20\n", ""},
      {"pauseMs\n1.5\n20\n", ", ms"},
      {"\"Pause (s)\"\n\"0.0015\"\n\"0.02\"\n", ""},
      {"pause_ms\n1,5\n20\n", ""},
      {"pause_ms,,\n1.5,,\n,,\n20,,\n", ""},
      {"time,pause\n12:00,1.5\n12:01,20\n", ", pause, ms"},
      {"time,pause\n12:00,1.5\n12:01,\n12:02,20\n", ", unit=ms, column=Pause"},
      {"GC pauses,2024\n\nhost;Pause, full [ms]\n\"a;b\";1,5\nb;20\n", ", column=\"Pause, full [ms]\""},
      {"time\tpause_ms\tnote\n1\t1.5\n2\t20\tfull, slow\n", ", pause_ms"},
      {"#,pause_ms\n1,1.5\n2,20\n", ", pause_ms"},
      {"a,1.5ms\nb,20ms\n", ", column=2"}};
  for (const auto& [content, options] : cases) {
    INFO(std::string(content));
    CHECK(read(content, options) == "samples([1500us, 20ms])");
  }
}

TEST_CASE("a weight stands for that many equal samples") {
  const sim::Distribution weighted = parse_distribution("samples([4ms, 1ms x 3, 9s x 0, 2 ms*2])");
  CHECK(weighted.text() == "samples([1ms x 3, 2ms x 2, 4ms])");
  CHECK(weighted.scaled(2).text() == "samples([2ms x 3, 4ms x 2, 8ms])");
  CHECK(weighted.median() == 2ms);
  CHECK(weighted.highest() == 4ms);
  const std::vector<Duration> listed{1ms, 1ms, 1ms, 2ms, 2ms, 4ms};
  sim::Random one(1), other(1);
  for (int i = 0; i < 100; ++i) CHECK(weighted.draw(one) == listed[other.below(listed.size())]);
  CHECK(read("le_ms,n\n1,3\n2,2\n4,1\n8,0\n", ", le_ms, weight=n") == weighted.text());
  CHECK_REFUSED(parse_distribution("samples([1ms x 0.5])"), "not a whole number");
  CHECK_REFUSED(parse_distribution("samples([1ms x -1])"), "cannot be negative");
  CHECK_REFUSED(parse_distribution("samples([1ms x 1,000])"), "without commas");
  CHECK_REFUSED(parse_distribution("samples([1ms x 9e18, 2ms x 9e18])"), "more than 1e15");
}

TEST_CASE("a value with both marks settles what they mean in its column") {
  CHECK(read("Pause (ms)\n1,250.5\n2,000\n", ", pause_ms") == "samples([1.2505s, 2s])");
  CHECK(read("pause_ms\n1.250,5\n2.000\n") == "samples([1.2505s, 2s])");
  CHECK_REFUSED(read("pause_ms\n1,250.5\n1,5\n"), "has a point");
}

TEST_CASE("an ambiguous or broken sample file gets a message with its line and the cause") {
  CHECK_REFUSED(read("pause\n0\n15\n"), "f:3: \"15\" has no unit; give it beside the file's name");
  CHECK_REFUSED(read("pause_ms\nNaN\n15\n"), "f:2: \"NaN\" is not a duration");
  CHECK_REFUSED(read("pause_ms\n15\n#DIV/0!\n"), "f:3: \"#DIV/0!\" is not a duration");
  CHECK_REFUSED(read("pause_min\n15\n"), "has no unit");
  CHECK_REFUSED(read("pause_ms\n15\n", ", s"), "f:1: the column \"pause_ms\" names a unit other than");
  CHECK_REFUSED(read("time_s,pause_ms\n1,2\n"), "choose one, as in samples(f, column=pause_ms)");
  CHECK_REFUSED(read("1,5\n2,5\n", ", ms"), "or write decimals with a point");
  CHECK_REFUSED(read("pause_ms\n1,250\n"), "f:2: the comma in \"1,250\" may mark decimals or thousands");
  CHECK_REFUSED(read("pause_ms\n1,5\n1.250\n"), "f:3: \"1.250\" has a point");
  CHECK_REFUSED(read("time,pause_ms\n1,2,5\n", ", pause_ms"), "f:2: this line has 3 columns");
  CHECK_REFUSED(read("time,pause\n1,2ms\n", ", gc"), "no column is \"gc\"; the header is \"time,pause\"");
  CHECK_REFUSED(read("a,a\n1ms,2ms\n", ", a"), "more than one column is \"a\"");
  CHECK_REFUSED(read("host,pause_ms\na,2\nTotal,2\n", ", pause_ms"), "f:3: \"Total\" is not a measurement");
  CHECK_REFUSED(read("12mss\n3ms\n"), "f:1: \"12mss\" is not a duration");
  CHECK_REFUSED(read("3ms\nNaN\n"), "f:2: \"NaN\" is not a duration");
  CHECK_REFUSED(read("pause_ms\n\n"), "no line has a measurement");
  CHECK_REFUSED(read(std::string_view("\xff\xfe"
                                      "1\0",
                                      4)),
                "save it as UTF-8");
  CHECK_REFUSED(read("1\n", ", unit=fortnight"), "is not a unit");
}

TEST_CASE("a file's name may have spaces, brackets and, in quotes, commas") {
  std::string asked;
  const FileReader files = [&asked](std::string_view path) {
    asked = path;
    return "1";
  };
  parse_distribution("samples(停顿 data/gc (1).csv, ms)", files);
  CHECK(asked == "停顿 data/gc (1).csv");
  parse_distribution("samples('a, b.csv', ms)", files);
  CHECK(asked == "a, b.csv");
  CHECK_REFUSED(parse_distribution(std::string_view("samples(a\0b, ms)", 16), files), "NUL character");
}

}  // namespace
}  // namespace locksim
