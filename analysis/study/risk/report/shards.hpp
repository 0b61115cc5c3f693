#pragma once

// A shard of `risk` holds whole rows, since each row chooses its episodes by what its earlier ones showed.

#include "analysis/study/risk/report/data.hpp"

namespace locksim::risk {

struct ShardFile {
  std::string source, text;
};

bool falls_to(sweep::Shard shard, std::size_t row);
// The study has only the shard's rows.
std::string save_shard(const Json& study, sweep::Shard shard);
bool is_shard(std::string_view text);
// Throws InputError unless these are all the shards of one study, each once.
Json merge_shards(const std::vector<ShardFile>& files);

}  // namespace locksim::risk
