#include <doctest/doctest.h>

#include "analysis/report/text_table.hpp"

namespace locksim {
namespace {

TEST_CASE("users' text cannot steer a terminal") {
  CHECK(printable("a\x1b[2J\r\n订") == "a\\x1b[2J\\x0d\\x0a订");
  CHECK(printable("\xc2\x9b \xff \xe8\xae") == "\\xc2\\x9b \\xff \\xe8\\xae");
  CHECK(Screen{.colour = true}.paint("\a", Style::bold) == "\x1b[1m\\x07\x1b[0m");
}

TEST_CASE("columns line up by display width") {
  TextTable table("lrw");
  table.add_row({"订单", "1", "one two three four five six seven eight"});
  table.add_line("a line that widens nothing");
  table.add_row({"a\t", "100"});
  CHECK(table.render({.width = 42}) ==
        "订单     1  one two three four five six\n"
        "            seven eight\n"
        "a line that widens nothing\n"
        "a\\x09  100\n");
}

TEST_CASE("text wraps within its margins") {
  CHECK(wrap("one two three\nfour", 10, "- ", "  ") == "- one two\n  three\n  four\n");
  CHECK(counted(1, "run") == "1 run");
  CHECK(counted(1'002'003, "expiry", "expiries") == "1,002,003 expiries");
}

TEST_CASE("a shell word is quoted only if it must be") {
  CHECK(shell_quote("lock.ttl=5s") == "lock.ttl=5s");
  CHECK(shell_quote("") == "''");
  CHECK(shell_quote("it's $HOME") == "'it'\\''s $HOME'");
  CHECK(shell_quote("a'\n") == "$'a\\'\\x0a'");
}

}  // namespace
}  // namespace locksim
