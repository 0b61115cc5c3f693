#include "analysis/study/envelope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/report/result_json.hpp"
#include "analysis/report/text.hpp"
#include "sim/error.hpp"
#include "sim/hash.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }
std::string checksum_of(const Json& json) { return digest_text(sim::hash_text(text_of(json))); }

}  // namespace

std::string Envelope::seal(int model, Json content) const {
  Json file;
  file["kind"] = kind;
  file["format"] = format;
  file["model"] = model;
  file["checksum"] = checksum_of(content);
  file[std::string(key)] = std::move(content);
  return text_of(file) + "\n";
}

void Envelope::open(std::string_view text, std::string_view source,
                    const std::function<void(int, const Json&)>& read) const {
  try {
    // No such file nests deeply, and the checksum is worked out by recursion.
    const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < 32; };
    const Json file = Json::parse(text, shallow, false);
    if (file.is_discarded() && begins(text)) throw InputError("it is cut short or damaged");
    if (text.empty()) throw InputError("it is empty");
    if (!file.is_object() || file.value("kind", "") != kind)
      throw InputError(fmt::format("it is not {}", noun));
    if (const int found = file.at("format").get<int>(); found > format) {
      throw InputError(fmt::format("it has format {}, and this locksim reads up to {}; use a later release",
                                   found, format));
    }
    const Json& content = file.at(std::string(key));
    if (file.at("checksum") != checksum_of(content)) throw InputError("it is damaged: its checksum is wrong");
    read(file.at("model").get<int>(), content);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source, error.what()));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: it is damaged: {}", source, error.what()));
  }
}

void require_each_shard(std::vector<std::pair<std::uint64_t, std::string>> shards, std::uint64_t count) {
  std::ranges::sort(shards);
  std::vector<bool> present(count + 1);
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const auto& [number, source] = shards[i];
    if (present.at(number)) {
      throw InputError(
          fmt::format("shard {}/{} is given twice: {} and {}", number, count, shards[i - 1].second, source));
    }
    present[number] = true;
  }
  std::vector<std::string> missing;
  for (std::uint64_t number = 1; number <= count && missing.size() < 10; ++number) {
    if (!present[number]) missing.push_back(fmt::format("{}/{}", number, count));
  }
  if (missing.empty()) return;
  const std::uint64_t absent = count - shards.size();
  if (absent > missing.size()) missing.push_back(fmt::format("{} more", absent - missing.size()));
  throw InputError(fmt::format("{} missing: {}", counted(absent, "shard is", "shards are"),
                               listed(std::vector<std::string_view>(missing.begin(), missing.end()), "and")));
}

}  // namespace locksim
