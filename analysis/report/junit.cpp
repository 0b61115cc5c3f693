#include "analysis/report/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "analysis/report/page/escape.hpp"

namespace locksim {
namespace {

std::string xml_attribute(std::string_view text) {
  return '"' + boost::replace_all_copy(page::markup_text(text), "\"", "&quot;") + '"';
}

std::string case_xml(const TestSuite& suite, const TestCase& test) {
  constexpr std::array tags{"system-out", "failure", "error", "skipped"};
  const bool passed = test.outcome == TestCase::Outcome::passed;
  std::string body;
  for (const std::string& line : test.lines) body += page::markup_text(line) + '\n';
  return fmt::format(
      "    <testcase classname={0} name={1}><{2}{3}>{4}</{2}></testcase>\n", xml_attribute(suite.name),
      xml_attribute(test.name), tags.at(static_cast<std::size_t>(test.outcome)),
      passed || test.lines.empty() ? "" : " message=" + xml_attribute(test.lines.front()), body);
}

}  // namespace

std::string junit_text(std::span<const TestSuite> suites) {
  using Outcome = TestCase::Outcome;
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"locksim\">\n";
  for (const TestSuite& suite : suites) {
    const auto count = [&](Outcome outcome) {
      return std::ranges::count(suite.cases, outcome, &TestCase::outcome);
    };
    text += fmt::format("  <testsuite name={} tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
                        xml_attribute(suite.name), suite.cases.size(), count(Outcome::failure),
                        count(Outcome::error), count(Outcome::skipped));
    for (const TestCase& test : suite.cases) text += case_xml(suite, test);
    text += "  </testsuite>\n";
  }
  return text + "</testsuites>\n";
}

}  // namespace locksim
