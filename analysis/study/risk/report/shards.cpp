#include "analysis/study/risk/report/shards.hpp"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "analysis/study/envelope.hpp"
#include "sim/error.hpp"

namespace locksim::risk {
namespace {

constexpr Envelope envelope{"locksim risk", "risk", "a shard of `locksim risk`"};

// The command names the scenario's file, which may lie elsewhere on each machine.
void require_one_study(const Json& first, const Json& other, const std::string& other_source) {
  for (const auto& item : first.items()) {
    const std::string& key = item.key();
    if (key == "rows" || key == "shard" || key == "command" || key == "title" || key == "name" ||
        item.value() == other.at(key))
      continue;
    throw InputError(fmt::format("it is of another study than {}: they differ in `{}`", other_source, key));
  }
}

}  // namespace

bool falls_to(sweep::Shard shard, std::size_t row) { return row % shard.count == shard.number - 1; }

std::string save_shard(const Json& study, sweep::Shard shard) {
  Json content = study;
  content["shard"] = shard.number;
  content["shards"] = shard.count;
  return envelope.seal(study.at("model"), std::move(content));
}

bool is_shard(std::string_view text) { return envelope.begins(text); }

Json merge_shards(const std::vector<ShardFile>& files) {
  std::map<std::uint64_t, Json> shards;
  std::vector<std::pair<std::uint64_t, std::string>> numbers;
  for (const ShardFile& file : files) {
    envelope.open(file.text, file.source, [&](int /*model*/, const Json& shard) {
      if (!shards.empty()) require_one_study(shards.begin()->second, shard, files.front().source);
      const std::uint64_t number = shard.at("shard"), count = shard.at("shards");
      if (number < 1 || number > count || count >= 1'000'000 || !shard.at("rows").is_array())
        throw InputError("it is damaged");
      numbers.emplace_back(number, file.source);
      shards[number] = shard;
    });
  }
  Json study = shards.begin()->second;
  require_each_shard(std::move(numbers), study.at("shards"));
  study.erase("shard");
  study.erase("shards");
  study["rows"] = Json::array();
  for (std::size_t turn = 0; turn < shards.begin()->second["rows"].size(); ++turn) {
    for (auto& [number, shard] : shards) {
      if (turn < shard["rows"].size()) study["rows"].push_back(shard["rows"][turn]);
    }
  }
  return study;
}

}  // namespace locksim::risk
