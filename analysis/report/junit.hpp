#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace locksim {

struct TestCase {
  enum class Outcome : std::uint8_t { passed, failure, error, skipped };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::vector<std::string> lines{};  // The first is the message.
};

struct TestSuite {
  std::string name;
  std::vector<TestCase> cases{};
};

// The JUnit XML that CI services show.
std::string junit_text(std::span<const TestSuite> suites);

}  // namespace locksim
