// A sweep's shard or checkpoint.
#include "analysis/study/sweep/saved.hpp"
#include "tests/fuzz/reseal.hpp"

void locksim::fuzz::feed_shard(std::string_view input) {
  const std::string text = sweep::save(sweep::load(resealed(input, "sweep"), "fuzz"));
  LOCKSIM_ASSERT(sweep::save(must_accept([&] { return sweep::load(text, "saved"); })) == text);
}
