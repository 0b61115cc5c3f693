// The shards of `risk`, one a line.
#include "analysis/study/risk/report/shards.hpp"
#include "tests/fuzz/reseal.hpp"

void locksim::fuzz::feed_risk_shard(std::string_view input) {
  std::vector<risk::ShardFile> files;
  do {
    files.push_back({"fuzz", resealed(take_line(input), "risk")});
  } while (!input.empty());
  LOCKSIM_ASSERT(risk::merge_shards(files).at("rows").is_array());
}
