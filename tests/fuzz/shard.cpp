// A shard or a checkpoint.
#include "analysis/study/sweep/saved.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed(std::string_view input) {
  const std::string text = sweep::save(sweep::load(input, "fuzz"));
  LOCKSIM_ASSERT(sweep::save(must_accept([&] { return sweep::load(text, "saved"); })) == text);
}
