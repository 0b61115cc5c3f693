// A seed that its parser refuses would leave the fuzzer at the door.
#include <doctest/doctest.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "importers/import.hpp"
#include "tests/fuzz/target.hpp"

namespace locksim::fuzz {
namespace {

// As much of printf's %b as the seeds use.
std::string unescaped(std::string line) {
  for (const auto& [escape, bytes] : {std::pair{"\\n", "\n"},
                                      {"\\r", "\r"},
                                      {"\\t", "\t"},
                                      {"\\\\", "\\"},
                                      {R"(\xef\xbb\xbf)", "\xef\xbb\xbf"}})
    boost::replace_all(line, escape, bytes);
  return line;
}

std::vector<std::string> seeds_of(const std::string& target) {
  // A shard is too long to keep twice.
  std::ifstream file(target == "shard" ? "tests/cli/fixtures/shard-1-of-2.format-1.json"
                                       : "tests/fuzz/seeds/" + target + ".txt");
  std::vector<std::string> seeds;
  for (std::string line; std::getline(file, line);)
    seeds.push_back(target == "shard" ? line : unescaped(line));
  return seeds;
}

bool accepts(void (*feed)(std::string_view), std::string_view input) {
  try {
    feed(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void check_seeds(const std::string& target, void (*feed)(std::string_view)) {
  CAPTURE(target);
  const std::vector<std::string> seeds = seeds_of(target);
  CHECK_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    CAPTURE(seed);
    CHECK_NOTHROW(feed(seed));
    for (std::size_t at = 0; at < seed.size(); at += 1 + seed.size() / 40) {
      CAPTURE(at);
      CHECK_NOTHROW(accepts(feed, std::string(seed).erase(at, 1)));
    }
  }
}

TEST_CASE("each fuzz target accepts its seeds, and accepts or refuses them with a byte missing") {
#define TARGET(name) check_seeds(#name, feed_##name);
#include "tests/fuzz/targets.inc"
#undef TARGET
}

TEST_CASE("each format of import has a seed") {
  const std::vector<std::string> seeds = seeds_of("import");
  for (const importers::Format& format : importers::formats()) {
    CAPTURE(std::string(format.flag));
    CHECK(std::ranges::any_of(seeds, [&](std::string_view seed) { return take_line(seed) == format.flag; }));
  }
}

}  // namespace
}  // namespace locksim::fuzz
