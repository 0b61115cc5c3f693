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
      {"time,1024\n1700000000,1.5\n1700000015,20\n", ", column=2, ms"},
      {"time,1024\n1700000000,1.5\n1700000015,20\n", ", column=1024, ms"},
      {"p99\n1.5\n20\n", ", ms"},
      {"pause_ms\nNaN\n1.5\nnull\n20\n", ""},
      {"note,pause_ms\n\"full,\n7,7\n# \"\"slow\"\"\",1.5\nb,20\n", ", pause_ms"},
      {"note,\"Pause\n(ms)\"\n5\" disk,1.5\n3\" disk,20\n", ", pause_ms"},
      {"id,\"a;b\",pause_ms\n#1,,1.5\n#2,,20\n", ", pause_ms"},
      {"user;pause_ms\nMax;1.5\nAda;20.000\n", ", pause_ms"},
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

TEST_CASE("every row that gives no sample is mentioned") {
  const auto remark = [](std::string_view content) {
    return read_sample_column(content, "f", {.column = "2", .unit = 1ms}).passed_over;
  };
  CHECK(remark("# From the log\ntime,pause\n\n1,2\n") == "");
  CHECK(remark("time,pause\n1,NaN\n2,5\n3,\n4\n# 5,900\n") ==
        "The samples from f leave out line 6, commented out; 3 rows from line 2 on, with no value.");
  CHECK(remark("time,1024\n1,2\n") == "The samples from f leave out line 1, taken for the header.");
  CHECK(remark("a,about 28\nb,2\n") == "The samples from f leave out line 1, taken for the header.");
  CHECK(remark("a,slow\nhost,pause\nb,2\n") == "The samples from f leave out line 1, above the header.");
}

TEST_CASE("a value with both marks settles what they mean in its column") {
  CHECK(read("Pause (ms)\n1,250.5\n2,000\n", ", pause_ms") == "samples([1.2505s, 2s])");
  CHECK(read("pause_ms\n1.250,5\n2.000\n") == "samples([1.2505s, 2s])");
  CHECK_REFUSED(read("pause_ms\n1,250.5\n1,5\n"), "has a point");
}

TEST_CASE("an ambiguous or broken sample file gets a message with its line and the cause") {
  CHECK_REFUSED(read("pause\n0\n15\n"), "f:3: \"15\" has no unit; give it beside the file's name");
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
  CHECK_REFUSED(read("about 28\n12ms\n"), "f:1: \"about 28\" may be a header or a measurement");
  CHECK_REFUSED(read("pause_ms\n<1\n12\n"), "f:2: \"<1\" may be a header or a measurement");
  CHECK_REFUSED(read("PING a (b) 56(84) bytes\n64 bytes from b: time=1.4 ms\n5 sent, 4 received, 20% loss\n"),
                "f is not a file of samples");
  CHECK_REFUSED(read("id,pause_ms\n1,2\n2,3\nmax,3\ncount,2\n", ", 2"), "f:4: \"max\" is not a measurement");
  CHECK_REFUSED(read("id,pause_ms\n1,2\n#2,3\n", ", 2"), "f:3: the # may begin an id or a comment");
  CHECK_REFUSED(read("id;pause_ms\n1;20\n2;9.000\n", ", 2"), "f:3: the point in \"9.000\" may mark");
  CHECK_REFUSED(read("note,pause_ms\na,1\n\"b,2\nc,3\n", ", 2"), "f:3: a cell begins with a quote");
  CHECK_REFUSED(read("note,pause_ms\n\"a,1\nb,2\n\"c,3\n", ", 2"), "f:2: a cell begins with a quote");
  CHECK_REFUSED(read("note,pause_ms\n\"a\nb\",1\nc,x\n", ", 2"), "f:4: \"x\" is not a duration");
  CHECK_REFUSED(read("le_ms,n\n1,0.5\n", ", le_ms, weight=n"), "f:2: a weight is a count");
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
