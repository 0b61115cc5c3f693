#pragma once

// The outside of a checkpoint or a shard: its kind, its format, its model and a checksum.

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

namespace locksim {

struct Envelope {
  std::string_view kind;
  std::string_view key;   // Of the content.
  std::string_view noun;  // For a file that is something else.
  int format = 1;

  std::string seal(int model, nlohmann::ordered_json content) const;
  // Whether the text begins as such a file does.
  bool begins(std::string_view text) const { return text.substr(0, 64).find(kind) != std::string_view::npos; }
  // Throws InputError, which names `source`, also for what `read` finds amiss.
  void open(std::string_view text, std::string_view source,
            const std::function<void(int model, const nlohmann::ordered_json& content)>& read) const;
};

// Takes each shard's number and file. Throws InputError unless they are 1 to `count`, each once.
void require_each_shard(std::vector<std::pair<std::uint64_t, std::string>> shards, std::uint64_t count);

}  // namespace locksim
